name: Benchmark
on: workflow_dispatch

permissions:
  contents: read

jobs:
  # One runner for all, so that their times can be compared. The warm-up fills each tool's cache.
  peers:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: pulumi/actions@v7
      - run: |
          make install
          go install sigs.k8s.io/kind@v0.31.0
          go install github.com/k3d-io/k3d/v5@v5.8.3
          sudo apt-get install -qy hyperfine
      - name: From nothing until DNS is ready
        env:
          PULUMI_BACKEND_URL: file://${{ runner.temp }}
          PULUMI_CONFIG_PASSPHRASE: benchmark
        run: |
          cd "$(mktemp -d)"
          echo '{name: bench, runtime: yaml, resources: {dev: {type: "minikube:Cluster"}}}' >Pulumi.yaml
          pulumi stack init bench
          dns='kubectl --namespace=kube-system wait deployment/coredns --timeout=5m'
          ready="$dns --for=create && $dns --for=condition=Available"
          hyperfine --warmup 1 --runs 10 --export-markdown "$GITHUB_STEP_SUMMARY" \
            --prepare 'pulumi destroy --yes && kind delete cluster && k3d cluster delete --all' \
            --command-name pulumi-minikube "pulumi up --yes && $ready" \
            --command-name kind "kind create cluster && $ready" \
            --command-name k3d "k3d cluster create && $ready"
