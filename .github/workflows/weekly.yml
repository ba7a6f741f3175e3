# What takes too long for every change.
name: Weekly

on:
  schedule:
    - cron: "23 2 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  spark:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        spark: ["3.5.10", "4.0.0", "4.1.4", "4.3.0"]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test-sparks SPARKS=${{ matrix.spark }}

  hard:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test-hard

  image:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        target: [cpu, cuda]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: docker build --file docker/Dockerfile --target ${{ matrix.target }} --tag built .
      - run: docker run --rm built lightgbm-spark doctor
