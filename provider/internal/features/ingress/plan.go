package ingress

import (
	"context"
	"fmt"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// plan reads the cluster and changes nothing. It returns what to install for the controller, and the domains of the
// controllers that must be uninstalled first.
func plan(ctx context.Context, cluster *observe.Cluster, c Controller) (installation, []string, error) {
	if err := c.CheckDomain(cluster.KubernetesConfig.DNSDomain); err != nil {
		return installation{}, nil, err
	}
	obsolete, err := obsoleteDomains(ctx, cluster, c)
	if err != nil {
		return installation{}, nil, err
	}

	in := installation{Controller: c}
	if err := in.readClasses(ctx, cluster.API); err != nil {
		return installation{}, nil, err
	}
	if err := in.setCertificates(ctx, cluster.API); err != nil {
		return installation{}, nil, err
	}
	return in, obsolete, nil
}

// obsoleteDomains returns the domains of the installed controllers that c takes the place of: those of the same
// resource, and abandoned ones that conflict with it. It fails if a controller that is in use conflicts with c.
func obsoleteDomains(ctx context.Context, cluster *observe.Cluster, c Controller) ([]string, error) {
	installed, err := installedControllers(ctx, cluster.API)
	if err != nil {
		return nil, err
	}
	var obsolete []string
	for _, other := range installed {
		sameResource := other.Token == c.Token || other.Owner == c.Owner
		sameName := other.Name() == c.Name()
		if !sameResource {
			conflicts := sameName || overlap(other.Domain, c.Domain)
			if !conflicts {
				continue
			}
			if err := requireAbandoned(ctx, cluster, other); err != nil {
				return nil, err
			}
		}
		// Objects of the same name need no uninstall, because the apply overwrites them.
		if !sameName {
			obsolete = append(obsolete, other.Domain)
		}
	}
	return obsolete, nil
}

// requireAbandoned fails if a resource uses the controller on this cluster. A controller without its forward is
// abandoned, such as one that came with a snapshot.
func requireAbandoned(ctx context.Context, cluster *observe.Cluster, other Controller) error {
	inUse, err := other.httpsForward().HasRelay(ctx, cluster)
	if inUse {
		return fmt.Errorf("domain: another IngressController has %s on this cluster; "+
			"choose another domain, or for a renamed resource set an alias", other.Domain)
	}
	return err
}

// readClasses sets Default and ReplacesClass from the cluster's IngressClasses.
func (in *installation) readClasses(ctx context.Context, api *kube.Client) error {
	classes, err := api.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	in.Default = true
	for _, class := range classes.Items {
		if class.Name == Class {
			in.ReplacesClass = class.Spec.Controller != classController
			continue
		}
		if class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			in.Default = false
		}
	}
	return nil
}

// setCertificates sets Leaf and Listener to the certificates in the controller's Secret, or to new ones where those are
// missing or due for renewal.
func (in *installation) setCertificates(ctx context.Context, api *kube.Client) error {
	stored, err := secretData(ctx, api, in.Name())
	if err != nil {
		return err
	}
	storedLeaf := Pair{Certificate: string(stored["domain.crt"]), Key: string(stored["domain.key"])}
	storedListener := Pair{Certificate: string(stored["tls.crt"]), Key: string(stored["tls.key"])}

	in.Leaf, err = in.CA.renewIfDue(storedLeaf, in.certifiedNames(), time.Now())
	if err != nil {
		return err
	}
	unused := Controller{Domain: "gateway.unused." + in.Domain}
	in.Listener, err = in.CA.renewIfDue(storedListener, unused.certifiedNames(), time.Now())
	return err
}

// secretData returns the entries of a Secret, which are none if it does not exist.
func secretData(ctx context.Context, api *kube.Client, name string) (map[string][]byte, error) {
	secret, err := api.CoreV1().Secrets(Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return secret.Data, nil
}
