name: Test on minikube
on: [push, pull_request]

permissions:
  contents: read

env:
  PROVIDER_VERSION: 0.2.0
  PROVIDER_REPOSITORY: pulumi-minikube/pulumi-minikube
  PULUMI_BACKEND_URL: file://~
  # The state lives and dies with the runner.
  PULUMI_CONFIG_PASSPHRASE: ""
  # Newer releases of the Kubernetes provider take over a restored object only with this.
  PULUMI_K8S_UPSERT_EXISTING_OBJECTS: "true"

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    defaults:
      run:
        working-directory: examples/ci
    steps:
      - uses: actions/checkout@v4
      - uses: pulumi/actions@v6
      - name: Install the provider
        run: |
          pulumi plugin install resource minikube "$PROVIDER_VERSION" --server "github://api.github.com/$PROVIDER_REPOSITORY"
          npm install "https://github.com/$PROVIDER_REPOSITORY/releases/download/v$PROVIDER_VERSION/pulumi-minikube-$PROVIDER_VERSION.tgz"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Cache the snapshot and minikube's downloads
        uses: actions/cache@v4
        with:
          path: |
            examples/ci/cluster.snapshot
            ~/.minikube/cache
          key: minikube-${{ runner.arch }}-${{ env.PROVIDER_VERSION }}-${{ hashFiles('examples/ci/index.ts', 'examples/ci/Pulumi*.yaml') }}
      - name: Restore the cluster, or build and save it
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
