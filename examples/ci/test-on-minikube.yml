name: Test on minikube
on: [push, pull_request]

permissions:
  contents: read

env:
  PULUMI_BACKEND_URL: file://~
  # The state lives and dies with the runner.
  PULUMI_CONFIG_PASSPHRASE: ""

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    defaults:
      run:
        working-directory: examples/yaml
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: pulumi/actions@v6
      - name: Install the provider
        run: make -C ../.. install
      - name: Make the cluster and deploy
        run: |
          pulumi stack init ci
          pulumi up --yes --skip-preview
      - name: Test
        run: |
          context=$(pulumi stack output clusterName)
          pod=$(kubectl --context "$context" get pods -l app=web -o jsonpath='{.items[0].metadata.name}')
          kubectl --context "$context" get --raw "/api/v1/namespaces/default/pods/$pod:80/proxy/"
      - name: Destroy
        if: always()
        run: |
          pulumi cancel --yes || true # frees the lock of a run that was killed
          pulumi destroy --yes --skip-preview
