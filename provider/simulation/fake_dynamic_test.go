package simulation

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	fakediscovery "k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/dynamic"
	fakedynamic "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	fakerest "k8s.io/client-go/rest/fake"
	k8stesting "k8s.io/client-go/testing"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// This file is the part of the API server that handles objects of any kind: discovery and server-side apply.

const gatewayAPIVersion = "gateway.networking.k8s.io/v1"

// discoverable has, by API version, the resources that discovery lists. Add a kind here before the provider applies it.
var discoverable = map[string][]metav1.APIResource{
	"v1": {
		{Kind: "ConfigMap", Name: "configmaps", Namespaced: true},
		{Kind: "Secret", Name: "secrets", Namespaced: true},
		{Kind: "Service", Name: "services", Namespaced: true},
		{Kind: "ServiceAccount", Name: "serviceaccounts", Namespaced: true},
	},
	"apps/v1":              {{Kind: "Deployment", Name: "deployments", Namespaced: true}},
	"networking.k8s.io/v1": {{Kind: "IngressClass", Name: "ingressclasses"}},
	"rbac.authorization.k8s.io/v1": {
		{Kind: "ClusterRole", Name: "clusterroles"},
		{Kind: "ClusterRoleBinding", Name: "clusterrolebindings"},
	},
	gatewayAPIVersion: {
		{Kind: "Gateway", Name: "gateways", Namespaced: true},
		{Kind: "GatewayClass", Name: "gatewayclasses"},
	},
}

// resourcesOf returns nil for an API version that the cluster does not serve.
func (p *fakeControlPlane) resourcesOf(version string) []metav1.APIResource {
	if version == gatewayAPIVersion && !p.hasGatewayAPI {
		return nil
	}
	return discoverable[version]
}

func (p *fakeControlPlane) serves(resource schema.GroupVersionResource) bool {
	isIt := func(listed metav1.APIResource) bool { return listed.Name == resource.Resource }
	return slices.ContainsFunc(p.resourcesOf(resource.GroupVersion().String()), isIt)
}

// fakeDiscovery adds raw requests to client-go's fake. Only those see discoverable.
type fakeDiscovery struct {
	*fakediscovery.FakeDiscovery
	raw rest.Interface
}

func (d fakeDiscovery) RESTClient() rest.Interface { return d.raw }

// discovery returns a discovery client. Its own methods list no resources and so no evictions, which makes a drain
// delete pods.
func (f *fake) discovery(access kubeconfig.Access) fakeDiscovery {
	onlyCore := []*metav1.APIResourceList{{GroupVersion: "v1"}}
	roundTrip := func(request *http.Request) (*http.Response, error) {
		if listPath.MatchString(request.URL.Path) {
			return f.listAsJSON(access, request.URL.Path)
		}
		return f.discover(access, request.URL.Path)
	}
	return fakeDiscovery{
		FakeDiscovery: &fakediscovery.FakeDiscovery{Fake: &k8stesting.Fake{Resources: onlyCore}},
		raw: &fakerest.RESTClient{
			NegotiatedSerializer: scheme.Codecs.WithoutConversion(),
			Client:               fakerest.CreateHTTPClient(roundTrip),
		},
	}
}

// discover answers a request for the resources of one API version, such as /api/v1 or /apis/apps/v1.
func (f *fake) discover(access kubeconfig.Access, path string) (*http.Response, error) {
	version := strings.TrimPrefix(path, "/apis/")
	if path == "/api/v1" {
		version = "v1"
	}
	var resources []metav1.APIResource
	err := f.ask("api discover "+version, func() error {
		plane, err := f.reach(access)
		if err != nil {
			return err
		}
		f.discoveries = append(f.discoveries, version)
		resources = plane.resourcesOf(version)
		return nil
	})
	if err != nil {
		return nil, err
	}

	if resources == nil {
		return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
	}
	return jsonResponse(metav1.APIResourceList{
		APIVersion: "v1", Kind: "APIResourceList",
		GroupVersion: version,
		APIResources: resources,
	}), nil
}

// listPath matches a request for the objects of one resource in all namespaces.
var listPath = regexp.MustCompile(`^/(api|apis/[^/]+)/[^/]+/[^/]+$`)

// rawLists has the kinds that the provider lists by their paths. The cluster serves no other.
var rawLists = map[string]schema.GroupVersionKind{
	"/api/v1/services":                          corev1.SchemeGroupVersion.WithKind("Service"),
	"/apis/networking.k8s.io/v1/ingresses":      networkingv1.SchemeGroupVersion.WithKind("Ingress"),
	"/apis/networking.k8s.io/v1/ingressclasses": networkingv1.SchemeGroupVersion.WithKind("IngressClass"),
}

func (f *fake) listAsJSON(access kubeconfig.Access, requested string) (*http.Response, error) {
	kind, isServed := rawLists[requested]
	if !isServed {
		return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	list, err := f.request(access, k8stesting.NewListAction(resource, kind, metav1.NamespaceAll, metav1.ListOptions{}))
	if err != nil {
		return nil, err
	}
	return jsonResponse(list), nil
}

func jsonResponse(content any) *http.Response {
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body:       io.NopCloser(strings.NewReader(encode(content))),
	}
}

// dynamicClient returns a client that makes the same calls as the typed one, and gives unstructured answers.
func (f *fake) dynamicClient(access kubeconfig.Access) dynamic.Interface {
	client := fakedynamic.NewSimpleDynamicClient(runtime.NewScheme())
	client.PrependReactor("*", "*", func(action k8stesting.Action) (bool, runtime.Object, error) {
		answer, err := f.request(access, action)
		if err != nil || answer == nil {
			return true, nil, err
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(answer)
		return true, &unstructured.Unstructured{Object: fields}, err
	})
	return client
}

// asApply returns the request if it is a server-side apply.
func asApply(action k8stesting.Action) (k8stesting.PatchActionImpl, bool) {
	patch, isPatch := action.(k8stesting.PatchActionImpl)
	return patch, isPatch && patch.PatchType == types.ApplyPatchType
}

func isDryRun(action k8stesting.Action) bool {
	apply, isApply := asApply(action)
	return (isApply && len(apply.PatchOptions.DryRun) > 0) || trialSlice(action) != nil
}

// apply is a server-side apply. It replaces the whole object, where Kubernetes would keep other managers' fields.
func (p *fakeControlPlane) apply(action k8stesting.PatchActionImpl) (runtime.Object, error) {
	resource, namespace := action.GetResource(), action.GetNamespace()
	if !p.serves(resource) {
		return nil, apierrors.NewNotFound(resource.GroupResource(), action.Name)
	}
	object, err := decodeObject(action.Patch)
	if err != nil {
		return nil, err
	}
	if class, ok := object.(*networkingv1.IngressClass); ok {
		found, err := p.etcd.Get(resource, namespace, class.Name)
		if err == nil && found.(*networkingv1.IngressClass).Spec.Controller != class.Spec.Controller {
			return nil, apierrors.NewBadRequest("spec.controller: field is immutable")
		}
	}
	// A Deployment is rolled out at once.
	if deployment, ok := object.(*appsv1.Deployment); ok {
		deployment.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
	}
	if isDryRun(action) {
		return object, nil
	}

	err = p.etcd.Update(resource, object, namespace)
	if apierrors.IsNotFound(err) {
		err = p.etcd.Create(resource, object, namespace)
	}
	return object, err
}

// decodeObject returns a typed object, as the typed client needs, or an unstructured one for a custom resource.
func decodeObject(data []byte) (runtime.Object, error) {
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
	if runtime.IsNotRegisteredError(err) {
		return runtime.Decode(unstructured.UnstructuredJSONScheme, data)
	}
	return object, err
}
