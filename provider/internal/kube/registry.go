package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const managedBy, thisProvider = "app.kubernetes.io/managed-by", "pulumi-minikube"

// AnnounceRegistry publishes the ConfigMap of KEP-1755, or for "" removes it. One that others made is left alone.
func (c *Client) AnnounceRegistry(ctx context.Context, host, fromCluster string) error {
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
		return unlessNotFound(err)
	case host == "":
		err = maps.Delete(ctx, wanted.Name, metav1.DeleteOptions{})
	default:
		_, err = maps.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	return err
}
