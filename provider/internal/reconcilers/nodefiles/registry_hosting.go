package nodefiles

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// KEP-1755 defines a ConfigMap from which tools learn of a cluster's local registry.
const (
	hostingConfigMap = "local-registry-hosting"
	hostingKey       = "localRegistryHosting.v1"
)

// This label tells our ConfigMap from one that someone else has made.
const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedByValue = "pulumi-minikube"
)

// publishRegistry names the first registry that takes pushes in that ConfigMap, or removes the ConfigMap if there is
// no such registry. It leaves alone a ConfigMap that someone else has made.
func publishRegistry(ctx context.Context, api *kube.Client, nodeConfig *home.NodeConfig) error {
	configMaps := api.CoreV1().ConfigMaps(metav1.NamespacePublic)
	wanted := hostingFor(nodeConfig)

	found, err := configMaps.Get(ctx, hostingConfigMap, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if wanted == nil {
			return nil
		}
		_, err := configMaps.Create(ctx, wanted, metav1.CreateOptions{})
		return err
	}
	if err != nil {
		return err
	}

	if found.Labels[managedByLabel] != managedByValue {
		return nil
	}
	if wanted == nil {
		return configMaps.Delete(ctx, hostingConfigMap, metav1.DeleteOptions{})
	}
	_, err = configMaps.Update(ctx, wanted, metav1.UpdateOptions{})
	return err
}

// hostingFor returns the ConfigMap for the first registry that is not a mirror, or nil.
func hostingFor(nodeConfig *home.NodeConfig) *corev1.ConfigMap {
	for _, access := range nodeConfig.Registries {
		if access.Remote != "" {
			continue
		}
		hosting := fmt.Sprintf("host: %q\nhostFromClusterNetwork: %q\n", access.HostName(), access.Endpoint())
		return &corev1.ConfigMap{
			Name:   hostingConfigMap,
			Labels: map[string]string{managedByLabel: managedByValue},
			Data:   map[string]string{hostingKey: hosting},
		}
	}
	return nil
}
