name: Test tools
description: Installs what the make targets need on a Linux runner.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version-file: go.mod
    - uses: actions/setup-node@v7
      with:
        node-version-file: .node-version
    - uses: actions/setup-python@v7
      with:
        python-version-file: .python-version
    - uses: pulumi/actions@v7
    - uses: mamba-org/setup-micromamba@v3
    - name: Install the linters, and the minikube CLI that the tests compare with
      run: |
        scripts/install-tools "$RUNNER_TEMP/tools" >>"$GITHUB_PATH"
        micromamba create -qy -p "$RUNNER_TEMP/baseline" -c conda-forge minikube=1.38.1
        mkdir "$RUNNER_TEMP/cli"
        ln -s "$RUNNER_TEMP/baseline/bin/minikube" "$RUNNER_TEMP/cli/"
        echo "$RUNNER_TEMP/cli" >>"$GITHUB_PATH"
        # The tests take every folder with a minikube program off the provider's PATH.
        sudo rm -f /usr/local/bin/minikube
      shell: bash
