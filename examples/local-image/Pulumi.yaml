name: minikube-local-image
description: A Deployment of an image that was built on this machine
runtime: yaml
resources:
  dev:
    type: minikube:Cluster
  app:
    type: minikube:Image
    properties:
      clusterId: ${dev.clusterId}
      name: greeter:dev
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
              - {name: web, image: "${app.ref}"}
outputs:
  clusterName: ${dev.clusterName}
  ref: ${app.ref}
