name: Weekly suites
on:
  schedule:
    - cron: "43 2 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Outside the lab, the fault suite neither stops Docker nor, for want of root, fills a disk.
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        target: [faults, e2e-recipe]
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/test-tools
      - run: make ${{ matrix.target }}
