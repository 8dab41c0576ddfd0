# shellcheck shell=bash
# A real model server with a small real model.
conda llama 'llama.cpp=9222=cpu*'
if [ ! -f "$YOKE_TOOLS/models/small.gguf" ]; then
  python3 -m venv "$YOKE_TOOLS/models/venv"
  # Newer clients list a model's files by commit, which not every mirror of the hub answers.
  "$YOKE_TOOLS/models/venv/bin/pip" install -q --no-compile huggingface_hub==0.36.2 gguf==0.19.0 safetensors==0.8.0
  "$YOKE_TOOLS/models/venv/bin/python" ../shared/tools/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct \
    "$YOKE_TOOLS/models/partial.gguf"
  mv "$YOKE_TOOLS/models/partial.gguf" "$YOKE_TOOLS/models/small.gguf"
fi

# The providers' SDKs, for their types, and the agent programs, for their `--help`.
providers=(
  @anthropic-ai/sdk@1.25.0 openai@7.79.0 typescript@5.9.3
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
)
if [ "$(cat "$YOKE_TOOLS/providers/installed" 2>/dev/null)" != "${providers[*]}" ]; then
  npm install --prefix "$YOKE_TOOLS/providers" --no-audit --no-fund --loglevel error "${providers[@]}"
  echo "${providers[*]}" >"$YOKE_TOOLS/providers/installed"
fi
