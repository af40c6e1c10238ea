// Package forward implements the Forward resource. It makes a Service's port answer on the host's loopback, through a
// relay: a container on the cluster's network that passes each connection on.
package forward

import (
	"errors"
	"fmt"

	"k8s.io/minikube/pkg/minikube/driver"
)

// These labels are on a forward's relay and on its stand-in Service.
const (
	tokenLabel = "minikube.pulumi.com/forward"
	ownerLabel = "minikube.pulumi.com/forward-owner"
)

// Forward is the desired state of one Forward resource, or of one port of an IngressController.
type Forward struct {
	// Token is the resource's ID. A replacement of the resource has another.
	Token string
	// Owner is a digest of the resource's URN. A replacement of the resource has the same.
	Owner              string
	Namespace, Service string
	// Port is the Service's port, by number or by name.
	Port string
	// HostPort is 0 until one is chosen.
	HostPort int
	// ListenAddress is "" for a forward that listens on the loopback alone.
	ListenAddress string
	// Input is the name that errors give to the input for HostPort. The default is "hostPort".
	Input string
	// DualStack makes the forward listen on IPv6's loopback too, where the host and its engine support that.
	DualStack bool
}

func (f Forward) labels() map[string]string {
	return map[string]string{tokenLabel: f.Token, ownerLabel: f.Owner}
}

// CheckOn refuses a cluster that can't have a forward. driverName is "" while the driver is not known yet.
func CheckOn(driverName string, hasKubernetes bool) error {
	if !hasKubernetes {
		return errors.New("the cluster has no Kubernetes, and so no Service; remove its noKubernetes")
	}
	if driverName == "" {
		return nil
	}
	if !driver.IsKIC(driverName) {
		return fmt.Errorf("listening on this machine needs the docker or podman driver, and the cluster has %s. "+
			"Use a LoadBalancer Service's address, or a NodePort at the cluster's ip", driverName)
	}
	return nil
}
