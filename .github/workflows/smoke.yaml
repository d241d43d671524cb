# Meets the public registries and the published images, which the testbed only stands in for.
name: smoke

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  smoke:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # Each image is kept twice, in the node and in the image cache.
      - name: Make room
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: make smoke
