name: minikube-ci
description: A cluster that is restored from a snapshot, or else built and saved
runtime: nodejs
packages:
  minikube: minikube@0.3.0
