version: "2"
run:
  build-tags: [e2e]
  timeout: 20m
linters:
  default: standard
  enable: [depguard, forbidigo, lll, revive]
  settings:
    depguard:
      rules:
        # The folders of provider/internal, from the bottom. Each may import itself and the folders before it.
        inputs:
          files: ["**/provider/internal/inputs/**"]
          list-mode: lax
          deny: &ours
            - pkg: github.com/pulumi-minikube/pulumi-minikube/provider
              desc: a folder imports only those below it, and only main imports the worker
          allow:
            - &inputs github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/
        minikube:
          files: ["**/provider/internal/minikube/**"]
          list-mode: lax
          deny: *ours
          allow:
            - *inputs
            - &minikube github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/
        platform:
          files: ["**/provider/internal/platform/**"]
          list-mode: lax
          deny: *ours
          allow:
            - *inputs
            - *minikube
            - &platform github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/
        lifecycle:
          files: ["**/provider/internal/lifecycle/**"]
          list-mode: lax
          deny: *ours
          allow:
            - *inputs
            - *minikube
            - *platform
            - &lifecycle github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/
        features:
          files: ["**/provider/internal/features/**"]
          list-mode: lax
          deny: *ours
          allow:
            - *inputs
            - *minikube
            - *platform
            - *lifecycle
            - &features github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/
        reconcilers:
          files: ["**/provider/internal/reconcilers/**"]
          list-mode: lax
          deny: *ours
          allow: [*inputs, *minikube, *platform, *lifecycle, *features]
        workflow:
          files: ["**/provider/internal/workflow/**"]
          list-mode: lax
          deny: *ours
          allow:
            - *inputs
            - *minikube
            - *platform
            - *lifecycle
            - *features
            - github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/
            - github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/
        # The worker is a process of its own, beside all that.
        worker:
          files: ["**/provider/internal/worker/**"]
          list-mode: lax
          deny: *ours
          allow:
            - *inputs
            - *minikube
            - *platform
            - github.com/pulumi-minikube/pulumi-minikube/provider/internal/worker/
        resources:
          files: ["**/provider/*.go", "**/provider/resources/**", "**/provider/internal/gen/**"]
          deny:
            - pkg: github.com/pulumi-minikube/pulumi-minikube/provider/internal/worker
              desc: only main imports the worker

        pulumi:
          files: ["**/provider/internal/**", "!**/provider/internal/gen/**"]
          deny:
            - pkg: github.com/pulumi/
              desc: only the packages outside internal, and the generators, know Pulumi
        minikube-internals:
          files: [$all, "!**/provider/internal/minikube/linked/**", "!**/provider/internal/worker/**"]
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
    lll:
      line-length: 120
      tab-width: 4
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
        path: ^provider/internal/(platform/container|platform/nodetest|minikube/job|worker)/
        text: start programs
      # A struct tag can't be wrapped.
      - linters: [lll]
        source: '`pulumi:"'
      # A grace period, with nothing to wait for.
      - linters: [forbidigo]
        path: ^provider/cmd/pulumi-resource-minikube/main\.go$
        source: time\.Sleep\(time\.Second\)
formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 4
      reformat-tags: false
