name: minikube-typescript
description: A minikube cluster with a web Deployment and its URL
runtime: nodejs
packages:
  minikube: minikube@0.3.0
template:
  displayName: minikube in TypeScript
