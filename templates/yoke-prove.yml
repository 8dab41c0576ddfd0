# Runs the pull request's code, so it holds no secret and no write token. The gate
# knows this workflow by its name and takes evidence only from this file.
name: yoke prove
# The gate runs when any of these runs ends, and also when a "Recheck" starts, whose head may be
# green already.
run-name: >-
  ${{ (github.event.action == 'opened' && github.base_ref != github.event.repository.default_branch ||
  contains(fromJSON('["edited", "reopened"]'), github.event.action)) && 'Recheck' || 'Prove' }}: ${{ github.event.pull_request.title || 'merge queue' }}

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, ready_for_review, converted_to_draft, closed]
  pull_request_review:
  merge_group:

permissions: {}

jobs:
  prove:
    name: prove
    # Only new commits need tests, and an edit that may change the base or the work item.
    if: >-
      github.event_name == 'pull_request' && (
        contains(fromJSON('["opened", "synchronize", "reopened"]'), github.event.action) ||
        github.event.changes.base || github.event.changes.title ||
        (github.event.changes.body &&
          (contains(github.event.pull_request.body, 'task') || contains(github.event.changes.body.from, 'task')))
      )
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    # A push ends the run for the commit before it. An edit ends nothing.
    concurrency:
      group: yoke-prove-${{ github.event.number }}-${{ github.event.action == 'edited' && github.run_id || 'push' }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      # Install here what the tests need: the toolchain and the dependencies.
      - uses: org/yoke-action/prove@v1 # zizmor: ignore[unpinned-uses]
