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
          files: ["**/provider/*.go", "**/provider/lifecycle/**"]
          list-mode: lax
          deny: &ours
            - pkg: github.com/pulumi-minikube/pulumi-minikube/provider
              desc: imports go downward only, and only main imports the worker
          allow:
            - &provider github.com/pulumi-minikube/pulumi-minikube/provider$
            - &resources github.com/pulumi-minikube/pulumi-minikube/provider/resources$
            - &clusters github.com/pulumi-minikube/pulumi-minikube/provider/clusters$
            - &instance github.com/pulumi-minikube/pulumi-minikube/provider/instance$
            - &protocol github.com/pulumi-minikube/pulumi-minikube/provider/protocol$
            - &cluster github.com/pulumi-minikube/pulumi-minikube/provider/internal/cluster$
            - &replace github.com/pulumi-minikube/pulumi-minikube/provider/internal/replace$
            - &restore github.com/pulumi-minikube/pulumi-minikube/provider/internal/restore$
            - &addons github.com/pulumi-minikube/pulumi-minikube/provider/internal/addons$
            - &balancer github.com/pulumi-minikube/pulumi-minikube/provider/internal/balancer$
            - &certificates github.com/pulumi-minikube/pulumi-minikube/provider/internal/certificates$
            - &flags github.com/pulumi-minikube/pulumi-minikube/provider/internal/flags$
            - &health github.com/pulumi-minikube/pulumi-minikube/provider/internal/health$
            - &image github.com/pulumi-minikube/pulumi-minikube/provider/internal/image$
            - &ingress github.com/pulumi-minikube/pulumi-minikube/provider/internal/ingress$
            - &kubecontext github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubecontext$
            - &machinespec github.com/pulumi-minikube/pulumi-minikube/provider/internal/machinespec$
            - &mounts github.com/pulumi-minikube/pulumi-minikube/provider/internal/mounts$
            - &nodeconfig github.com/pulumi-minikube/pulumi-minikube/provider/internal/nodeconfig$
            - &nodes github.com/pulumi-minikube/pulumi-minikube/provider/internal/nodes$
            - &snapshot github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot$
            - &claims github.com/pulumi-minikube/pulumi-minikube/provider/internal/claims$
            - &forward github.com/pulumi-minikube/pulumi-minikube/provider/internal/forward$
            - &reconcile github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcile$
            - &boot github.com/pulumi-minikube/pulumi-minikube/provider/internal/boot$
            - &hostpaths github.com/pulumi-minikube/pulumi-minikube/provider/internal/hostpaths$
            - &retired github.com/pulumi-minikube/pulumi-minikube/provider/internal/retired$
            - &ipam github.com/pulumi-minikube/pulumi-minikube/provider/internal/ipam$
            - &operation github.com/pulumi-minikube/pulumi-minikube/provider/internal/operation$
            - &registry github.com/pulumi-minikube/pulumi-minikube/provider/internal/registry$
            - &spec github.com/pulumi-minikube/pulumi-minikube/provider/internal/spec$
            - &faststart github.com/pulumi-minikube/pulumi-minikube/provider/internal/faststart$
            - &observe github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe$
            - &machines github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines$
            - &job github.com/pulumi-minikube/pulumi-minikube/provider/internal/job$
            - &kube github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube$
            - &kubeconfig github.com/pulumi-minikube/pulumi-minikube/provider/internal/kubeconfig$
            - &container github.com/pulumi-minikube/pulumi-minikube/provider/internal/container$
            - &download github.com/pulumi-minikube/pulumi-minikube/provider/internal/download$
            - &home github.com/pulumi-minikube/pulumi-minikube/provider/internal/home$
            - &oplog github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog$
            - &describe github.com/pulumi-minikube/pulumi-minikube/provider/internal/describe$
            - &linked github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked$
            - &rules github.com/pulumi-minikube/pulumi-minikube/provider/internal/rules$
            - &options github.com/pulumi-minikube/pulumi-minikube/provider/internal/options$
            - &set github.com/pulumi-minikube/pulumi-minikube/provider/internal/set$
            - &step github.com/pulumi-minikube/pulumi-minikube/provider/internal/step$
            - &userfile github.com/pulumi-minikube/pulumi-minikube/provider/internal/userfile$
        resources:
          files: ["**/provider/resources/**"]
          list-mode: lax
          deny: *ours
          allow: [*clusters, *instance, *protocol, *cluster, *replace, *restore, *addons, *balancer, *certificates, *flags, *health, *image, *ingress, *kubecontext, *machinespec, *mounts, *nodeconfig, *nodes, *snapshot, *claims, *forward, *reconcile, *boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        clusters:
          files: ["**/provider/clusters/**"]
          list-mode: lax
          deny: *ours
          allow: [*instance, *protocol, *cluster, *replace, *restore, *addons, *balancer, *certificates, *flags, *health, *image, *ingress, *kubecontext, *machinespec, *mounts, *nodeconfig, *nodes, *snapshot, *claims, *forward, *reconcile, *boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        instance:
          files: ["**/provider/instance/**"]
          list-mode: lax
          deny: *ours
          allow: [*protocol, *cluster, *replace, *restore, *addons, *balancer, *certificates, *flags, *health, *image, *ingress, *kubecontext, *machinespec, *mounts, *nodeconfig, *nodes, *snapshot, *claims, *forward, *reconcile, *boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        protocol:
          files: ["**/provider/protocol/**"]
          list-mode: lax
          deny: *ours
          allow: [*cluster, *replace, *restore, *addons, *balancer, *certificates, *flags, *health, *image, *ingress, *kubecontext, *machinespec, *mounts, *nodeconfig, *nodes, *snapshot, *claims, *forward, *reconcile, *boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        cluster:
          files: ["**/provider/internal/cluster/**"]
          list-mode: lax
          deny: *ours
          allow: [*replace, *restore, *addons, *balancer, *certificates, *flags, *health, *image, *ingress, *kubecontext, *machinespec, *mounts, *nodeconfig, *nodes, *snapshot, *claims, *forward, *reconcile, *boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        replace-restore:
          files: ["**/provider/internal/{replace,restore}/**"]
          list-mode: lax
          deny: *ours
          allow: [*addons, *balancer, *certificates, *flags, *health, *image, *ingress, *kubecontext, *machinespec, *mounts, *nodeconfig, *nodes, *snapshot, *claims, *forward, *reconcile, *boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        reconcilers:
          files: ["**/provider/internal/{addons,balancer,certificates,flags,health,image,ingress,kubecontext,machinespec,mounts,nodeconfig,nodes,snapshot}/**"]
          list-mode: lax
          deny: *ours
          allow: [*claims, *forward, *reconcile, *boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        claims-forward-reconcile:
          files: ["**/provider/internal/{claims,forward,reconcile}/**"]
          list-mode: lax
          deny: *ours
          allow: [*boot, *hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        boot:
          files: ["**/provider/internal/boot/**"]
          list-mode: lax
          deny: *ours
          allow: [*hostpaths, *retired, *ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        hostpaths-retired:
          files: ["**/provider/internal/{hostpaths,retired}/**"]
          list-mode: lax
          deny: *ours
          allow: [*ipam, *operation, *registry, *spec, *faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        ipam-operation-registry-spec:
          files: ["**/provider/internal/{ipam,operation,registry,spec}/**"]
          list-mode: lax
          deny: *ours
          allow: [*faststart, *observe, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        faststart-observe:
          files: ["**/provider/internal/{faststart,observe}/**"]
          list-mode: lax
          deny: *ours
          allow: [*machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        machines:
          files: ["**/provider/internal/machines/**"]
          list-mode: lax
          deny: *ours
          allow: [*job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        job-kube:
          files: ["**/provider/internal/{job,kube}/**"]
          list-mode: lax
          deny: *ours
          allow: [*kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        kubeconfig:
          files: ["**/provider/internal/kubeconfig/**"]
          list-mode: lax
          deny: *ours
          allow: [*container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        container-download-home-oplog:
          files: ["**/provider/internal/{container,download,home,oplog}/**"]
          list-mode: lax
          deny: *ours
          allow: [*describe, *linked, *rules, *options, *set, *step, *userfile]
        describe-linked-rules:
          files: ["**/provider/internal/{describe,linked,rules}/**"]
          list-mode: lax
          deny: *ours
          allow: [*options, *set, *step, *userfile, github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked/]
        options:
          files: ["**/provider/internal/options/**"]
          list-mode: lax
          deny: *ours
          allow: [*set, *step, *userfile]
        set-step-userfile:
          files: ["**/provider/internal/{set,step,userfile}/**"]
          list-mode: lax
          deny: *ours
        # These two stand beside the layers.
        worker:
          files: ["**/provider/internal/worker/**"]
          list-mode: lax
          deny: *ours
          allow: [*faststart, *machines, *job, *kube, *kubeconfig, *container, *download, *home, *oplog, *describe, *linked, *rules, *options, *set, *step, *userfile]
        gen:
          files: ["**/provider/internal/gen/**"]
          list-mode: lax
          deny: *ours
          allow: [*provider, *describe, *linked, *rules, *options, *set, *step, *userfile]
        a-new-package:
          files:
            - "**/provider/**"
            - "!**/provider/*.go"
            - "!**/provider/{cmd,lifecycle,resources,clusters,instance,protocol}/**"
            - "!**/provider/internal/{addons,balancer,boot,certificates,claims,cluster,container,describe,download,faststart,flags,forward,gen,health,home,hostpaths,image,ingress,ipam,job,kube,kubeconfig,kubecontext,linked,machines,machinespec,mounts,nodeconfig,nodes,observe,operation,oplog,options,reconcile,registry,replace,restore,retired,rules,set,snapshot,spec,step,userfile,worker}/**"
          list-mode: lax
          deny:
            - pkg: github.com/pulumi-minikube/pulumi-minikube/provider
              desc: give this package a layer in .golangci.yml first

        pulumi:
          files: ["**/provider/internal/**", "!**/provider/internal/gen/**"]
          deny:
            - pkg: github.com/pulumi/
              desc: only the packages outside internal, and the generators, know Pulumi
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
