package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
)

// placeholderManager is a field manager that owns only an object's name. It keeps the list of field managers from
// being empty, in which case Kubernetes would invent a manager of every field at the next apply.
const placeholderManager = "restored"

// isPulumiManager reports whether a field manager is this plugin, or the Kubernetes provider, which uses a different
// manager name for each resource.
func isPulumiManager(entry metav1.ManagedFieldsEntry) bool {
	return strings.HasPrefix(entry.Manager, "pulumi-")
}

// ReleaseOwnership removes Pulumi's field managers from a restored cluster's objects, so that the next program to
// declare those objects meets no conflict. It goes on after a failure, and can be repeated.
func (c *Client) ReleaseOwnership(ctx context.Context) error {
	// An API group that does not answer is served by a pod, and stores no objects in this cluster's etcd.
	served, err := discovery.ServerPreferredResourcesWithContext(ctx, c.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	patchable := discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "patch"}}, served)
	resources, err := discovery.GroupVersionResources(patchable)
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

// disownAll calls disown for each object of one resource type that Pulumi manages.
func (c *Client) disownAll(ctx context.Context, resource schema.GroupVersionResource) error {
	all, err := c.Metadata.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("%s: %w", resource.GroupResource(), err)
	}

	var failures []error
	for _, object := range all.Items {
		if !slices.ContainsFunc(object.ManagedFields, isPulumiManager) {
			continue
		}
		if err := UnlessNotFound(c.disown(ctx, resource, object.ObjectMeta)); err != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", resource.GroupResource(), object.Name, err))
		}
	}
	return errors.Join(failures...)
}

// disown replaces an object's Pulumi field managers with the placeholder. If the object is Helm's record of a release,
// disown deletes it.
func (c *Client) disown(ctx context.Context, resource schema.GroupVersionResource, object metav1.ObjectMeta) error {
	objects := c.Metadata.Resource(resource).Namespace(object.Namespace)

	isHelmRelease := resource.GroupResource().String() == "secrets" && object.Labels["owner"] == "helm"
	if isHelmRelease {
		// Helm refuses to install a release that it has a record of. Without the record, it adopts the objects.
		return objects.Delete(ctx, object.Name, metav1.DeleteOptions{})
	}

	managers := slices.DeleteFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return isPulumiManager(entry) || entry.Manager == placeholderManager
	})
	managers = append(managers, metav1.ManagedFieldsEntry{
		Manager:    placeholderManager,
		Operation:  metav1.ManagedFieldsOperationUpdate,
		APIVersion: resource.GroupVersion().String(),
		FieldsType: "FieldsV1",
		FieldsV1:   metav1.NewFieldsV1(`{"f:metadata":{"f:name":{}}}`),
	})
	patch := mergePatch("metadata", map[string]any{"managedFields": managers})
	_, err := objects.Patch(ctx, object.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
