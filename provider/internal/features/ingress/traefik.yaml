# The ServiceAccount records which resource owns the other objects, so it is applied first and deleted last.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{.Name}}
  namespace: kube-system
  labels: {minikube.pulumi.com/ingress: {{.Name}} }
  annotations:
    minikube.pulumi.com/domain: {{json .Domain}}
    minikube.pulumi.com/id: {{json .Token}}
    minikube.pulumi.com/owner: {{json .Owner}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{.Class}}
  annotations: {ingressclass.kubernetes.io/is-default-class: "{{.Default}}"}
spec: {controller: {{.ClassController}} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{.Name}} }
rules:
  - {apiGroups: [""], resources: [configmaps, namespaces, nodes, pods, secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: ["*/status"], verbs: [update]}
  - {apiGroups: [gateway.networking.k8s.io, traefik.io], resources: ["*"], verbs: [get, list, watch]}
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, gatewayclasses]
    resourceNames: [{{.Name}}]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{.Name}} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{.Name}} }
subjects: [{kind: ServiceAccount, name: {{.Name}}, namespace: kube-system}]
---
apiVersion: v1
kind: Secret
metadata: {name: {{.Name}}, namespace: kube-system}
type: kubernetes.io/tls
data:
  domain.crt: {{base64 .Leaf.Certificate}}
  domain.key: {{base64 .Leaf.Key}}
  tls.crt: {{base64 .Listener.Certificate}}
  tls.key: {{base64 .Listener.Key}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{.Name}}, namespace: kube-system}
data:
  gateway.yaml: {{json .Gateway}}
  routes.yaml: |
    tls: {stores: {default: {defaultCertificate: {certFile: /tls/domain.crt, keyFile: /tls/domain.key}}}}
    http:
      routers:
        probe: {rule: "Host(`{{.Probe}}`)", service: ping@internal, priority: 1000000}
        report:
          rule: "Host(`{{.Probe}}`) && Path(`{{.RoutersPath}}`) && Header(`{{.ReportHeader}}`, `{{.ReportKey}}`)"
          service: api@internal
          priority: 1000001
      middlewares:
        redirects: {plugin: {redirects: {domain: {{json .Domain}}, httpPort: "{{.HTTPPort}}", httpsPort: "{{.HTTPSPort}}"} } }
  {{- range .Plugins}}
  {{.Key}}: {{json .Content}}
  {{- end}}
---
# Pods use the host's port numbers, so that one URL serves both.
apiVersion: v1
kind: Service
metadata: {name: {{.Name}}, namespace: kube-system}
spec:
  selector: {minikube.pulumi.com/ingress: {{.Name}} }
  ports:
    - {name: http, protocol: TCP, port: {{.HTTPPort}}, targetPort: {{.HTTPPort}} }
    - {name: https, protocol: TCP, port: {{.HTTPSPort}}, targetPort: {{.HTTPSPort}} }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{.Name}}, namespace: kube-system}
spec:
  replicas: 1
  selector: {matchLabels: {minikube.pulumi.com/ingress: {{.Name}} }}
  template:
    metadata:
      labels: {minikube.pulumi.com/ingress: {{.Name}} }
      # Traefik reads these files only at its start.
      annotations:
        minikube.pulumi.com/certificate: {{json (digest .Leaf.Certificate)}}
        minikube.pulumi.com/plugins: {{json (digest (print .Plugins))}}
    spec:
      serviceAccountName: {{.Name}}
      terminationGracePeriodSeconds: 3
      enableServiceLinks: false
      securityContext:
        runAsUser: 65534
        runAsGroup: 65534
        runAsNonRoot: true
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
      volumes:
        - {name: config, configMap: {name: {{.Name}} }}
        - name: plugins
          configMap:
            name: {{.Name}}
            items:
              {{- range .Plugins}}
              - {key: {{.Key}}, path: {{.Path}} }
              {{- end}}
        - {name: tls, secret: {secretName: {{.Name}} }}
        - {name: node, hostPath: {path: /var/lib/minikube/binaries}}
      containers:
        - name: traefik
          image: {{json .Image}}
          imagePullPolicy: IfNotPresent
          args:
            - --global.checkNewVersion=false
            - --ping=true
            - --api.dashboard=false
            - --log.format=json
            - --experimental.abortOnPluginFailure=true
            - --experimental.localPlugins.dispatch.moduleName=dispatch
            - --experimental.localPlugins.redirects.moduleName=redirects
            - --entryPoints.traefik.address=:{{.PingPort}}
            # A Gateway's listener must have the port of its entry point, and routes name the host's port.
            - --entryPoints.web.address=:{{.HTTPPort}}
            - --entryPoints.websecure.address=:{{.HTTPSPort}}
            - --entryPoints.websecure.http.tls=true
            - --entryPoints.web.http.middlewares=redirects@file
            - --entryPoints.websecure.http.middlewares=redirects@file
            # An upload would otherwise be cut after a minute.
            - --entryPoints.web.transport.respondingTimeouts.readTimeout=0
            - --entryPoints.websecure.transport.respondingTimeouts.readTimeout=0
            - --providers.providersThrottleDuration=100ms
            - --providers.file.filename=/config/routes.yaml
            - --providers.plugin.dispatch.address={{.DispatchAddress}}
            - --providers.plugin.dispatch.httpsPort={{.HTTPSPort}}
            - --providers.kubernetesIngress.endpoint=http://{{.DispatchAddress}}
            - --providers.kubernetesIngress.allowEmptyServices=true
            - --providers.kubernetesIngress.allowExternalNameServices=true
            - --providers.kubernetesIngress.strictPrefixMatching=true
            - --providers.kubernetesIngressNGINX.endpoint=http://{{.DispatchAddress}}
            - --providers.kubernetesIngressNGINX.httpEntryPoint=web
            - --providers.kubernetesIngressNGINX.httpsEntryPoint=websecure
            # A project may rely on any of these settings of its own controller.
            - --providers.kubernetesIngressNGINX.allowSnippetAnnotations=true
            - --providers.kubernetesIngressNGINX.allowCrossNamespaceResources=true
            - --providers.kubernetesIngressNGINX.strictValidatePathType=false
            - --providers.kubernetesIngressNGINX.proxyBodySize=0
            - --providers.kubernetesCRD.endpoint=http://{{.DispatchAddress}}
            - --providers.kubernetesCRD.allowCrossNamespace=true
            - --providers.kubernetesCRD.allowEmptyServices=true
            - --providers.kubernetesCRD.allowExternalNameServices=true
            - --providers.kubernetesGateway.statusAddress.ip=127.0.0.1
            - --providers.kubernetesGateway.labelSelector=minikube.pulumi.com/ingress={{.Name}}
          readinessProbe: {httpGet: {path: /ping, port: {{.PingPort}} }, periodSeconds: 1}
          securityContext: &confined {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          workingDir: /
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: tls, mountPath: /tls}
            - {name: plugins, mountPath: /plugins-local/src}
        - name: gateway
          image: {{json .Image}}
          imagePullPolicy: IfNotPresent
          command: [/bin/sh, -c, {{json .Script}}, sh, {{.Manager}}]
          env: [{name: HOME, value: /tmp}]
          securityContext: *confined
          volumeMounts: [{name: config, mountPath: /config}, {name: node, mountPath: /node, readOnly: true}]
