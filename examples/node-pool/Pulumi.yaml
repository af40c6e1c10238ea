name: minikube-node-pool
description: A tainted node pool, and a Deployment that lands on it
runtime: yaml
config:
  image: {type: string, default: "nginx:1.29"}
resources:
  dev:
    type: minikube:Cluster
  batch:
    type: minikube:NodePool
    options: {deletedWith: "${dev}"}
    properties:
      clusterId: ${dev.clusterId}
      name: batch
      nodeCount: 1
      memory: 1g
      labels: {workload: batch}
      taints:
        - {key: dedicated, value: batch, effect: NoSchedule}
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
            nodeSelector:
              minikube.pulumi.com/pool: ${batch.name}
            tolerations:
              - {key: dedicated, value: batch, effect: NoSchedule}
            containers:
              - {name: web, image: "${image}"}
outputs:
  clusterName: ${dev.clusterName}
  nodes: ${batch.nodeList}
