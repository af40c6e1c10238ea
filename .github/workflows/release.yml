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
    runs-on: ubuntu-22.04 # the cgo build needs at least this runner's glibc
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Check that the source has this tag's version and this repository's address
        run: |
          grep -Fx "const Version = \"${GITHUB_REF_NAME#v}\"" provider/version.go
          jq --exit-status '.pluginDownloadURL == env.PLUGIN_DOWNLOAD_URL' schema.json
      - name: Package SDKs that know where to download the plugin
        run: |
          make sdks packages
          git config user.name github-actions
          git config user.email github-actions@users.noreply.github.com
          git commit -am "Set the download address in the $GITHUB_REF_NAME SDKs"
          git tag "sdk/$GITHUB_REF_NAME"
          git checkout "$GITHUB_REF_NAME"
      - uses: goreleaser/goreleaser-action@v6
        with:
          args: release --clean --parallelism 1
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Publish the Go SDK's tag
        run: git push origin "sdk/$GITHUB_REF_NAME"
