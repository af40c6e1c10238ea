name: minikube-cluster
description: A minikube cluster for other stacks to deploy to
runtime: yaml
resources:
  shared:
    type: minikube:Cluster
outputs:
  clusterName: ${shared.clusterName}
  clusterId: ${shared.clusterId}
  kubeconfig: ${shared.kubeconfig}
