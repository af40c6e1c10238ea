name: minikube-demo
runtime: yaml
config:
  image: {type: string, default: "nginx:1.29"}
resources:
  dev:
    type: minikube:Cluster
  edge:
    type: minikube:IngressController
    properties: {clusterId: "${dev.clusterId}", domain: demo.localhost}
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
      # The Kubernetes provider would let the Service settle for ten seconds. It has waited for the pods already.
      metadata: {name: web, annotations: {pulumi.com/skipAwait: "true"}}
      spec:
        selector: ${web.spec.selector.matchLabels}
        ports: [{port: 80}]
  ingress:
    type: kubernetes:networking.k8s.io/v1:Ingress
    options: {provider: "${k8s}", deletedWith: "${dev}"}
    properties:
      metadata: {name: web}
      spec:
        rules:
          - host: ${edge.domain}
            http:
              paths:
                - {path: /, pathType: Prefix, backend: {service: {name: "${service.metadata.name}", port: {number: 80}}}}
outputs:
  url: ${edge.url}
  caCertificate: ${edge.caCertificate}
  clusterName: ${dev.clusterName}
  kubeconfig: ${dev.kubeconfig}
