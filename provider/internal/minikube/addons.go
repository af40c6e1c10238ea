package minikube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

type addonChange struct{ enable, disable []string }

func (a addonChange) none() bool { return len(a.enable)+len(a.disable) == 0 }

func defaultAddons() []string {
	var names []string
	for name, addon := range assets.Addons {
		if addon.IsEnabledOrDefault(&config.ClusterConfig{}) {
			names = append(names, name)
		}
	}
	return names
}

// addonChange compares the listed addons with the profile's. Only those that were listed before
// are ever disabled. A new cluster must have the defaults too: minikube only warns when one fails.
func (op *operation) addonChange(old options.Values, created bool) addonChange {
	var change addonChange
	if !hasKubernetes(op.c.profile) {
		return change
	}
	listed := op.Values["addons"]
	var defaults []string
	if op.Library.Effective(op.Values, "installAddons").Bool() {
		defaults = defaultAddons()
	}
	wanted := []string(listed)
	if created {
		wanted = union(listed, defaults)
	}
	for _, name := range wanted {
		if !op.c.profile.Addons[name] {
			change.enable = append(change.enable, name)
		}
	}
	for _, name := range union(op.c.record.Addons, old["addons"]) {
		if !slices.Contains(listed, name) && !slices.Contains(defaults, name) && assets.Addons[name] != nil {
			change.disable = append(change.disable, name)
		}
	}
	return change
}

func (op *operation) applyAddons(ctx context.Context, change addonChange) error {
	c := op.c
	if !slices.Contains(change.disable, provisioner) && op.provisionerLost(ctx) {
		change.enable = union(change.enable, []string{provisioner})
	}
	if !change.none() {
		c.record.Addons = union(c.record.Addons, op.Values["addons"])
		if err := op.saveRecord(); err != nil {
			return err
		}
		limit := op.waitTimeout()
		bounded, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		err := op.run(bounded, job{Kind: jobAddons, Args: c.record.StartArgs, Enable: change.enable, Disable: change.disable}, nil)
		if err != nil && ctx.Err() == nil && bounded.Err() != nil {
			return fmt.Errorf("after %s (waitTimeout), the addons %s were not all up%s",
				limit, strings.Join(change.enable, ", "), op.stuckPod(ctx, change.enable))
		}
		if err == nil {
			err = op.loadProfile(c)
		}
		if err != nil {
			return err
		}
	}
	c.record.Addons = op.Values["addons"]
	return op.saveProfile()
}

// provisionerLost reports whether the storage provisioner's pod went with a drained node.
func (op *operation) provisionerLost(ctx context.Context) bool {
	if op.c.client == nil || !op.c.profile.Addons[provisioner] {
		return false
	}
	_, err := op.c.client.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, provisioner, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

func (op *operation) restoreProvisioner(ctx context.Context) error {
	if !op.provisionerLost(ctx) {
		return nil
	}
	return op.run(ctx, job{Kind: jobAddons, Args: op.c.record.StartArgs, Enable: []string{provisioner}}, nil)
}

// fromAddons reports whether a pod runs an image of one of the addons.
func fromAddons(pod corev1.PodSpec, addons []string) bool {
	return slices.ContainsFunc(addons, func(name string) bool {
		for _, image := range assets.Addons[name].Images {
			if slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return strings.HasSuffix(c.Image, image) }) {
				return true
			}
		}
		return false
	})
}

// stuckPod returns a clause about a pod of the addons that is not running, or "".
func (op *operation) stuckPod(ctx context.Context, addons []string) string {
	if op.c.client == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	pods, err := op.c.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded"})
	if err != nil {
		return ""
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; fromAddons(pod.Spec, addons) && !op.c.serving(pod) {
			return ": " + podTrouble(pod)
		}
	}
	return ""
}

// awaitAddonWorkloads waits until the Deployments and DaemonSets of the listed addons are available.
func (op *operation) awaitAddonWorkloads(ctx context.Context) error {
	addons, apps := op.Values["addons"], op.c.client.AppsV1()
	return op.poll(ctx, func(ctx context.Context) string {
		deployments, err := apps.Deployments("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err.Error()
		}
		for _, d := range deployments.Items {
			if fromAddons(d.Spec.Template.Spec, addons) && d.Status.AvailableReplicas < *d.Spec.Replicas {
				return fmt.Sprintf("the Deployment %s of an addon is not available%s", d.Name, op.stuckPod(ctx, addons))
			}
		}
		daemonSets, err := apps.DaemonSets("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err.Error()
		}
		for _, d := range daemonSets.Items {
			if fromAddons(d.Spec.Template.Spec, addons) && (d.Status.ObservedGeneration < d.Generation || d.Status.NumberUnavailable > 0) {
				return fmt.Sprintf("the DaemonSet %s of an addon is not available%s", d.Name, op.stuckPod(ctx, addons))
			}
		}
		return ""
	})
}
