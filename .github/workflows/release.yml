# Releases the version in Cargo.toml. The logic is in scripts/, where tests reach it.
name: release
on: workflow_dispatch

permissions: {}

concurrency: release

defaults:
  run:
    shell: bash

jobs:
  version:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: scripts/release.sh version

  binary:
    needs: version
    # Only Linux on amd64 must build. The release goes out without any other that fails.
    continue-on-error: ${{ matrix.runner != 'ubuntu-24.04' }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: pipx install maturin==1.9.6
      - run: scripts/build-wheel.sh dist built
        env:
          YOKE_RELEASED_FROM: ${{ github.repository }} # what `yoke init` writes after `uses:`
      - run: built/yoke demo
      - run: scripts/release.sh pack built dist
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # the tags and the release
      packages: write # the image
      id-token: write # signs the provenance
      attestations: write # stores it
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - name: Push the image
        id: image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          name=ghcr.io/${GITHUB_REPOSITORY,,}
          version=$(scripts/release.sh version)
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          digest=$(scripts/release.sh image dist "docker://$name:$version")
          printf 'name=%s\ndigest=%s\nversion=%s\n' "$name" "$digest" "$version" >>"$GITHUB_OUTPUT"
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-path: dist/*
      - name: Publish, and only then move the major tag
        env:
          GH_TOKEN: ${{ github.token }}
          IMAGE: ${{ steps.image.outputs.name }}@${{ steps.image.outputs.digest }}
          TAG: v${{ steps.image.outputs.version }}
        run: |
          # Users pull with no login, so a private package must stop the release here.
          docker logout ghcr.io
          docker run --rm "$IMAGE" demo
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          scripts/release.sh pin dist "$IMAGE" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$TAG"
          gh auth setup-git
          git push origin "refs/tags/$TAG"
          scripts/release.sh notes | gh release create "$TAG" --verify-tag --notes-file - dist/*
          git push --force origin "refs/tags/${TAG%%.*}"

  pypi:
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write # PyPI's trusted publishing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - run: pipx run uv==0.9.5 publish --trusted-publishing always dist/*.whl
