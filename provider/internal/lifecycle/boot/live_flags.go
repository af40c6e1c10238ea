package boot

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/set"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

//go:embed replace_manifests.sh
var replaceManifestsScript string

// restartComponents gives the components of a running cluster the profile's flags. Other pods keep running.
func (s *Starter) restartComponents(ctx context.Context) error {
	h := s.h
	h.Cluster.Log.Status("Restarting " + strings.Join(programsOf(s.liveComponents), ", "))

	s.settings.begin(ctx, h.Cluster)
	if err := h.Jobs.Do(ctx, job.Job{Kind: job.WriteSettings}, nil); err != nil {
		return err
	}

	// The kubelet goes first, because the wait for its pods needs the API server.
	if slices.Contains(s.liveComponents, options.Kubelet) {
		if err := s.restartKubelets(ctx); err != nil {
			return err
		}
	}
	controlPlane := set.Without(s.liveComponents, options.Kubelet)
	if len(controlPlane) == 0 {
		return nil
	}
	oldStart := h.Cluster.Health.APIServerStart()
	if err := s.replacePods(ctx, controlPlane); err != nil {
		return err
	}
	if !slices.Contains(controlPlane, bsutil.Apiserver) || oldStart.IsZero() {
		return nil
	}
	return s.awaitAPIServerPod(ctx, oldStart)
}

// awaitAPIServerPod waits until Kubernetes lists the API server's new pod, from which the next preview learns of this
// restart. The user's flags may forbid that pod, which is no reason to fail.
func (s *Starter) awaitAPIServerPod(ctx context.Context, oldStart time.Time) error {
	isListed := func(context.Context) string {
		if s.h.Cluster.Health.APIServerStart().After(oldStart) {
			return ""
		}
		return "Kubernetes does not list the API server's new pod yet"
	}
	return s.h.Poll(ctx, s.h.AfterProbe(operation.GiveUpAfter(15*time.Second, isListed)))
}

func programsOf(components []string) []string {
	var names []string
	for _, component := range components {
		names = append(names, programs[component])
	}
	return names
}

// replacePods gives those control plane components new manifests, and waits until they run with them.
func (s *Starter) replacePods(ctx context.Context, components []string) error {
	c := s.h.Cluster
	kubeadm := path.Join(vmpath.GuestPersistentDir, "binaries", c.KubernetesConfig.KubernetesVersion, "kubeadm")
	args := append([]string{kubeadm, constants.KubeadmYamlPath}, components...)
	if _, err := c.Machines.Shell(ctx, c.Name, replaceManifestsScript, args...); err != nil {
		return fmt.Errorf("%s: writing the control plane's manifests: %w", options.ExtraConfig, err)
	}
	return s.settings.awaitPrograms(ctx, s.h, programsOf(components))
}

// restartKubelets restarts the kubelet of each node, and waits until the workloads are as ready as they were.
func (s *Starter) restartKubelets(ctx context.Context) error {
	h := s.h
	workloads, err := h.Cluster.API.HealthyWorkloads(ctx, h.Cluster.Health)
	if err != nil {
		return err
	}

	names, restarted, err := restartEachKubelet(ctx, h.Cluster, h.Cluster.Nodes)
	if err != nil {
		return err
	}

	if err := s.settings.awaitPrograms(ctx, h, []string{programs[options.Kubelet]}); err != nil {
		return err
	}
	if err := AwaitKubelets(ctx, h, names, restarted); err != nil {
		return err
	}
	if err := s.awaitFirstProbes(ctx, names); err != nil {
		return err
	}
	return AwaitWorkloads(ctx, h, kube.Comeback{Pods: workloads})
}

// awaitFirstProbes waits until the restarted kubelets of these nodes have run each readiness probe. Before Kubernetes
// 1.35, a kubelet may report a pod as not ready at any moment until then (kubernetes#100277).
func (s *Starter) awaitFirstProbes(ctx context.Context, nodes []string) error {
	c := s.h.Cluster
	if !c.Site.Library.Older(c.KubernetesConfig.KubernetesVersion, "v1.35.0") {
		return nil
	}

	allProbed := func(ctx context.Context) string {
		for _, node := range nodes {
			// The user's flags may keep the kubelet's metrics from us, which is no reason to fail.
			pod, _ := c.API.UnprobedPod(ctx, node)
			if pod != "" {
				return fmt.Sprintf("the kubelet has yet to probe the pod %s", pod)
			}
		}
		return ""
	}
	return s.h.Poll(ctx, operation.GiveUpAfter(time.Minute, allProbed))
}
