name: minikube-ci
description: A cluster that is restored from a snapshot, or else built and saved
runtime: nodejs
