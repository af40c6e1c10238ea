// Package hostservice implements the HostService resource. It routes a Service's port to a process on the host's
// loopback. A diversion sends the Service's traffic to a relay on the cluster's network, which passes it on.
package hostservice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// HostService is the desired state of one resource.
type HostService struct {
	// Token is the resource's ID. A replacement of the resource has another.
	Token string
	// Owner is a digest of the resource's URN. A replacement of the resource has the same.
	Owner              string
	Namespace, Service string
	// Port is the Service's port, and HostPort is that of the process.
	Port, HostPort int
}

func (s HostService) serviceName() string { return s.Namespace + "/" + s.Service }

// CheckOn refuses a cluster that can't reach the host's loopback. driverName is "" while the driver is not known yet.
func CheckOn(driverName string, hasKubernetes bool) error {
	if !hasKubernetes {
		return errors.New("the cluster has no Kubernetes, and so no Service; remove its noKubernetes")
	}
	if driverName == "" {
		return nil
	}
	if !driver.IsKIC(driverName) {
		return fmt.Errorf("reaching this machine's loopback needs the docker or podman driver, and the cluster has %s",
			driverName)
	}
	if oci.IsExternalDaemonHost(driverName) {
		return fmt.Errorf(
			"it needs %s to run on this machine, since a remote engine can't reach this machine's loopback",
			driverName,
		)
	}
	return nil
}

// ErrRootless is the refusal of a rootless engine on Linux.
var ErrRootless = errors.New("a rootless engine keeps its containers from this machine's loopback; " +
	"use an engine that runs as root, or one in a virtual machine")

// HostName returns the name under which an engine in a virtual machine offers the host's loopback. It returns "" for an
// engine that runs on the host itself, and where the host is one of the engine's own containers.
func HostName(ctx context.Context, engine container.Client) (string, error) {
	if engine.Program == oci.Podman {
		if runtime.GOOS == "linux" {
			return "", nil // The Cluster refuses rootless Podman.
		}
		return "host.containers.internal", nil
	}

	caller, err := engine.Caller(ctx)
	if err != nil || caller.HasOwnNetwork() {
		return "", err
	}
	host, err := engine.DockerHost(ctx)
	if err != nil {
		return "", err
	}
	return dockerHostName(runtime.GOOS, host)
}

func dockerHostName(system string, host container.DockerHost) (string, error) {
	// On Linux, which includes WSL, the engine is in a virtual machine only with these products.
	isDesktop := strings.Contains(host.OperatingSystem, "Docker Desktop") ||
		strings.Contains(host.OperatingSystem, "Rancher Desktop")
	isLima := strings.HasPrefix(host.Name, "lima-") || strings.HasPrefix(host.Name, "colima")
	ownName, _ := os.Hostname() // Pulumi may itself run in that virtual machine.
	isOutsideLima := isLima && host.Name != ownName
	engineIsInVM := system != "linux" || isDesktop || isOutsideLima

	switch {
	case engineIsInVM:
		return "host.docker.internal", nil
	case host.Rootless:
		return "", ErrRootless
	}
	return "", nil
}
