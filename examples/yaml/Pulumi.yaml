name: minikube-yaml
description: A minikube cluster with a web Deployment and its URL
runtime: yaml
template:
  displayName: minikube in YAML
config:
  image: {type: string, default: "nginx:1.29"}
resources:
  dev:
    type: minikube:Cluster
    properties: {cpus: 2}
  k8s:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${dev.kubeconfig}
      clusterIdentifier: ${dev.clusterId}
      skipUpdateUnreachable: true
  web:
    type: kubernetes:apps/v1:Deployment
    options: {provider: "${k8s}", deletedWith: "${dev}"}
    properties:
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: web
                image: ${image}
                resources:
                  requests: {cpu: 50m, memory: 32Mi}
                  limits: {cpu: 250m, memory: 128Mi}
  service:
    type: kubernetes:core/v1:Service
    options: {provider: "${k8s}", deletedWith: "${dev}"}
    properties:
      # The Kubernetes provider would let the Service settle for ten seconds. The Forward waits until it answers.
      metadata: {name: web, annotations: {pulumi.com/skipAwait: "true"}}
      spec:
        selector: ${web.spec.selector.matchLabels}
        ports: [{port: 80}]
  forward:
    type: minikube:Forward
    properties:
      clusterId: ${dev.clusterId}
      service: ${service.id}
      port: 80
outputs:
  url: ${forward.url}
  clusterName: ${dev.clusterName}
  kubeconfig: ${dev.kubeconfig}
