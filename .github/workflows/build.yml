# Runs CI on each push and pull request, and drafts a release for a tag such as v1.2.0.
# This file passes actionlint, but it has never run on GitHub.
name: build

on: [push, pull_request]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      options: --privileged # the tests mount disks, and enter other Debian systems
    steps:
      - name: Install git and the CUDA compiler
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates curl git zstd
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          curl -fsSLo /tmp/keyring.deb \
            https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg --install /tmp/keyring.deb
          apt-get update
          apt-get install -y --no-install-recommends cuda-nvcc-13-0 cuda-cudart-dev-13-0
          echo /usr/local/cuda-13.0/bin >>"$GITHUB_PATH"
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      # A release starts without the cache, so that it has Debian's latest fixes.
      - uses: actions/cache@v4
        if: github.ref_type != 'tag'
        with:
          path: ~/.cache/cuflac
          key: ${{ hashFiles('packaging/build-libraries', 'packaging/common.sh', 'packaging/try') }}
      - run: .ci/run

      - name: Build the release, and try its files
        if: github.ref_type == 'tag'
        run: |
          ./build.sh release
          test -f "build/release/cuflac-${GITHUB_REF_NAME#v}.tar.gz"
          packaging/try
      - uses: actions/upload-artifact@v4
        if: github.ref_type == 'tag'
        with:
          name: release
          path: build/release

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft ./*
        env:
          GH_TOKEN: ${{ github.token }}
