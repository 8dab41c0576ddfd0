#!/usr/bin/env bash
# The steps of a release, which .github/workflows/release.yml runs in this order:
#
#   version                      prints Cargo.toml's version, if it is ready to be released
#   notes                        prints that version's section of the changelog
#   pack BINARY_FOLDER DIST      packs this machine's binary into DIST
#   image DIST DESTINATION       pushes an image of each Linux binary in DIST, and prints their list's digest
#   pin DIST IMAGE@DIGEST URL    makes the release's commit, off any branch, and tags it vX.Y.Z and vX;
#                                writes the checksums and install.sh into DIST
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/platform.sh
source "$root/scripts/platform.sh"

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$root/Cargo.toml" | head -n 1)
max_image_bytes=${MAX_IMAGE_BYTES:-15000000}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "error: $*" >&2
  exit 1
}

notes() {
  awk -v version="$version" '/^## / { inside = ($2 == version); next } inside' "$root/CHANGELOG.md"
}

check_version() {
  [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "the version in Cargo.toml is '$version'; write it as X.Y.Z"
  [ -n "$(notes | tr -d '[:space:]')" ] || fail "CHANGELOG.md says nothing under '## $version'; add that section"
  # The major tag must never move back.
  local newest
  newest=$({ git -C "$root" tag --list "v${version%%.*}.*" && echo "v$version"; } | sort -V | tail -n 1)
  if [ "$newest" != "v$version" ] || [ -n "$(git -C "$root" tag --list "v$version")" ]; then
    fail "$newest is released already; raise the version in Cargo.toml"
  fi
}

pack() {
  mkdir -p "$2"
  cp "$1/$program" "$root/LICENSE" "$scratch"
  (cd "$scratch" && tar -czf - "$program" LICENSE) >"$2/$archive"
}

image() {
  local list="localhost/yoke-list-$$" file arch bytes
  for file in "$1"/yoke-linux-*.tar.gz; do
    [ -f "$file" ] || fail "$1 holds no Linux binary; run 'release.sh pack' first"
    arch=${file##*-} arch=${arch%.tar.gz}
    tar -xzf "$file" -C "$scratch" yoke
    bash "$root/scripts/lay-out-image.sh" "$scratch/yoke" "$scratch/$arch"
    bytes=$(tar -czf - -C "$scratch/$arch" image | wc -c)
    [ "$bytes" -le "$max_image_bytes" ] || fail "the $arch image packs to $bytes bytes, over the limit of $max_image_bytes"
    # The folder stands in for the Dockerfile's first stage.
    buildah build --quiet --platform "linux/$arch" --build-context "build=$scratch/$arch" \
      --manifest "$list" --file "$root/Dockerfile" "$scratch/$arch" >&2
  done
  buildah manifest push --quiet --all --rm --digestfile "$scratch/digest" "$list" "$2" >&2
  cat "$scratch/digest"
}

installer() {
  printf '#!/bin/sh\nset -eu\nurl=%q\nchecksums="%s"\n' "$1" "$(cat "$scratch/SHA256SUMS")"
  cat "$root/scripts/platform.sh" "$root/scripts/install.sh"
}

# pre-commit installs the commit itself with pip. So there it only asks for the wheel, and compiles nothing.
use_wheel_for_hooks() {
  sed -i 's/^  language: rust$/  language: python/' "$root/.pre-commit-hooks.yaml"
  cat >"$root/pyproject.toml" <<END
[project]
name = "yoke-hooks"
version = "$version"
dependencies = ["yoke-action==$version"]

[tool.setuptools]
packages = []
END
}

pin() {
  local file
  check_version
  [[ $2 =~ ^[a-z0-9./_-]+@sha256:[0-9a-f]{64}$ ]] || fail "'$2' does not name an image by digest; write NAME@sha256:DIGEST"
  [ -z "$(git -C "$root" status --porcelain --untracked-files=no)" ] || fail "the work tree has changes; commit or drop them"
  grep -q '^  image: Dockerfile$' "$root/action.yml" || fail "action.yml is pinned already; release from the default branch"
  for file in "$1"/yoke-*.tar.gz; do
    [ -f "$file" ] || fail "$1 holds no binary; run 'release.sh pack' first"
    echo "$(checksum "$file")  ${file##*/}"
  done >"$scratch/SHA256SUMS"

  git -C "$root" switch --quiet --detach
  mkdir -p "$root/release"
  cp "$scratch/SHA256SUMS" "$1"
  cp "$scratch/SHA256SUMS" "$root/release"
  echo "$3" >"$root/release/url"
  sed -i "s|^  image: Dockerfile\$|  image: docker://$2|" "$root/action.yml"
  installer "$3" >"$1/install.sh"
  use_wheel_for_hooks
  sed -i "0,/^\[package\]\$/s||&\nrepository = \"${3%/releases/download/*}\"|" "$root/Cargo.toml"
  git -C "$root" add action.yml release Cargo.toml pyproject.toml .pre-commit-hooks.yaml
  git -C "$root" commit --quiet --message "Release $version"
  git -C "$root" tag "v$version"
  git -C "$root" tag --force "v${version%%.*}" >&2
}

case "${1:-} $#" in
  "version 1") check_version && echo "$version" ;;
  "notes 1") notes ;;
  "pack 3" | "image 3" | "pin 4") "$@" ;;
  *) fail "unknown step or wrong arguments; the top of $0 lists them" ;;
esac
