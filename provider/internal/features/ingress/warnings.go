package ingress

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress/audit"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

const (
	auditTimeout = 15 * time.Second
	logLines     = int64(2000)
)

// routerSource returns Traefik's list of routers, or nil to leave Traefik's view out of an audit.
type routerSource func(ctx context.Context) ([]byte, error)

// Warnings names the Ingresses and routes that the controller can't serve as they are written, and the names that this
// machine can't resolve. The controller must be up to date. A check that fails is one more warning.
func Warnings(ctx context.Context, cluster *observe.Cluster, c Controller) []string {
	return c.warnings(ctx, cluster, c.awaitRouters)
}

// WarningsBeforeRepair is Warnings for a controller that has drifted. It does without Traefik if that does not answer.
func WarningsBeforeRepair(ctx context.Context, cluster *observe.Cluster, c Controller) []string {
	return c.warnings(ctx, cluster, func(ctx context.Context) ([]byte, error) {
		if routers, err := c.routers(ctx); err == nil && json.Valid(routers) {
			return routers, nil
		}
		return nil, nil
	})
}

func (c Controller) warnings(ctx context.Context, cluster *observe.Cluster, source routerSource) []string {
	if cluster.API == nil {
		return nil
	}
	result, err := c.audit(ctx, cluster.API, source)
	warnings := result.Warnings
	if err != nil {
		warnings = append(warnings, oplog.WithCause("The cluster's Ingresses and routes could not be checked", err))
	}

	names := slices.Concat([]string{c.Domain}, c.Hosts, result.Hosts)
	if warning := resolverWarning(ctx, cluster.Site.World.LookupIP, c.Host, names); warning != "" {
		warnings = append(warnings, warning)
	}
	return warnings
}

func (c Controller) audit(ctx context.Context, api *kube.Client, source routerSource) (audit.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, auditTimeout)
	defer cancel()

	routers, err := source(ctx)
	if err != nil {
		return audit.Result{}, err
	}
	return audit.Run(audit.Controller{
		Domain:           c.Domain,
		Certified:        c.certifiedNames(),
		Gateway:          c.Name(),
		GatewayNamespace: Namespace,
		Get:              func(path string) ([]byte, error) { return getJSON(ctx, api, path) },
		Routers:          routers,
		Log:              func() string { return c.traefikLog(ctx, api) },
	})
}

// routers returns Traefik's list of routers.
func (c Controller) routers(ctx context.Context) ([]byte, error) {
	url := fmt.Sprintf("http://%s%s?per_page=1000000", container.JoinHostPort(c.Host, c.HTTPPort), routersPath)
	return c.askTraefik(ctx, &http.Transport{DisableKeepAlives: true}, url)
}

// awaitRouters tries for a few seconds, because just after a rollout the node may still send a connection to the pod
// that has ended.
func (c Controller) awaitRouters(ctx context.Context) ([]byte, error) {
	backoff := wait.Backoff{Duration: 250 * time.Millisecond, Steps: 20}
	mayRetry := func(error) bool { return ctx.Err() == nil }

	var routers []byte
	err := retry.OnError(backoff, mayRetry, func() error {
		var err error
		routers, err = c.routers(ctx)
		return err
	})
	return routers, err
}

// getJSON returns what is at a path of the Kubernetes API, or nil if nothing is.
func getJSON(ctx context.Context, api *kube.Client, path string) ([]byte, error) {
	data, err := api.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return data, err
}

// traefikLog returns the end of Traefik's log, or "" if it can't be read.
func (c Controller) traefikLog(ctx context.Context, api *kube.Client) string {
	pods := api.CoreV1().Pods(Namespace)
	ours, err := pods.List(ctx, metav1.ListOptions{LabelSelector: controllerLabel + "=" + c.Name()})
	if err != nil {
		return ""
	}
	for _, pod := range ours.Items {
		if pod.DeletionTimestamp != nil {
			continue
		}
		options := &corev1.PodLogOptions{Container: "traefik", TailLines: new(logLines)}
		if log, err := pods.GetLogs(pod.Name, options).DoRaw(ctx); err == nil {
			return string(log)
		}
	}
	return ""
}
