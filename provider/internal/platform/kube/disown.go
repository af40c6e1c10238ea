package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
)

// nobody keeps an object's list of field managers from being empty. At the next apply, Kubernetes
// would otherwise make up a manager of every field.
var nobody = metav1.ManagedFieldsEntry{
	Manager: "restored", Operation: metav1.ManagedFieldsOperationUpdate, FieldsType: "FieldsV1",
	FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:metadata":{"f:name":{}}}`)},
}

// ofPulumi covers the Kubernetes provider, which has another manager's name for each resource, and this plugin.
func ofPulumi(entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, "pulumi-")
}

// ReleaseOwnership frees a restored cluster's objects from the stack that made them, so that the program which
// declares them next meets no conflict. It goes on past a failure, and can be repeated.
func (c *Client) ReleaseOwnership(ctx context.Context) error {
	// A group that does not answer is served by a pod, and keeps no objects here.
	served, err := discovery.ServerPreferredResources(c.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "patch"}}, served))
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(8)
	for resource := range resources {
		if resource.Resource != "events" {
			group.Go(func() error { return c.disownAll(ctx, resource) })
		}
	}
	return group.Wait()
}

func (c *Client) disownAll(ctx context.Context, resource schema.GroupVersionResource) (failure error) {
	all, err := c.Metadata.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("%s: %w", resource.GroupResource(), err)
	}
	for _, object := range all.Items {
		if !slices.ContainsFunc(object.ManagedFields, ofPulumi) {
			continue
		}
		objects := c.Metadata.Resource(resource).Namespace(object.Namespace)
		if resource.GroupResource().String() == "secrets" && object.Labels["owner"] == "helm" {
			// Helm refuses to install a release of which it has a history. Without one, it adopts the objects.
			err = objects.Delete(ctx, object.Name, metav1.DeleteOptions{})
		} else {
			marker := nobody
			marker.APIVersion = resource.GroupVersion().String()
			others := slices.DeleteFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return ofPulumi(entry) || entry.Manager == nobody.Manager })
			_, err = objects.Patch(ctx, object.Name, types.MergePatchType, mergePatch("metadata", map[string]any{"managedFields": append(others, marker)}), metav1.PatchOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			failure = errors.Join(failure, fmt.Errorf("%s %s: %w", resource.GroupResource(), object.Name, err))
		}
	}
	return failure
}

// IsRefusal reports whether a policy or a validation has refused a change, which no wait would mend.
func IsRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}
