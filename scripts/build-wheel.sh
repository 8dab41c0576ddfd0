#!/usr/bin/env bash
# Builds Yoke's wheel for this machine into DIST, and leaves the wheel's binary in FOLDER. Needs maturin.
set -euo pipefail
dist=${1:?usage: build-wheel.sh DIST FOLDER}
folder=${2:?usage: build-wheel.sh DIST FOLDER}
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/platform.sh
source "$root/scripts/platform.sh"

# The binary is static, so it needs nothing of the glibc that the tag names.
linux=()
[ "$system" != linux ] || linux=(--compatibility manylinux_2_17 -- -C target-feature=+crt-static)

target=${CARGO_TARGET_DIR:-$root/target}
mkdir -p "$dist" "$folder"
dist=$(cd "$dist" && pwd)
(cd "$root" && maturin build --release --target-dir "$target" --out "$dist" ${linux[@]+"${linux[@]}"})
cp "$target/release/$program" "$folder/$program"
