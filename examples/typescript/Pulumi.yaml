name: minikube-typescript
description: A minikube cluster with a web Deployment
runtime: nodejs
