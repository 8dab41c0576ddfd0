# Yoke on Gitea and Forgejo. `pull_request_target` runs this file as the base has it, so a pull
# request cannot edit the job that proves it. Use runners that give each job a fresh container:
# `prove` runs a fork's code too, without waiting for a maintainer's permission.
name: yoke

on: # zizmor: ignore[dangerous-triggers] the job with the pull request's code is given no secret
  pull_request_target:
    types: [opened, synchronize, reopened, edited, closed]
  pull_request_review:
  issue_comment:
  issues:

permissions: {}

jobs:
  # Runs the pull request's code, so it must be given no secret.
  prove:
    name: prove
    if: github.event_name == 'pull_request_target' && github.event.action != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    outputs:
      evidence: ${{ steps.prove.outputs.evidence }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          allow-unsafe-pr-checkout: true
          fetch-depth: 0
          persist-credentials: false
      # Install here what the tests need: the toolchain and the dependencies.
      - id: prove
        uses: org/yoke-action/prove@v1 # zizmor: ignore[unpinned-uses]
        with:
          forge: gitea
          upload: false
      # Gitea takes version 3 of the two artifact actions, and no later one.
      - if: steps.prove.outputs.evidence
        uses: actions/upload-artifact@c6a3b2bd78b3985e4b2f15397fec357f0fd808de # v3.2.2-node20
        with:
          name: yoke-evidence
          path: ${{ steps.prove.outputs.evidence }}

  # Holds the token, and never checks out or runs the pull request's code.
  gate:
    name: gate
    needs: prove
    # Of all comments, only a command counts. A review of a fork's pull request gets no secret, so
    # it counts with the next command or push.
    if: >-
      always() && (
        github.event_name == 'pull_request_target' || github.event_name == 'issues' ||
        github.event.pull_request.head.repo.full_name == github.repository ||
        (github.event.issue.pull_request && !startsWith(github.event.comment.body, '<!-- yoke:') &&
          (contains(github.event.comment.body, '/yoke') || contains(github.event.changes.body.from, '/yoke')))
      )
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - if: needs.prove.result == 'success' && needs.prove.outputs.evidence
        uses: actions/download-artifact@9bc31d5ccc31df68ecc42ccf4149144866c47d8a # v3.0.2
        with:
          name: yoke-evidence
          path: yoke-evidence
      - uses: org/yoke-action/gate@v1 # zizmor: ignore[unpinned-uses]
        with:
          forge: gitea
          evidence: ${{ needs.prove.result == 'success' && needs.prove.outputs.evidence && 'yoke-evidence' || '' }}
          github-token: ${{ secrets.YOKE_TOKEN }} # zizmor: ignore[secrets-outside-env]
          # Optional: a variable or secret that the repository lacks counts as not given.
          model: ${{ vars.YOKE_MODEL }}
          anthropic-api-key: ${{ secrets.YOKE_ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          openai-api-key: ${{ secrets.YOKE_OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          openai-base-url: ${{ vars.YOKE_OPENAI_BASE_URL }}
