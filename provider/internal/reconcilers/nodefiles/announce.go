package nodefiles

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// announceFirst tells tools of the first registry that takes pushes.
func announceFirst(ctx context.Context, api *kube.Client, f *home.NodeConfig) error {
	if i := slices.IndexFunc(f.Registries, func(w home.RegistryAccess) bool { return w.Remote == "" }); i >= 0 {
		return announceRegistry(ctx, api, f.Registries[i].HostName(), f.Registries[i].Endpoint())
	}
	return announceRegistry(ctx, api, "", "")
}

const managedBy, thisProvider = "app.kubernetes.io/managed-by", "pulumi-minikube"

// announceRegistry publishes the ConfigMap of KEP-1755, or for "" removes it. One that others made is left alone.
func announceRegistry(ctx context.Context, c *kube.Client, host, fromCluster string) error {
	maps := c.CoreV1().ConfigMaps(metav1.NamespacePublic)
	wanted := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "local-registry-hosting", Labels: map[string]string{managedBy: thisProvider}},
		Data:       map[string]string{"localRegistryHosting.v1": fmt.Sprintf("host: %q\nhostFromClusterNetwork: %q\n", host, fromCluster)},
	}
	found, err := maps.Get(ctx, wanted.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && host != "":
		_, err = maps.Create(ctx, wanted, metav1.CreateOptions{})
	case err != nil || found.Labels[managedBy] != thisProvider:
		return kube.UnlessNotFound(err)
	case host == "":
		err = maps.Delete(ctx, wanted.Name, metav1.DeleteOptions{})
	default:
		_, err = maps.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	return err
}
