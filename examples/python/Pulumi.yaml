name: minikube-python
description: A minikube cluster with a web Deployment and its URL
runtime:
  name: python
  options: {virtualenv: venv}
packages:
  minikube: minikube@0.3.0
template:
  displayName: minikube in Python
