config:
  # For the clusters that name no version of their own.
  minikube:kubernetesVersion: 1.33.4
  minikube-fleet:clusters:
    edge:
      memory: 2g
      waitTimeout: 10
      driver: docker
    next:
      memory: 2g
      kubernetesVersion: 1.34.3
    staging:
      memory: 2g
      nodes: 3
