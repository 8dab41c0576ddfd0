# shellcheck shell=sh disable=SC2154
# Installs Yoke into YOKE_INSTALL_DIR, by default ~/.local/bin.
#
# The release's install.sh is this file, after platform.sh and the release's `url` and `checksums`.
install_yoke() {
  folder=${YOKE_INSTALL_DIR:-$HOME/.local/bin}
  expected=$(printf '%s\n' "$checksums" | awk -v name="$archive" '$2 == name { print $1 }')
  if [ -z "$expected" ]; then
    echo "error: this release has no $archive; build Yoke with 'cargo install', as its README says" >&2
    exit 1
  fi
  mkdir -p "$folder"
  # Beside its final place, so that the move is atomic.
  scratch=$(mktemp -d "$folder/.yoke.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  if ! curl --fail --silent --show-error --location --retry 3 --max-time 300 --output "$scratch/archive" "$url/$archive"; then
    echo "error: cannot download $url/$archive; try again" >&2
    exit 1
  fi
  actual=$(checksum "$scratch/archive")
  if [ "$actual" != "$expected" ]; then
    echo "error: $url/$archive has the checksum $actual, not $expected, and was not installed" >&2
    exit 1
  fi
  (cd "$scratch" && tar -xzf archive "$program")
  mv "$scratch/$program" "$folder/$program"
  echo "Installed $folder/$program. Try: yoke demo"
  case ":$PATH:" in
    *":$folder:"*) ;;
    *) echo "$folder is not on your PATH yet." ;;
  esac
}

# The last line, so that a download that is cut short does nothing.
install_yoke
