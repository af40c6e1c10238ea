package ingress

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// The label and the annotations of a controller's ServiceAccount, as traefik.yaml sets them.
const (
	controllerLabel  = "minikube.pulumi.com/ingress"
	tokenAnnotation  = "minikube.pulumi.com/id"
	ownerAnnotation  = "minikube.pulumi.com/owner"
	domainAnnotation = "minikube.pulumi.com/domain"
)

// installedControllers finds the cluster's controllers by their ServiceAccounts. It fills in only Token, Owner and
// Domain.
func installedControllers(ctx context.Context, api *kube.Client) ([]Controller, error) {
	labelled := metav1.ListOptions{LabelSelector: controllerLabel}
	accounts, err := api.CoreV1().ServiceAccounts(Namespace).List(ctx, labelled)
	if err != nil {
		return nil, err
	}
	var controllers []Controller
	for _, account := range accounts.Items {
		c := Controller{
			Token:  account.Annotations[tokenAnnotation],
			Owner:  account.Annotations[ownerAnnotation],
			Domain: account.Annotations[domainAnnotation],
		}
		if c.Name() == account.Name {
			controllers = append(controllers, c)
		}
	}
	return controllers, nil
}

// apply creates or updates the installation's objects.
func (in installation) apply(ctx context.Context, client objectClient) error {
	objects, err := in.objects()
	if err != nil {
		return err
	}
	for _, object := range objects {
		if in.ReplacesClass && object.GetName() == Class {
			if err := client.delete(ctx, object); err != nil {
				return err
			}
		}
		if _, err := client.apply(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// drift names the first object that apply would change, or returns "".
func (in installation) drift(ctx context.Context, client objectClient) (string, error) {
	if in.ReplacesClass {
		return "its IngressClass names another controller", nil // A dry run of that change would be refused.
	}
	objects, err := in.objects()
	if err != nil {
		return "", err
	}
	for _, object := range objects {
		differs, err := wouldChange(ctx, client, object)
		if err != nil {
			return "", err
		}
		if differs {
			return fmt.Sprintf("its %s is gone or changed", object.GetKind()), nil
		}
	}
	return "", nil
}

// wouldChange compares the cluster's object with the result of a dry run, which has the server's defaults too.
func wouldChange(ctx context.Context, client objectClient, object *unstructured.Unstructured) (bool, error) {
	wanted, err := client.apply(ctx, object, metav1.DryRunAll)
	if err != nil {
		return false, err
	}
	if wanted == nil {
		return false, nil // The cluster does not serve this kind.
	}

	found, err := client.get(ctx, object)
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return !equality.Semantic.DeepEqual(declaredFields(found), declaredFields(wanted)), nil
}

// declaredFields strips an object of what Kubernetes changes by itself: the status, and all metadata except labels and
// annotations.
func declaredFields(object *unstructured.Unstructured) map[string]any {
	object.Object["metadata"] = []any{object.GetLabels(), object.GetAnnotations()}
	delete(object.Object, "status")
	return object.Object
}

// uninstall removes the DNS rule and the objects of the controller for a domain. The IngressClass is shared, so it is
// removed only if withClass is set.
func uninstall(ctx context.Context, client objectClient, domain string, withClass bool) error {
	c := Controller{Domain: domain}
	if err := c.removeFromDNS(ctx, client.api); err != nil {
		return err
	}

	objects, err := installation{Controller: c}.objects()
	if err != nil {
		return err
	}
	// The ServiceAccount goes last, because it is how an interrupted uninstall is found again. The others keep their
	// order, in which the pod loses its rights before the Gateway goes, and so can't create that again.
	account, others := objects[0], objects[1:]
	for _, object := range append(others, account) {
		if object.GetName() == Class && !withClass {
			continue
		}
		if err := client.delete(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// uninstallByToken uninstalls the controllers that have this token. It leaves one that a replacement of the resource
// has taken over. The cluster's last controller takes the IngressClass with it.
func uninstallByToken(ctx context.Context, api *kube.Client, token string) error {
	installed, err := installedControllers(ctx, api)
	if err != nil {
		return err
	}
	othersRemain := slices.ContainsFunc(installed, func(c Controller) bool { return c.Token != token })

	client := newObjectClient(api)
	for _, c := range installed {
		if c.Token != token {
			continue
		}
		if err := uninstall(ctx, client, c.Domain, !othersRemain); err != nil {
			return err
		}
	}
	return nil
}
