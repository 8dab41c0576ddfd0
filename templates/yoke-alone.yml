name: yoke
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, ready_for_review, closed]
  pull_request_review:
  issue_comment:
  merge_group:
permissions: {}
jobs:
  gate:
    if: >- # of all comments, only a person's command starts a runner
      github.event_name != 'issue_comment' || (github.event.sender.type != 'Bot' &&
      (contains(github.event.comment.body, '/yoke') || contains(github.event.changes.body.from, '/yoke')))
    runs-on: ubuntu-latest
    permissions: { checks: write, contents: write, pull-requests: write, statuses: write }
    steps:
      - uses: org/yoke-action@v1
