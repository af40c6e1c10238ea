//go:build linux && amd64 && cgo && libvirt_dlopen

package linked

import _ "k8s.io/minikube/pkg/minikube/registry/drvs/kvm2"
