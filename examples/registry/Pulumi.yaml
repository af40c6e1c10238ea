name: minikube-registry
description: An image that is pushed to a local registry, deployed, and opened at a URL
runtime: yaml
config:
  tag: {type: string, default: v1}
resources:
  images:
    type: minikube:Registry
    properties: {port: 5001}
  dev:
    type: minikube:Cluster
    properties:
      registries: ["${images.name}"]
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
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - {name: web, image: "${images.address}/greeter:${tag}"}
  service:
    type: kubernetes:core/v1:Service
    options: {provider: "${k8s}", deletedWith: "${dev}"}
    properties:
      metadata: {name: web}
      spec:
        selector: {app: web}
        ports: [{port: 80}]
  forward:
    type: minikube:Forward
    options: {dependsOn: ["${service}"]}
    properties:
      clusterId: ${dev.clusterId}
      service: web
      port: 80
outputs:
  registry: ${images.address}
  clusterName: ${dev.clusterName}
  url: ${forward.url}
