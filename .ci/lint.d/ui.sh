# shellcheck shell=bash
# The scripts are copied to where their packages are, so that the checkout needs no node_modules.
cp crates/yoke-prove/src/ui/driver/{*.mjs,tsconfig.json} crates/yoke-lang/src/{runner,syntax/instrument}/*.mjs fixtures/site/{server.mjs,public/clock.js} "$YOKE_TOOLS/ui"
(cd "$YOKE_TOOLS/ui" && node_modules/.bin/eslint . && node_modules/.bin/tsc)
