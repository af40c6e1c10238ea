name: minikube-app
description: A web Deployment on the cluster of another stack
runtime: yaml
config:
  clusterStack: {type: string}
  image: {type: string, default: "nginx:1.29"}
resources:
  cluster:
    type: pulumi:pulumi:StackReference
    properties:
      name: ${clusterStack}
  k8s:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${cluster.outputs["kubeconfig"]}
      clusterIdentifier: ${cluster.outputs["clusterId"]}
      skipUpdateUnreachable: true
  web:
    type: kubernetes:apps/v1:Deployment
    # No deletedWith: the cluster outlives this stack.
    options: {provider: "${k8s}"}
    properties:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - {name: web, image: "${image}"}
