name: Yoke
description: The required check for pull requests that coding agents open. It trusts evidence, not claims.
branding:
  icon: shield
  color: green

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

outputs:
  verdict:
    description: One of pass, bounce, escalate, pending and error; none if the event was about no open pull request.
  mergeable:
    description: Whether the change passed and has every approval it needs.
  task:
    description: The id of the work item that the pull request is bound to.
  report:
    description: The path of the JSON report.

runs:
  using: docker
  image: Dockerfile
  args: [action]
