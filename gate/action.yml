name: Yoke gate
description: Yoke's gate for runners that have no Docker, and for Gitea. It runs the same binary as the container action.

inputs:
  github-token:
    description: The token that posts the verdict and writes the record.
    default: ${{ github.token }}
  app-id:
    description: A GitHub App's id. With its key, Yoke acts as that App, which can write to a protected branch and read teams.
  app-private-key:
    description: The App's private key, in PEM form.
  model:
    description: The model that reviews for the council. Without one, the review is left to the approver.
  openai-base-url:
    description: The address of an OpenAI-compatible endpoint.
  openai-api-key:
    description: The key for that endpoint.
  anthropic-base-url:
    description: The address of Anthropic's Messages API, if it is not the usual one.
  anthropic-api-key:
    description: The key for Anthropic's Messages API.
  binary:
    description: The path of a ready `yoke` binary. Without it, the action gets the one of its own release.
  forge:
    description: Either github or gitea. On Gitea the action has no outputs.
    default: github
  evidence:
    description: On Gitea, the folder that the prove job wrote.

outputs:
  verdict:
    description: One of pass, bounce, escalate, pending and error; none if the event was about no open pull request.
    value: ${{ steps.gate.outputs.verdict }}
  mergeable:
    description: Whether the change passed and has every approval it needs.
    value: ${{ steps.gate.outputs.mergeable }}
  task:
    description: The id of the work item that the pull request is bound to.
    value: ${{ steps.gate.outputs.task }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.gate.outputs.report }}

runs:
  using: composite
  steps:
    - id: gate
      name: Run the gate
      # Unlike sh, bash passes on the variables whose names hold a hyphen.
      shell: bash
      env:
        BINARY: ${{ inputs.binary }}
        FORGE: ${{ inputs.forge }}
        EVIDENCE: ${{ inputs.evidence }}
        NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}
        INPUT_GITHUB-TOKEN: ${{ inputs.github-token }}
        INPUT_APP-ID: ${{ inputs.app-id }}
        INPUT_APP-PRIVATE-KEY: ${{ inputs.app-private-key }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_OPENAI-BASE-URL: ${{ inputs.openai-base-url }}
        INPUT_OPENAI-API-KEY: ${{ inputs.openai-api-key }}
        INPUT_ANTHROPIC-BASE-URL: ${{ inputs.anthropic-base-url }}
        INPUT_ANTHROPIC-API-KEY: ${{ inputs.anthropic-api-key }}
      run: |
        if [ -z "$BINARY" ]; then
          folder=$(mktemp -d "$RUNNER_TEMP/yoke.XXXXXX")
          "$GITHUB_ACTION_PATH/../scripts/fetch-binary.sh" "$folder"
          BINARY=$folder/yoke
        fi
        if [ "$FORGE" = github ]; then
          exec "$BINARY" action
        fi
        subject=--pr
        if [ "$GITHUB_EVENT_NAME" = issues ]; then
          subject=--issue
        fi
        exec "$BINARY" gate --forge "$FORGE" --repo "$GITHUB_REPOSITORY" "$subject" "$NUMBER" ${EVIDENCE:+--evidence "$EVIDENCE"}
