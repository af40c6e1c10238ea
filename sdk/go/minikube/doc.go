// Local Kubernetes clusters with minikube, with no minikube program to install.
package minikube
