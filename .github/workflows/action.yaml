# Runs the action of this repository on the example that it is documented with.
name: action

on:
  pull_request:
    paths: [action/**, examples/rehearsal/**]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: action-${{ github.ref }}
  cancel-in-progress: true

jobs:
  example:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: make install
      - uses: ./action
        with:
          version: installed
          args: --core-only -p examples/rehearsal
