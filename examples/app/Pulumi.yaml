name: minikube-app
description: An API with PostgreSQL, migrations and HTTPS, on minikube or on any other cluster
runtime: nodejs
packages:
  minikube: minikube@0.3.0
