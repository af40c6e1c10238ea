version: "2"
run:
  build-tags: [e2e]
  timeout: 20m
linters:
  default: standard
  enable: [depguard, forbidigo, revive]
  settings:
    depguard:
      rules:
        # The layers, from the top. Each may import those below it, and nothing else of ours.
        provider:
          files: ["**/provider/*.go"]
          list-mode: lax
          deny: &ours
            - pkg: github.com/pulumi-minikube/pulumi-minikube/provider
              desc: imports go downward only, and only main imports the worker
          allow:
            - &cluster github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster$
            - &forward github.com/pulumi-minikube/pulumi-minikube/provider/internal/forward$
            - &nodeconfig github.com/pulumi-minikube/pulumi-minikube/provider/internal/nodeconfig$
            - &registry github.com/pulumi-minikube/pulumi-minikube/provider/internal/registry$
            - &image github.com/pulumi-minikube/pulumi-minikube/provider/internal/image$
            - &snapshot github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot$
            - &faststart github.com/pulumi-minikube/pulumi-minikube/provider/internal/faststart$
            - &machines github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines$
            - &kube github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube$
            - &job github.com/pulumi-minikube/pulumi-minikube/provider/internal/job$
            - &kubeconfig github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubeconfig$
            - &container github.com/pulumi-minikube/pulumi-minikube/provider/internal/container$
            - &download github.com/pulumi-minikube/pulumi-minikube/provider/internal/download$
            - &home github.com/pulumi-minikube/pulumi-minikube/provider/internal/home$
            - &oplog github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog$
            - &linked github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked$
            - &options github.com/pulumi-minikube/pulumi-minikube/provider/internal/options$
            - &userfile github.com/pulumi-minikube/pulumi-minikube/provider/internal/userfile$
        cluster:
          files: ["**/provider/internal/cluster/**"]
          list-mode: lax
          deny: *ours
          allow: [*forward, *nodeconfig, *registry, *image, *snapshot, *faststart, *machines, *kube, *job, *kubeconfig, *container, *home, *oplog, *linked, *options, *userfile]
        capabilities:
          files: ["**/provider/internal/{forward,nodeconfig,registry,image,snapshot,faststart}/**"]
          list-mode: lax
          deny: *ours
          allow: [*machines, *kube, *job, *kubeconfig, *container, *home, *oplog, *linked, *options, *userfile]
        machines:
          files: ["**/provider/internal/machines/**"]
          list-mode: lax
          deny: *ours
          allow: [*kube, *job, *kubeconfig, *container, *home, *oplog, *linked, *options, *userfile]
        kube-job:
          files: ["**/provider/internal/kube/**", "**/provider/internal/job/**"]
          list-mode: lax
          deny: *ours
          allow: [*kubeconfig, *container, *home, *oplog, *linked, *options, *userfile]
        kubeconfig:
          files: ["**/provider/internal/kubeconfig/**"]
          list-mode: lax
          deny: *ours
          allow: [*container, *home, *oplog, *linked, *options, *userfile]
        container-home-oplog:
          files: ["**/provider/internal/container/**", "**/provider/internal/download/**", "**/provider/internal/home/**", "**/provider/internal/oplog/**"]
          list-mode: lax
          deny: *ours
          allow: [*linked, *options, *userfile]
        linked:
          files: ["**/provider/internal/linked/**"]
          list-mode: lax
          deny: *ours
          allow: [*options, github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked/]
        options:
          files: ["**/provider/internal/options/**"]
          list-mode: lax
          deny: *ours
          allow: [*userfile]
        userfile:
          files: ["**/provider/internal/userfile/**"]
          list-mode: lax
          deny: *ours
        # These two stand beside the layers.
        worker:
          files: ["**/provider/internal/worker/**"]
          list-mode: lax
          deny: *ours
          allow: [*faststart, *machines, *kube, *job, *kubeconfig, *container, *download, *home, *oplog, *linked, *options, *userfile]
        gen:
          files: ["**/provider/internal/gen/**"]
          list-mode: lax
          deny: *ours
          allow: [github.com/pulumi-minikube/pulumi-minikube/provider$, *linked, *options, *userfile]
        a-new-package:
          files:
            - "**/provider/**"
            - "!**/provider/*.go"
            - "!**/provider/cmd/**"
            - "!**/provider/internal/{cluster,forward,nodeconfig,registry,image,snapshot,faststart,machines,kube,job,kubeconfig,container,download,home,oplog,linked,options,userfile,worker,gen}/**"
          list-mode: lax
          deny:
            - pkg: github.com/pulumi-minikube/pulumi-minikube/provider
              desc: give this package a layer in .golangci.yml first

        pulumi:
          files: ["**/provider/internal/**", "!**/provider/internal/gen/**"]
          deny:
            - pkg: github.com/pulumi/
              desc: only provider and the generators know Pulumi
        minikubes-insides:
          files: [$all, "!**/provider/internal/{linked,worker}/**"]
          deny:
            - pkg: k8s.io/minikube/cmd
              desc: only linked and worker reach into minikube's commands
            - pkg: unsafe$
              desc: a go:linkname belongs in linked, where a test checks it
        retries:
          files: ["**/provider/**", "!$test"]
          deny:
            - pkg: github.com/cenkalti/backoff
              desc: &use-wait wait and retry with k8s.io/apimachinery/pkg/util/wait
            - pkg: k8s.io/minikube/pkg/util/retry
              desc: *use-wait
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^exec\.Command(Context)?$
          pkg: ^os/exec$
          msg: only container, job and worker start programs
        - pattern: ^time\.(Sleep|After|Tick)$
          pkg: ^time$
          msg: *use-wait
    revive:
      rules:
        - name: package-comments
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo, revive]
        path-except: ^provider/
      - linters: [forbidigo]
        path: _test\.go$
      - linters: [forbidigo]
        path: ^provider/internal/(container|job|worker)/
        text: start programs
      # A grace period, with nothing to wait for.
      - linters: [forbidigo]
        path: ^provider/cmd/pulumi-resource-minikube/main\.go$
        source: time\.Sleep\(time\.Second\)
formatters:
  enable: [gofmt]
