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
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: pulumi/actions@v6
      - uses: mamba-org/setup-micromamba@v2
      - name: Install the linters, and the minikube CLI that the tests compare with
        run: |
          scripts/install-tools "$RUNNER_TEMP/tools" >>"$GITHUB_PATH"
          micromamba create -qy -p "$RUNNER_TEMP/baseline" -c conda-forge minikube=1.38.1
          mkdir "$RUNNER_TEMP/cli"
          ln -s "$RUNNER_TEMP/baseline/bin/minikube" "$RUNNER_TEMP/cli/"
          echo "$RUNNER_TEMP/cli" >>"$GITHUB_PATH"
          # The tests take every folder with a minikube program off the provider's PATH.
          sudo rm -f /usr/local/bin/minikube
      - run: make ${{ matrix.targets }}

  # `make lint` checks the links within the repository, and needs no network for that.
  links:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: lycheeverse/lychee-action@v2
        with:
          args: --no-progress --exclude-loopback './**/*.md'

  selftest:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        driver: [docker, podman]
        runtime: [docker, containerd, crio]
        pulumi: [latest]
        include:
          - {driver: docker, runtime: containerd, pulumi: 3.245.0}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: pulumi/actions@v6
        with:
          pulumi-version: ${{ matrix.pulumi }}
      - run: make --silent selftest DRIVER=${{ matrix.driver }} RUNTIME=${{ matrix.runtime }} | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash # for its pipefail
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs-${{ matrix.driver }}-${{ matrix.runtime }}-${{ matrix.pulumi }}
          include-hidden-files: true
          path: |
            ~/.minikube/selftest*/*.log
            ~/.minikube/selftest*/.minikube/logs/pulumi
