name: minikube-typescript
description: A minikube cluster with a web Deployment and its URL
runtime: nodejs
template:
  displayName: minikube in TypeScript
