# Catches up on events that GitHub dropped, and on jobs that ran out of API requests. It is a file of
# its own because GitHub switches a scheduled workflow off, whole, after 60 quiet days.
name: yoke sweep

on: # zizmor: ignore[dangerous-triggers] the gate reads a pull request only as data
  schedule:
    - cron: "17 */6 * * *"
  workflow_run:
    workflows: [yoke]
    types: [completed]

permissions: {}

jobs:
  sweep:
    name: sweep
    if: >-
      github.event_name == 'schedule' ||
      (github.event.workflow_run.conclusion == 'failure' && contains(fromJSON('["workflow_run", "issue_comment", "issues"]'), github.event.workflow_run.event))
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      actions: read # the prove job's evidence
      checks: write # verdicts and annotations
      contents: write # the record in .cloverleaf/
      issues: read # plans in issues
      pull-requests: write # the summary and inline findings
      statuses: write # the required status `yoke`
    concurrency:
      group: yoke-catch-up
    steps:
      - uses: org/yoke-action@v1 # zizmor: ignore[unpinned-uses] v1 follows the releases; pin a commit if you prefer
        env:
          YOKE_RATE_LIMIT_WAIT: "3700" # the allowance returns within the hour
        # Keep these as in yoke.yml.
        with:
          model: ${{ vars.YOKE_MODEL }}
          anthropic-api-key: ${{ secrets.YOKE_ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          openai-api-key: ${{ secrets.YOKE_OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          openai-base-url: ${{ vars.YOKE_OPENAI_BASE_URL }}
          app-id: ${{ vars.YOKE_APP_ID }}
          app-private-key: ${{ secrets.YOKE_APP_PRIVATE_KEY }} # zizmor: ignore[secrets-outside-env]
