name: minikube-go
description: A minikube cluster with a web Deployment and its URL
runtime: go
packages:
  minikube: minikube@0.3.0
template:
  displayName: minikube in Go
