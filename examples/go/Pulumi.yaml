name: minikube-go
description: A minikube cluster with a web Deployment
runtime: go
