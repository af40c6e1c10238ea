package minikube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/config"
)

// probeTimeout is how long the API server may take before it counts as silent.
const probeTimeout = 5 * time.Second

// health is what the API server said at one moment.
type health struct {
	systemPods     []corev1.Pod
	serviceAccount bool
}

// probe asks the API server how the cluster is, and notes its client, nodes and version.
func (c *Cluster) probe(ctx context.Context) (h *health, err error) {
	client := c.client
	if client == nil {
		if client, err = c.Access.newClient(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	core := client.CoreV1()
	var (
		nodes    *corev1.NodeList
		pods     *corev1.PodList
		accounts *corev1.ServiceAccountList
		server   version.Info
	)
	group.Go(func() (err error) { nodes, err = core.Nodes().List(ctx, metav1.ListOptions{}); return err })
	group.Go(func() (err error) {
		pods, err = core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
		return err
	})
	group.Go(func() (err error) {
		accounts, err = core.ServiceAccounts(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=default"})
		return err
	})
	group.Go(func() error {
		body, err := core.RESTClient().Get().AbsPath("/version").SetHeader("Accept", "application/json").DoRaw(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &server)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	kubeNodes := map[string]*corev1.Node{}
	for i, node := range nodes.Items {
		kubeNodes[node.Name] = &nodes.Items[i]
	}
	// Clusters of one home share a CA, and a stopped machine's address can go to another.
	if len(kubeNodes) > 0 && !c.inContainers() && !slices.ContainsFunc(c.profile.Nodes, func(n config.Node) bool { return kubeNodes[c.kubeName(n)] != nil }) {
		return nil, fmt.Errorf("another cluster answers at %s", c.Access.Host)
	}
	c.client, c.kubeNodes, c.Version = client, kubeNodes, release(server.GitVersion)
	return &health{systemPods: pods.Items, serviceAccount: len(accounts.Items) > 0}, nil
}

// release drops the build details that some distributions add to a version.
func release(gitVersion string) string {
	gitVersion, _, _ = strings.Cut(gitVersion, "+")
	return strings.TrimSuffix(gitVersion, "-dirty")
}

func (c *Cluster) kubeName(n config.Node) string { return bsutil.KubeNodeName(*c.profile, n) }

// fresh reports whether a moment lies after the machine's last boot. After a restart, the API
// still shows everything as it was before the stop.
func (c *Cluster) fresh(machine string, moment metav1.Time) bool {
	booted := c.booted
	if container := c.containers[machine]; container != nil {
		booted = container.State.StartedAt
	}
	return !moment.Time.Before(booted.Truncate(time.Second))
}

// readiness returns the node's Ready condition, or nil.
func readiness(node *corev1.Node) *corev1.NodeCondition {
	if node == nil {
		return nil
	}
	if i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }); i >= 0 {
		return &node.Status.Conditions[i]
	}
	return nil
}

// nodeTrouble says why a node can't take pods, or "".
func (c *Cluster) nodeTrouble(n config.Node) string {
	name := c.kubeName(n)
	node := c.kubeNodes[name]
	if node == nil {
		return fmt.Sprintf("the node %s is not registered", name)
	}
	switch ready := readiness(node); {
	case ready == nil || !c.fresh(name, ready.LastHeartbeatTime):
		return fmt.Sprintf("the node %s has not reported yet", name)
	case ready.Status != corev1.ConditionTrue:
		return fmt.Sprintf("the node %s is not Ready: %s", name, ready.Message)
	case release(node.Status.NodeInfo.KubeletVersion) != c.Version:
		return fmt.Sprintf("the node %s runs %s, not %s", name, node.Status.NodeInfo.KubeletVersion, c.Version)
	case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	}):
		return fmt.Sprintf("the node %s is still tainted as not ready", name)
	}
	return ""
}

func isDNS(pod *corev1.Pod) bool { return pod.Labels["k8s-app"] == "kube-dns" }

// started reports whether all of a pod's containers run, and were started since their node was.
func (c *Cluster) started(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && len(pod.Status.ContainerStatuses) > 0 &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
			return s.State.Running == nil || !c.fresh(pod.Spec.NodeName, s.State.Running.StartedAt)
		})
}

func (c *Cluster) serving(pod *corev1.Pod) bool {
	return c.started(pod) && !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return !s.Ready })
}

// podTrouble says what a pod is waiting for.
func podTrouble(pod *corev1.Pod) string {
	for _, status := range pod.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil {
			return strings.TrimSpace(fmt.Sprintf("the pod %s is in %s %s", pod.Name, waiting.Reason, waiting.Message))
		}
	}
	return fmt.Sprintf("the pod %s is not ready", pod.Name)
}

// unusable says what keeps the cluster from the first promise, as far as the API can tell, or "".
func (c *Cluster) unusable(h *health, nodes []config.Node) string {
	for _, n := range nodes {
		if trouble := c.nodeTrouble(n); trouble != "" {
			return trouble
		}
	}
	if !h.serviceAccount {
		return "the default service account does not exist"
	}
	if trouble := c.provisionerTrouble(h); trouble != "" {
		return trouble
	}
	trouble := "DNS has no pod"
	for i := range h.systemPods {
		if pod := &h.systemPods[i]; isDNS(pod) && c.serving(pod) {
			return ""
		} else if isDNS(pod) {
			trouble = "DNS is not ready: " + podTrouble(pod)
		}
	}
	return trouble
}

// provisioner names both an addon and its pod.
const provisioner = "storage-provisioner"

func isProvisioner(pod *corev1.Pod) bool { return pod.Name == provisioner }

// provisionerTrouble looks at the one addon that is a bare pod, which nothing else would bring back.
func (c *Cluster) provisionerTrouble(h *health) string {
	if !c.profile.Addons[provisioner] {
		return ""
	}
	for i := range h.systemPods {
		if pod := &h.systemPods[i]; isProvisioner(pod) && c.serving(pod) {
			return ""
		} else if isProvisioner(pod) {
			return podTrouble(pod)
		}
	}
	return "the storage provisioner has no pod"
}
