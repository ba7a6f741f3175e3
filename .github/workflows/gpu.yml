name: GPU tests

# Not for pull requests, which would run anyone's code on the runner's machine.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: gpu-${{ github.ref }}

jobs:
  test-gpu:
    # It needs NVIDIA's driver, the CUDA Toolkit, and root or sudo on Debian or Ubuntu.
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # NVIDIA's installers leave compute-sanitizer off the PATH.
      - run: PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin make test-gpu
