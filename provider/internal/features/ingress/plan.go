package ingress

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// installed returns the cluster's controllers. Each has only its token, its owner and its domain.
func installed(ctx context.Context, api *kube.Client) (controllers []Controller, err error) {
	accounts, err := api.CoreV1().ServiceAccounts(Namespace).List(ctx, metav1.ListOptions{LabelSelector: "minikube.pulumi.com/ingress"})
	if err != nil {
		return nil, err
	}
	for _, account := range accounts.Items {
		note := func(key string) string { return account.Annotations["minikube.pulumi.com/"+key] }
		if c := (Controller{Token: note("id"), Owner: note("owner"), Domain: note("domain")}); c.Name() == account.Name {
			controllers = append(controllers, c)
		}
	}
	return controllers, nil
}

// plan returns the installation, and the domains of the controllers that must make way for it.
func plan(ctx context.Context, cluster *observe.Cluster, c Controller) (in installation, obsolete []string, err error) {
	if err := c.CheckDomain(cluster.KubernetesConfig.DNSDomain); err != nil {
		return in, nil, err
	}
	found, err := installed(ctx, cluster.API)
	if err != nil {
		return in, nil, err
	}
	for _, other := range found {
		if other.Token != c.Token && other.Owner != c.Owner {
			if !overlap(other.Domain, c.Domain) && other.Name() != c.Name() {
				continue
			} else if err := checkUnheld(ctx, cluster, other); err != nil {
				return in, nil, err
			}
		}
		if other.Name() != c.Name() {
			obsolete = append(obsolete, other.Domain)
		}
	}
	in = installation{Controller: c, Default: true}
	err = step.Run(ctx, step.On(cluster.API, in.fitClasses), step.On(cluster.API, in.certify))
	return in, obsolete, err
}

func (in *installation) fitClasses(ctx context.Context, api *kube.Client) error {
	classes, err := api.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, class := range classes.Items {
		if class.Name != Class {
			in.Default = in.Default && class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] != "true"
			in.BesideTraefik = in.BesideTraefik || class.Spec.Controller == "traefik.io/ingress-controller"
		}
	}
	return nil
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

// certify takes the certificates that the cluster has, or new ones when those are due.
func (in *installation) certify(ctx context.Context, api *kube.Client) error {
	var stored map[string][]byte
	if secret, err := api.CoreV1().Secrets(Namespace).Get(ctx, in.Name(), metav1.GetOptions{}); err == nil {
		stored = secret.Data
	} else if kube.UnlessNotFound(err) != nil {
		return err
	}
	renew := func(pair *Pair, file, domain string) (err error) {
		if *pair = (Pair{string(stored[file+".crt"]), string(stored[file+".key"])}); !in.CA.Keeps(*pair, domain, time.Now()) {
			*pair, err = in.CA.Issue(domain, time.Now())
		}
		return err
	}
	return cmp.Or(renew(&in.Leaf, "domain", in.Domain), renew(&in.Listener, "tls", "gateway.unused."+in.Domain))
}

// withdraw removes the controllers with that token, and not their replacements.
func withdraw(ctx context.Context, api *kube.Client, token string) error {
	found, err := installed(ctx, api)
	last := !slices.ContainsFunc(found, func(c Controller) bool { return c.Token != token })
	for _, c := range found {
		if err == nil && c.Token == token {
			err = uninstall(ctx, api, c.Domain, last)
		}
	}
	return err
}
