# shellcheck shell=bash
# The real test runners, and act for the prove workflow.
debian git-lfs ruby-rspec phpunit maven junit4 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java
conda go go=1.26.3
conda act act=0.2.87
if [ ! -x "$YOKE_TOOLS/proof-python/bin/pytest" ]; then
  python3 -m venv "$YOKE_TOOLS/proof-python"
  "$YOKE_TOOLS/proof-python/bin/pip" install -q pytest==9.2.0 setuptools==80.9.0
fi
if [ ! -x "$YOKE_TOOLS/proof-node/node_modules/.bin/mocha" ]; then
  npm install --prefix "$YOKE_TOOLS/proof-node" --ignore-scripts --no-audit --no-fund jest@29.7.0 mocha@11.7.5 vitest@3.2.7
fi
