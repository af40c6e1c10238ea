module minikube-testing

go 1.25
