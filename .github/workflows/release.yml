name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: write

env:
  PLUGIN_DOWNLOAD_URL: github://api.github.com/${{ github.repository }}

jobs:
  release:
    runs-on: ubuntu-24.04 # not the latest, since a newer glibc can raise what the cgo build needs
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v7
        with:
          node-version-file: .node-version
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Check that the source has this tag's version and this repository's address
        run: |
          grep -Fx "const Version = \"${GITHUB_REF_NAME#v}\"" provider/version.go
          jq --exit-status '.pluginDownloadURL == env.PLUGIN_DOWNLOAD_URL' schema.json
      - name: Check that the cgo build runs with glibc 2.35, which Ubuntu 22.04 has
        run: |
          make build
          needed=$(objdump --dynamic-syms bin/pulumi-resource-minikube | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -1)
          echo "The plugin needs glibc $needed."
          dpkg --compare-versions "$needed" le 2.35
        shell: bash # for its pipefail
      - name: Package SDKs that know where to download the plugin
        run: |
          make sdks packages
          git config user.name github-actions
          git config user.email github-actions@users.noreply.github.com
          git commit -am "Set the download address in the $GITHUB_REF_NAME SDKs"
          git tag "sdk/go/$GITHUB_REF_NAME"
          git checkout "$GITHUB_REF_NAME"
      - uses: goreleaser/goreleaser-action@v7
        with:
          args: release --clean --parallelism 1
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Publish the Go SDK's tag
        run: git push origin "sdk/go/$GITHUB_REF_NAME"
