# shellcheck shell=bash
# Where the real programs go, and the two ways to get them. Each does nothing the second time.
export YOKE_TOOLS="${YOKE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/yoke-tools}"
mkdir -p "$YOKE_TOOLS"

# debian PACKAGE…
debian() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local root=()
  [ "$(id -u)" = 0 ] || root=(sudo)
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

# conda NAME [SPEC…] installs into $YOKE_TOOLS/NAME. YOKE_CONDA names a program to use in place of micromamba.
conda() {
  local name=$1
  [ $# -eq 1 ] || shift
  [ -d "$YOKE_TOOLS/$name/bin" ] ||
    "${YOKE_CONDA:-micromamba}" create -q -y -p "$YOKE_TOOLS/$name" --override-channels -c conda-forge "$@"
}
