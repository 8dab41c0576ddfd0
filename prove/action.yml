name: Yoke prove
description: Runs a pull request's tests, QA rules and UI review, and uploads the evidence for Yoke's gate.

inputs:
  binary:
    description: The path of a ready `yoke` binary. Without it, the action gets the one of its own release.
    required: false
    default: ""
  upload:
    description: With `false`, a later step uploads the evidence, as one must on Enterprise Server.
    required: false
    default: "true"
  shard:
    description: This job's share of the stacks in a matrix, as I/N, such as 2/4.
    required: false
    default: 1/1
  forge:
    description: Either github or gitea. On Gitea the action also runs for `pull_request_target`.
    default: github

outputs:
  evidence:
    description: The folder that holds evidence.json. Empty if an edit of the pull request left nothing to run.
    value: ${{ steps.prove.outputs.evidence }}

runs:
  using: composite
  steps:
    - id: prove
      name: Prove the change
      if: github.event_name == 'pull_request' || (inputs.forge == 'gitea' && github.event_name == 'pull_request_target')
      shell: bash
      env:
        BINARY: ${{ inputs.binary }}
        SHARD: ${{ inputs.shard }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/yoke.XXXXXX")
        if [ -z "$BINARY" ]; then
          "$GITHUB_ACTION_PATH/../scripts/fetch-binary.sh" "$folder"
          BINARY=$folder/yoke
        fi
        arguments=(--event "$GITHUB_EVENT_PATH" --out "$folder/evidence")
        if [ "$SHARD" != 1/1 ]; then
          arguments+=(--shard "$SHARD")
        fi
        "$BINARY" prove "${arguments[@]}"
        # The gate starts from the first shard's artifact, which has no number.
        index=$((10#${SHARD%%/*}))
        artifact=yoke-evidence
        if [ "$index" != 1 ]; then
          artifact=$artifact-$index
        fi
        echo "artifact=$artifact" >> "$GITHUB_OUTPUT"
        if [ -f "$folder/evidence/evidence.json" ]; then
          echo "evidence=$folder/evidence" >> "$GITHUB_OUTPUT"
        fi

    # Enterprise Server runs only version 3 of this action. That cannot be a second step here:
    # github.com fails every job that names version 3, even in a step that an `if` skips.
    - id: upload
      name: Upload the evidence
      if: steps.prove.outputs.evidence != '' && inputs.upload != 'false'
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.prove.outputs.artifact }}
        path: ${{ steps.prove.outputs.evidence }}
        if-no-files-found: error

    - name: Say how to upload on Enterprise Server
      if: failure() && steps.upload.outcome == 'failure' && github.server_url != 'https://github.com'
      shell: bash
      run: echo "::error::On Enterprise Server, give this action 'upload' as false, and add the upload step from docs/forges.md in Yoke's manual."
