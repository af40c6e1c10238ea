name: Upgrade minikube
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

jobs:
  upgrade:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false # the next steps run code that nobody here has read
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: scripts/upgrade-minikube latest | tee "$RUNNER_TEMP/report.md"
        shell: bash # for its pipefail
      - name: Open a pull request, once for each release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          release=$(go list -m -f '{{.Version}}' k8s.io/minikube)
          if git diff --quiet || [[ $(gh pr list --state all --head "minikube-$release" --json number --jq length) != 0 ]]; then exit 0; fi
          git switch --create "minikube-$release"
          git add --all
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com commit --message "Link minikube $release"
          gh auth setup-git
          git push --force --set-upstream origin HEAD
          head -c 60000 "$RUNNER_TEMP/report.md" | gh pr create --draft --title "Link minikube $release" --body-file -
