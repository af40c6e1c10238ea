name: minikube-fleet
description: Several minikube clusters from stack configuration
runtime: nodejs
