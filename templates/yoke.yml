# The gate. It holds the write token and the model's key, and never checks out or runs a pull
# request's code. GitHub runs this file as the default branch has it, for forks too.
name: yoke

on: # zizmor: ignore[dangerous-triggers] the gate reads a pull request only as data
  workflow_run:
    workflows: [yoke prove]
    types: [requested, completed]
  issue_comment:
  issues:
    types: [edited, labeled, unlabeled, closed, reopened, deleted, transferred]
  push:
    branches: ["main"]
  workflow_dispatch:

permissions: {}

jobs:
  gate:
    name: gate
    # Of all comments, only a person's command on a pull request starts a runner. The start of a
    # prove run does so only if its head may be green already, or if it waits for a click.
    if: >-
      (github.event_name != 'issue_comment' || (
        github.event.issue.pull_request && github.event.sender.type != 'Bot' &&
        (contains(github.event.comment.body, '/yoke') || contains(github.event.changes.body.from, '/yoke'))
      )) && (
        github.event.action != 'requested' || github.event.workflow_run.conclusion == 'action_required' ||
        !startsWith(github.event.workflow_run.display_title, 'Prove: ')
      )
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read # the prove job's evidence
      checks: write # verdicts and annotations
      contents: write # the record in .cloverleaf/
      issues: read # plans in issues
      pull-requests: write # the summary and inline findings
      statuses: write # the required status `yoke`
    # Each run reads the whole present state, so a waiting run may give way to a newer one.
    concurrency:
      group: yoke-${{ github.event.issue.number || github.event.workflow_run.head_sha || github.event.after || 'sweep' }}
    steps:
      - uses: org/yoke-action@v1 # zizmor: ignore[unpinned-uses] v1 follows the releases; pin a commit if you prefer
        # All optional: a variable or secret that the repository lacks counts as not given.
        # Any branch can read a repository's secrets. To prevent that, keep them in an environment that only
        # the default branch may use, and name it in this job; it is left out since you must make it first.
        with:
          model: ${{ vars.YOKE_MODEL }}
          anthropic-api-key: ${{ secrets.YOKE_ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          openai-api-key: ${{ secrets.YOKE_OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          openai-base-url: ${{ vars.YOKE_OPENAI_BASE_URL }}
          app-id: ${{ vars.YOKE_APP_ID }}
          app-private-key: ${{ secrets.YOKE_APP_PRIVATE_KEY }} # zizmor: ignore[secrets-outside-env]
