name: minikube-build-image
description: An image that is built, loaded and deployed by one up
runtime: yaml
resources:
  dev:
    type: minikube:Cluster
  build:
    type: command:local:Command
    properties:
      create: docker build --quiet --tag greeter:dev ../local-image
      triggers:
        - fn::fileArchive: ../local-image
  app:
    type: minikube:Image
    properties:
      clusterId: ${dev.clusterId}
      name: ${build.stdout} # the image's ID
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
