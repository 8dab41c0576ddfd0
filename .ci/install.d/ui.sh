# shellcheck shell=bash
# Real browsers, and the driver's packages with its linters.
debian chromium firefox-esr
if ! cmp -s crates/yoke-prove/src/ui/driver/package-lock.json "$YOKE_TOOLS/ui/installed"; then
  mkdir -p "$YOKE_TOOLS/ui"
  cp crates/yoke-prove/src/ui/driver/package{,-lock}.json "$YOKE_TOOLS/ui"
  npm ci --prefix "$YOKE_TOOLS/ui" --ignore-scripts --no-audit --no-fund
  cp crates/yoke-prove/src/ui/driver/package-lock.json "$YOKE_TOOLS/ui/installed"
fi
