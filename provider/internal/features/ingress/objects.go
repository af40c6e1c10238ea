package ingress

import (
	"cmp"
	"context"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// fieldManager does not start as Pulumi's do. A restore would take its fields from it, and it could then remove none.
const fieldManager = "minikube-ingress"

var (
	//go:embed *.yaml
	manifests embed.FS
	//go:embed gateway.sh
	gatewayScript string

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"json": func(text string) (string, error) {
			quoted, err := json.Marshal(text)
			return string(quoted), err
		},
		"base64": func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"digest": home.Digest,
	}).ParseFS(manifests, "*.yaml"))
)

// installation is a controller as it is to be in one cluster.
type installation struct {
	Controller
	// Leaf is Traefik's default. Listener is for no real name, since the Gateway's certificate would compete with an Ingress's own.
	Leaf, Listener Pair
	// Default is set unless another IngressClass is the cluster's default, and BesideTraefik when another is Traefik's.
	Default, BesideTraefik bool
}

// objects returns them in the order in which they are made.
func (in installation) objects() (objects []*unstructured.Unstructured, err error) {
	var gateway, traefik strings.Builder
	err = cmp.Or(templates.ExecuteTemplate(&gateway, "gateway.yaml", in), templates.ExecuteTemplate(&traefik, "traefik.yaml", struct {
		installation
		Gateway, Script, Manager, Probe, Class string
	}{in, gateway.String(), gatewayScript, fieldManager, probeHost, Class}))
	for document := range strings.SplitSeq(traefik.String()+"---\n"+gateway.String(), "\n---\n") {
		object := &unstructured.Unstructured{}
		objects, err = append(objects, object), cmp.Or(err, yaml.Unmarshal([]byte(document), object))
	}
	return objects, err
}

func clientFor(api *kube.Client, object *unstructured.Unstructured) dynamic.ResourceInterface {
	kind := object.GroupVersionKind()
	plural := strings.ToLower(kind.Kind) + "s"
	if strings.HasSuffix(kind.Kind, "s") {
		plural = strings.ToLower(kind.Kind) + "es"
	}
	return api.Dynamic.Resource(kind.GroupVersion().WithResource(plural)).Namespace(object.GetNamespace())
}

// put returns nil for an object of the Gateway API, where the cluster lacks that.
func put(ctx context.Context, api *kube.Client, object *unstructured.Unstructured, dryRun ...string) (*unstructured.Unstructured, error) {
	result, err := clientFor(api, object).Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dryRun})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("the %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return result, nil
}

func (in installation) apply(ctx context.Context, api *kube.Client) error {
	objects, err := in.objects()
	for i := 0; err == nil && i < len(objects); i++ {
		_, err = put(ctx, api, objects[i])
	}
	return err
}

// drift names an object that apply would change, or is "".
func (in installation) drift(ctx context.Context, api *kube.Client) (string, error) {
	objects, err := in.objects()
	if err != nil {
		return "", err
	}
	for _, object := range objects {
		wanted, err := put(ctx, api, object, metav1.DryRunAll)
		if err != nil {
			return "", err
		} else if wanted == nil {
			continue
		}
		found, err := clientFor(api, object).Get(ctx, object.GetName(), metav1.GetOptions{})
		if err != nil || !equality.Semantic.DeepEqual(declared(found), declared(wanted)) {
			return fmt.Sprintf("its %s is gone or changed", object.GetKind()), kube.UnlessNotFound(err)
		}
	}
	return "", nil
}

// declared leaves out what Kubernetes changes by itself.
func declared(object *unstructured.Unstructured) map[string]any {
	object.Object["metadata"] = []any{object.GetLabels(), object.GetAnnotations()}
	delete(object.Object, "status")
	return object.Object
}

// uninstall removes all that the controller of a domain has in a cluster. The last one takes the IngressClass with it.
func uninstall(ctx context.Context, api *kube.Client, domain string, last bool) error {
	c := Controller{Domain: domain}
	if _, err := api.EditCorefile(ctx, func(corefile string) string { return withoutRewrite(corefile, c.Name()) }); kube.UnlessNotFound(err) != nil {
		return err
	}
	objects, err := installation{Controller: c}.objects()
	if err != nil {
		return err
	}
	// In this order, its pod has lost its rights before the Gateway goes.
	for _, object := range slices.Concat(objects[1:], objects[:1]) {
		if object.GetName() == Class && !last {
			continue
		}
		if err := kube.UnlessNotFound(clientFor(api, object).Delete(ctx, object.GetName(), metav1.DeleteOptions{})); err != nil {
			return err
		}
	}
	return nil
}
