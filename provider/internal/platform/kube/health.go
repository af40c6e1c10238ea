package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// ProbeTimeout is how long the API server may take before it counts as silent.
const ProbeTimeout = 5 * time.Second

// Health is what the API server said at one moment. The zero Health knows no node.
type Health struct {
	Version    string
	Nodes      map[string]*corev1.Node
	SystemPods []corev1.Pod

	serviceAccount bool
	outgoingDNS    []appsv1.ReplicaSet
	dnsOff         bool
	kubeletsDown   []string
	booted         func(node string) time.Time
}

// Probe asks how the cluster is. booted tells when a node last started.
func (c *Client) Probe(ctx context.Context, booted func(node string) time.Time) (*Health, error) {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	core, apps, ofDNS := c.CoreV1(), c.AppsV1(), metav1.ListOptions{LabelSelector: dnsSelector}
	var (
		nodes    *corev1.NodeList
		pods     *corev1.PodList
		accounts *corev1.ServiceAccountList
		dns      *appsv1.DeploymentList
		dnsSets  *appsv1.ReplicaSetList
		version  string
		down     []string
	)
	group.Go(func() (err error) {
		if nodes, err = core.Nodes().List(ctx, metav1.ListOptions{}); err == nil {
			down = c.kubeletsDown(ctx, nodes.Items)
		}
		return err
	})
	group.Go(func() (err error) {
		pods, err = core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
		return err
	})
	group.Go(func() (err error) {
		// In this order, no set is older than the Deployment that it is judged by.
		if dns, err = apps.Deployments(metav1.NamespaceSystem).List(ctx, ofDNS); err == nil {
			dnsSets, err = apps.ReplicaSets(metav1.NamespaceSystem).List(ctx, ofDNS)
		}
		return err
	})
	group.Go(func() (err error) {
		accounts, err = core.ServiceAccounts(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=default"})
		return err
	})
	group.Go(func() (err error) { version, err = c.Version(ctx); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	h := &Health{
		Version: release(version), Nodes: map[string]*corev1.Node{}, SystemPods: pods.Items, serviceAccount: len(accounts.Items) > 0,
		outgoingDNS: outgoingDNS(dns.Items, dnsSets.Items), dnsOff: scaledToZero(dns.Items), kubeletsDown: down, booted: booted,
	}
	for i, node := range nodes.Items {
		h.Nodes[node.Name] = &nodes.Items[i]
	}
	return h, nil
}

func (c *Client) kubeletsDown(ctx context.Context, nodes []corev1.Node) []string {
	down := make([]string, len(nodes))
	var asking sync.WaitGroup
	for i := range nodes {
		if ready := readiness(&nodes[i]); ready != nil && ready.Status == corev1.ConditionTrue {
			asking.Go(func() {
				if c.KubeletDown(ctx, nodes[i].Name) {
					down[i] = nodes[i].Name
				}
			})
		}
	}
	asking.Wait()
	return down
}

// APITrouble is the trouble of a request that failed.
func APITrouble(cause error) string { return oplog.WithCause("the API server does not answer", cause) }

// Fresh reports whether a moment lies after the node's last boot. After a restart, the API still
// shows everything as it was before the stop.
func (h *Health) Fresh(node string, moment metav1.Time) bool {
	return !moment.Time.Before(h.booted(node).Truncate(time.Second))
}

// ReportedSince reports whether the node's kubelet has been heard since that moment.
func (h *Health) ReportedSince(node string, moment time.Time) bool {
	ready := readiness(h.Nodes[node])
	return ready != nil && !ready.LastHeartbeatTime.Time.Before(moment)
}

// release drops the build details that some distributions add to a version.
func release(gitVersion string) string {
	gitVersion, _, _ = strings.Cut(gitVersion, "+")
	return strings.TrimSuffix(gitVersion, "-dirty")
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

// NodeTrouble says why a node can't take pods, or "".
func (h *Health) NodeTrouble(name string) string {
	node := h.Nodes[name]
	if node == nil {
		return fmt.Sprintf("the node %s is not registered", name)
	}
	switch ready := readiness(node); {
	case ready == nil || !h.Fresh(name, ready.LastHeartbeatTime):
		return fmt.Sprintf("the node %s has not reported yet", name)
	case slices.Contains(h.kubeletsDown, name):
		return fmt.Sprintf("the kubelet of the node %s does not run", name)
	case ready.Status != corev1.ConditionTrue:
		return fmt.Sprintf("the node %s is not Ready: %s", name, ready.Message)
	case release(node.Status.NodeInfo.KubeletVersion) != h.Version:
		return fmt.Sprintf("the node %s runs %s, not %s", name, node.Status.NodeInfo.KubeletVersion, h.Version)
	case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	}):
		return fmt.Sprintf("the node %s is still tainted as not ready", name)
	}
	return ""
}

// IsDNS reports whether a system pod is one of CoreDNS.
func IsDNS(pod *corev1.Pod) bool { return pod.Labels["k8s-app"] == "kube-dns" }

// KindnetSelector finds the pods of the default CNI.
const KindnetSelector = "k8s-app=kindnet"

// IsKindnet reports whether a system pod is one of those.
func IsKindnet(pod *corev1.Pod) bool { return pod.Labels["k8s-app"] == "kindnet" }

// KindnetTrouble says why the node's kindnet has yet to start, or "". The node may be Ready before, but its pods reach nothing outside.
func (h *Health) KindnetTrouble(node string) string {
	for i := range h.SystemPods {
		if pod := &h.SystemPods[i]; IsKindnet(pod) && pod.Status.Phase == corev1.PodPending && pod.Spec.NodeName == node {
			return PodTrouble(pod)
		}
	}
	return ""
}

// Started reports whether all of a pod's containers run, and were started since their node was.
func (h *Health) Started(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && len(pod.Status.ContainerStatuses) > 0 &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
			return s.State.Running == nil || !h.Fresh(pod.Spec.NodeName, s.State.Running.StartedAt)
		})
}

// Serving reports whether a pod has started and is ready.
func (h *Health) Serving(pod *corev1.Pod) bool {
	return h.Started(pod) && containersReady(pod)
}

func containersReady(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	return len(statuses) > 0 && !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return !s.Ready })
}

// PodTrouble says why a pod is not ready.
func PodTrouble(pod *corev1.Pod) string {
	if condition := unschedulable(pod); condition != nil {
		return fmt.Sprintf("the pod %s has no node: %s", pod.Name, condition.Message)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			return strings.TrimSpace(fmt.Sprintf("the pod %s is in %s %s", pod.Name, waiting.Reason, waiting.Message))
		}
		if crash := lastCrash(status); crash != nil && !status.Ready {
			return fmt.Sprintf("the pod %s is not ready, and its container %s last exited with status %d", pod.Name, status.Name, crash.ExitCode)
		}
	}
	return fmt.Sprintf("the pod %s is not ready", pod.Name)
}

// Unusable says what keeps the cluster from the first promise, as far as the API can tell, or "".
func (h *Health) Unusable(nodes []string, withProvisioner bool) string {
	for _, name := range nodes {
		if trouble := h.NodeTrouble(name); trouble != "" {
			return trouble
		}
	}
	if !h.serviceAccount {
		return "the default service account does not exist"
	}
	if trouble := h.provisionerTrouble(); trouble != "" && withProvisioner {
		return trouble
	}
	return h.dnsTrouble()
}

// NeedsNoStart reports whether all that a start sets going runs: the nodes and the control plane.
// Any further trouble lies in the cluster's objects.
func (h *Health) NeedsNoStart(nodes []string) bool {
	return h.serviceAccount && !slices.ContainsFunc(nodes, func(name string) bool { return h.NodeTrouble(name) != "" }) &&
		!slices.ContainsFunc(h.SystemPods, func(pod corev1.Pod) bool { return pod.Labels["tier"] == "control-plane" && !h.Serving(&pod) })
}

// DNSOff is a trouble that no wait ends.
const DNSOff = "the Deployment kube-system/coredns is scaled to 0, so DNS has no pod"

func (h *Health) dnsTrouble() string {
	if h.dnsOff {
		return DNSOff
	}
	trouble := "DNS has no pod"
	for i := range h.SystemPods {
		switch pod := &h.SystemPods[i]; {
		case !IsDNS(pod):
		case !h.Serving(pod):
			trouble = "DNS is not ready: " + PodTrouble(pod)
		case h.isOutgoing(pod):
			trouble = "DNS has a change that is yet to be rolled out"
		default:
			return ""
		}
	}
	return trouble
}

// IsProvisioner reports whether a system pod is the storage provisioner.
func IsProvisioner(pod *corev1.Pod) bool { return pod.Name == linked.Provisioner }

// NoProvisioner is the trouble of a cluster whose storage provisioner was deleted.
const NoProvisioner = "the storage provisioner has no pod"

// provisionerTrouble looks at the one addon that is a bare pod, which nothing else would bring back.
func (h *Health) provisionerTrouble() string {
	for i := range h.SystemPods {
		if pod := &h.SystemPods[i]; IsProvisioner(pod) && h.Serving(pod) {
			return ""
		} else if IsProvisioner(pod) {
			return PodTrouble(pod)
		}
	}
	return NoProvisioner
}

// PoolLabel is on every node of a pool, with the pool's name.
const PoolLabel = "minikube.pulumi.com/pool"
