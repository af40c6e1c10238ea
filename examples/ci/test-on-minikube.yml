name: Test on minikube
on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: pulumi-minikube/pulumi-minikube@main
        with:
          work-dir: examples/ci
          snapshot: cluster.snapshot
          snapshot-passphrase: ${{ secrets.SNAPSHOT_PASSPHRASE }}
          cache-key: ${{ hashFiles('examples/ci/index.ts', 'examples/ci/Pulumi*.yaml') }}
      - run: kubectl rollout status deployment/web
      - uses: pulumi-minikube/pulumi-minikube@main
        if: always()
        with: {command: destroy, work-dir: examples/ci}
