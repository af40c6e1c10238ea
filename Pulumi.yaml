name: minikube-demo
runtime: yaml
config:
  image: {type: string, default: "nginx:1.29"}
resources:
  dev:
    type: minikube:Cluster
    properties: {loadBalancer: true}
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
              - {name: web, image: "${image}"}
  service:
    type: kubernetes:core/v1:Service
    options: {provider: "${k8s}", deletedWith: "${dev}"}
    properties:
      metadata: {name: web}
      spec:
        type: LoadBalancer
        selector: ${web.spec.selector.matchLabels}
        ports: [{port: 80}]
  forward:
    type: minikube:Forward
    properties:
      clusterId: ${dev.clusterId}
      service: ${service.metadata.name}
      port: 80
outputs:
  url: ${forward.url}
  clusterName: ${dev.clusterName}
  kubeconfig: ${dev.kubeconfig}
