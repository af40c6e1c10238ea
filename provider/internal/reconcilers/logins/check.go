package logins

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

// oldestRelease is the first Kubernetes release that has version 1 of the credential providers' API. An older kubelet
// would not start with our settings.
const oldestRelease = "v1.26.0"

// checkCluster fails if a cluster of that spec can't take logins. Its error continues a sentence that begins with the
// input's name.
func checkCluster(s *spec.Cluster, c *observe.Cluster) error {
	library := c.Site.Library
	if library.Known(&s.Parsed, options.NoKubernetes).Bool() {
		return errors.New("is for Kubernetes' pulls, and the cluster has noKubernetes; remove one of them")
	}

	driverName := library.Known(&s.Parsed, options.Driver).String()
	if driverName == "" {
		driverName = c.Driver
	}
	if driver.IsSSH(driverName) || driver.IsNone(driverName) {
		return fmt.Errorf("can't be used with the %s driver, whose machine outlives the cluster; "+
			"give the pods imagePullSecrets", driverName)
	}

	release := c.Version
	if version := library.Known(&s.Parsed, options.KubernetesVersion); version != nil {
		release = library.Release(version.String())
	}
	if release != "" && library.Older(release, oldestRelease) {
		return fmt.Errorf("needs Kubernetes %s or later; raise kubernetesVersion", oldestRelease)
	}

	// A node gives Docker Hub's login to any mirror that asks for one.
	isPlainHTTP := func(mirror string) bool { return strings.HasPrefix(strings.ToLower(mirror), "http://") }
	hasPlainMirror := slices.ContainsFunc(library.Known(&s.Parsed, options.RegistryMirror), isPlainHTTP)
	if hasPlainMirror && slices.Contains(s.Values[options.RegistryLogins], options.DockerHubHost) {
		return errors.New("would send Docker Hub's login to a registryMirror over plain HTTP; " +
			"use an https:// mirror, or remove docker.io")
	}

	for _, entry := range s.Values[options.ExtraConfig] {
		if strings.HasPrefix(entry, "kubelet.image-credential-provider-") {
			return errors.New("sets the kubelet's image-credential-provider flags, and so does extraConfig; " +
				"remove one of them")
		}
	}
	return nil
}
