name: minikube-go
description: A minikube cluster with a web Deployment and its URL
runtime: go
template:
  displayName: minikube in Go
