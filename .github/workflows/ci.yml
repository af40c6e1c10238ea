name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        targets: [lint test, race, e2e, e2e-long, e2e-nodes]
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/test-tools
      - run: make ${{ matrix.targets }}

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: make test

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - name: Compile every package and its tests
        run: go vet ./...
      # The tests of provider, simulation and image put a shell script in the place of docker, which Windows can't run.
      # Those of kubeconfig and selftest expect Unix's file modes and HOME, and the skipped test removes an open file.
      - name: Run the tests that need no Unix
        run: |
          go list ./... | grep -vE '/(provider|simulation|features/image|kubeconfig|selftest)$' |
            xargs go test -skip TestALockHoldsAcrossProcessesAndLeavesNoFile

  # `make lint` checks the links within the repository, and needs no network for that.
  links:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: lycheeverse/lychee-action@v2
        with:
          args: --no-progress --exclude-loopback './**/*.md'

  selftest:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest]
        driver: [docker, podman]
        runtime: [docker, containerd, crio]
        pulumi: [latest]
        include:
          - {runner: ubuntu-latest, driver: docker, runtime: containerd, pulumi: 3.245.0}
          - {runner: ubuntu-24.04-arm, driver: docker, runtime: containerd, pulumi: latest}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ${{ matrix.pulumi }}
      - run: make --silent selftest DRIVER=${{ matrix.driver }} RUNTIME=${{ matrix.runtime }} | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash # for its pipefail
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: logs-${{ matrix.runner }}-${{ matrix.driver }}-${{ matrix.runtime }}-${{ matrix.pulumi }}
          include-hidden-files: true
          path: |
            ~/.minikube/selftest*/*.log
            ~/.minikube/selftest*/.minikube/logs/pulumi
