# shellcheck shell=bash
git grep -lzE '^#(!.*\b(ba)?sh$| shellcheck shell=)' -- ':!*.rs' ':!*.md' ':!*.py' | xargs -0 shellcheck -x
"$YOKE_TOOLS/lint/bin/ruff" check --no-cache .
git ls-files -z 'benches/*.py' 'crates/*.py' 'scripts/*.py' | xargs -0 "$YOKE_TOOLS/lint/bin/mypy" --strict --cache-dir /dev/null
"$YOKE_TOOLS/actionlint/bin/actionlint" .github/workflows/*.yml templates/yoke-agents.yml templates/yoke-gitea.yml
"$YOKE_TOOLS/zizmor/bin/zizmor" --offline --quiet .github action.yml gate prove templates/yoke-agents.yml templates/yoke-gitea.yml
# Advisories need the network, so the GitHub workflow checks those.
"$YOKE_TOOLS/cargo-deny/bin/cargo-deny" --locked check licenses bans sources
