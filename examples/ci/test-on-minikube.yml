name: Test on minikube
on: [push, pull_request]

permissions:
  contents: read

env:
  PROVIDER_VERSION: 0.1.0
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
      - uses: pulumi/actions@v6
      - name: Install the provider
        run: pulumi plugin install resource minikube "$PROVIDER_VERSION" --server github://api.github.com/pulumi-minikube/pulumi-minikube
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Cache minikube's downloads
        uses: actions/cache@v4
        with:
          path: ~/.minikube/cache
          key: minikube-${{ runner.arch }}-${{ env.PROVIDER_VERSION }}-${{ hashFiles('examples/yaml/Pulumi*.yaml') }}
      - name: Make the cluster and deploy
        run: |
          pulumi stack init ci
          pulumi up --yes --skip-preview
      - name: Test
        run: |
          context=$(pulumi stack output clusterName)
          pod=$(kubectl --context "$context" get pods -l app=web -o jsonpath='{.items[0].metadata.name}')
          kubectl --context "$context" get --raw "/api/v1/namespaces/default/pods/$pod:80/proxy/"
      - name: Describe what failed
        if: failure()
        run: |
          mkdir -p ~/.minikube/logs/pulumi
          kubectl get pods,events --all-namespaces --request-timeout=30s >~/.minikube/logs/pulumi/cluster.txt 2>&1 || true
      - name: Keep the logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: minikube-logs
          path: ~/.minikube/logs/pulumi
          include-hidden-files: true
      - name: Destroy
        if: always()
        run: |
          pulumi cancel --yes || true # frees the lock of a run that was killed
          pulumi destroy --yes --skip-preview
