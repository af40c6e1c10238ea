name: minikube-python
description: A minikube cluster with a web Deployment
runtime:
  name: python
  options: {virtualenv: venv}
