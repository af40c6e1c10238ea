package ingress

import (
	"context"
	"fmt"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// fieldManager must not start with "pulumi-". A restore releases the fields of all such managers, and a later apply
// could then no longer remove a field.
const fieldManager = "minikube-ingress"

// objectClient applies, reads and deletes objects of any kind. It asks the API server once about each API version that
// it meets, and never about the cluster's other APIs. Make a new one for each operation, since CRDs come and go.
type objectClient struct {
	api     *kube.Client
	mappers map[schema.GroupVersion]meta.RESTMapper
}

func newObjectClient(api *kube.Client) objectClient {
	return objectClient{api: api, mappers: map[schema.GroupVersion]meta.RESTMapper{}}
}

// apply does a server-side apply, and returns the object as the server then has it. It returns nil if the cluster does
// not serve the object's kind, which is so for the Gateway API until the user installs its CRDs.
func (c objectClient) apply(
	ctx context.Context, object *unstructured.Unstructured, dryRun ...string,
) (*unstructured.Unstructured, error) {
	resource, err := c.resourceFor(ctx, object)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	options := metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dryRun}
	applied, err := resource.Apply(ctx, object.GetName(), object, options)
	if apierrors.IsNotFound(err) {
		return nil, nil // The CRD was deleted after the API server had listed it.
	}
	if err != nil {
		return nil, fmt.Errorf("applying the %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return applied, nil
}

// get returns the object of the same kind and name that the cluster has.
func (c objectClient) get(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resource, err := c.resourceFor(ctx, object)
	if err != nil {
		return nil, err
	}
	return resource.Get(ctx, object.GetName(), metav1.GetOptions{})
}

// delete removes the object, if the cluster has it.
func (c objectClient) delete(ctx context.Context, object *unstructured.Unstructured) error {
	resource, err := c.resourceFor(ctx, object)
	if meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return kube.UnlessNotFound(resource.Delete(ctx, object.GetName(), metav1.DeleteOptions{}))
}

// resourceFor returns the client for the object's kind and namespace. If the cluster does not serve that kind, the
// error satisfies meta.IsNoMatchError.
func (c objectClient) resourceFor(
	ctx context.Context, object *unstructured.Unstructured,
) (dynamic.ResourceInterface, error) {
	kind := object.GroupVersionKind()
	mapper, err := c.mapperFor(ctx, kind.GroupVersion())
	if err != nil {
		return nil, err
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	return c.api.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
}

// mapperFor returns a REST mapper for the kinds of one API version.
func (c objectClient) mapperFor(ctx context.Context, version schema.GroupVersion) (meta.RESTMapper, error) {
	if mapper, known := c.mappers[version]; known {
		return mapper, nil
	}
	resources, err := c.discover(ctx, version)
	if err != nil {
		return nil, err
	}

	group := &restmapper.APIGroupResources{
		Group: metav1.APIGroup{
			Name:     version.Group,
			Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: version.String(), Version: version.Version}},
		},
		VersionedResources: map[string][]metav1.APIResource{version.Version: resources},
	}
	mapper := restmapper.NewDiscoveryRESTMapper([]*restmapper.APIGroupResources{group})
	c.mappers[version] = mapper
	return mapper, nil
}

// discover lists the resources of one API version, which are none if the cluster does not serve it.
// It sends the request itself, because the discovery client's own method can't be cancelled.
func (c objectClient) discover(ctx context.Context, version schema.GroupVersion) ([]metav1.APIResource, error) {
	root := "/apis"
	if version.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	err := c.api.Discovery().RESTClient().Get().AbsPath(path.Join(root, version.String())).Do(ctx).Into(&list)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing the resources of the API %s: %w", version, err)
	}
	return list.APIResources, nil
}
