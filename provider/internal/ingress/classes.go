package ingress

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/observe"
)

// classes is what a cluster's IngressClasses say.
type classes struct {
	// controllers are ours. Each has only its token, its owner and its domain.
	controllers []Controller
	defaults    []string
}

func listClasses(ctx context.Context, api *kube.Client) (found classes, err error) {
	listed, err := api.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return found, err
	}
	for _, class := range listed.Items {
		note := func(key string) string { return class.Annotations["minikube.pulumi.com/"+key] }
		if c := (Controller{Token: note("id"), Owner: note("owner"), Domain: note("domain")}); c.Name() == class.Name {
			found.controllers = append(found.controllers, c)
		}
		if class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			found.defaults = append(found.defaults, class.Name)
		}
	}
	return found, nil
}

// plan returns the installation, and the domains of the controllers that must make way for it.
func plan(ctx context.Context, cluster *observe.Cluster, c Controller) (in installation, obsolete []string, err error) {
	for _, own := range []string{cluster.KubernetesConfig.DNSDomain, constants.HostAlias} {
		if overlap(c.Domain, own) {
			return in, nil, fmt.Errorf("domain: %s would hide the cluster's own names in %s; choose another", c.Domain, own)
		}
	}
	found, err := listClasses(ctx, cluster.API)
	if err != nil {
		return in, nil, err
	}
	leaving := map[string]bool{c.Name(): true}
	for _, other := range found.controllers {
		if other.Token != c.Token && other.Owner != c.Owner {
			if !overlap(other.Domain, c.Domain) && other.Name() != c.Name() {
				continue
			} else if err := checkUnheld(ctx, cluster, other); err != nil {
				return in, nil, err
			}
		}
		if leaving[other.Name()] = true; other.Name() != c.Name() {
			obsolete = append(obsolete, other.Domain)
		}
	}
	in = installation{Controller: c, Default: true}
	for _, name := range found.defaults {
		in.Default = in.Default && leaving[name]
	}
	in.Leaf, err = leafFor(ctx, cluster.API, c)
	return in, obsolete, err
}

// checkUnheld passes a controller that no resource has on this cluster, such as one that came with a snapshot.
func checkUnheld(ctx context.Context, cluster *observe.Cluster, other Controller) error {
	_, secure := other.forwards()
	held, err := secure.Listens(ctx, cluster)
	if held {
		return fmt.Errorf("domain: another IngressController has %s on this cluster; choose another domain, or for a renamed resource set an alias", other.Domain)
	}
	return err
}

// leafFor returns the certificate that the cluster has, or a new one when that is due.
func leafFor(ctx context.Context, api *kube.Client, c Controller) (Pair, error) {
	secret, err := api.CoreV1().Secrets(Namespace).Get(ctx, c.Name(), metav1.GetOptions{})
	if err == nil {
		if issued := (Pair{string(secret.Data[corev1.TLSCertKey]), string(secret.Data[corev1.TLSPrivateKeyKey])}); c.Authority.Keeps(issued, c.Domain, time.Now()) {
			return issued, nil
		}
	} else if kube.UnlessNotFound(err) != nil {
		return Pair{}, err
	}
	return c.Authority.Issue(c.Domain, time.Now())
}

// withdraw removes the controllers with that token, and not their replacements.
func withdraw(ctx context.Context, api *kube.Client, token string) error {
	found, err := listClasses(ctx, api)
	for _, c := range found.controllers {
		if err == nil && c.Token == token {
			err = uninstall(ctx, api, c.Domain)
		}
	}
	return err
}
