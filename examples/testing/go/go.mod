module minikube-testing

go 1.27.0
