name: minikube-python
description: A minikube cluster with a web Deployment and its URL
runtime:
  name: python
  options: {virtualenv: venv}
template:
  displayName: minikube in Python
