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
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{.Name}} }
rules:
  - {apiGroups: [""], resources: [configmaps, namespaces, nodes, pods, secrets, services], verbs: [get, list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [get, list, watch]}
  - {apiGroups: [networking.k8s.io, gateway.networking.k8s.io], resources: ["*/status"], verbs: [update]}
  - {apiGroups: [gateway.networking.k8s.io], resources: ["*"], verbs: [get, list, watch]}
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
    http: {routers: {probe: {rule: "Host(`{{.Probe}}`)", service: ping@internal, priority: 1000000}}}
---
# Pods use the host's port numbers, so that one URL serves both.
apiVersion: v1
kind: Service
metadata: {name: {{.Name}}, namespace: kube-system}
spec:
  selector: {minikube.pulumi.com/ingress: {{.Name}} }
  ports:
    - {name: http, protocol: TCP, port: {{.HTTPPort}}, targetPort: 8000}
    - {name: https, protocol: TCP, port: {{.HTTPSPort}}, targetPort: 8443}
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
      annotations: {minikube.pulumi.com/certificate: {{json (digest .Leaf.Certificate)}} }
    spec:
      serviceAccountName: {{.Name}}
      terminationGracePeriodSeconds: 3
      enableServiceLinks: false
      securityContext: {runAsUser: 65534, runAsGroup: 65534, runAsNonRoot: true}
      volumes:
        - {name: config, configMap: {name: {{.Name}} }}
        - {name: tls, secret: {secretName: {{.Name}} }}
        - {name: node, hostPath: {path: /var/lib/minikube/binaries}}
      containers:
        - name: traefik
          image: {{json .Image}}
          imagePullPolicy: IfNotPresent
          args:
            - --global.checkNewVersion=false
            - --ping=true
            - --entryPoints.traefik.address=:8080
            - --entryPoints.web.address=:8000
            - --entryPoints.websecure.address=:8443
            - --entryPoints.websecure.http.tls=true
            # An upload would otherwise be cut after a minute.
            - --entryPoints.web.transport.respondingTimeouts.readTimeout=0
            - --entryPoints.websecure.transport.respondingTimeouts.readTimeout=0
            - --providers.providersThrottleDuration=100ms
            - --providers.file.filename=/config/routes.yaml
            - --providers.kubernetesIngress.allowEmptyServices=true
            - --providers.kubernetesIngress.allowExternalNameServices=true
            - --providers.kubernetesIngress.strictPrefixMatching=true
            - --providers.kubernetesIngress.ingressClass={{if .BesideTraefik}}{{.Class}}{{end}}
            # Every controller of a cluster writes each status, so all must write the same.
            - --providers.kubernetesIngress.ingressEndpoint.ip=127.0.0.1
            - --providers.kubernetesGateway.statusAddress.ip=127.0.0.1
            - --providers.kubernetesGateway.labelSelector=minikube.pulumi.com/ingress={{.Name}}
          readinessProbe: {httpGet: {path: /ping, port: 8080}, periodSeconds: 1}
          securityContext: &confined {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: config, mountPath: /config}, {name: tls, mountPath: /tls}]
        - name: gateway
          image: {{json .Image}}
          imagePullPolicy: IfNotPresent
          command: [/bin/sh, -c, {{json .Script}}, sh, {{.Manager}}]
          env: [{name: HOME, value: /tmp}]
          securityContext: *confined
          volumeMounts: [{name: config, mountPath: /config}, {name: node, mountPath: /node, readOnly: true}]
