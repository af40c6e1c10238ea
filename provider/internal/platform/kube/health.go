package kube

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProbeTimeout is how long the API server may take before it counts as not answering.
const ProbeTimeout = 5 * time.Second

// Health is what the API server said about the cluster at one moment. The zero Health has no nodes.
type Health struct {
	Version    string
	Nodes      map[string]*corev1.Node
	SystemPods []corev1.Pod

	hasServiceAccount bool
	// outgoingDNS has the ReplicaSets of CoreDNS whose pods are about to be deleted.
	outgoingDNS []appsv1.ReplicaSet
	// dnsOff is set if CoreDNS is scaled to 0.
	dnsOff bool
	// kubeletsDown names the nodes that are listed as Ready, but whose kubelet refuses connections.
	kubeletsDown []string
	// booted returns when a node last started.
	booted func(node string) time.Time
}

// Probe asks the API server about the cluster's health. booted returns when a node last started.
func (c *Client) Probe(ctx context.Context, booted func(node string) time.Time) (*Health, error) {
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()

	// The probes run at the same time, and each sets its own fields of h.
	h := &Health{booted: booted}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.probeNodes(ctx, h) })
	group.Go(func() error { return c.probeSystemPods(ctx, h) })
	group.Go(func() error { return c.probeDNS(ctx, h) })
	group.Go(func() error { return c.probeServiceAccount(ctx, h) })
	group.Go(func() error { return c.probeVersion(ctx, h) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return h, nil
}

func (c *Client) probeNodes(ctx context.Context, h *Health) error {
	nodes, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	h.Nodes = map[string]*corev1.Node{}
	for i, node := range nodes.Items {
		h.Nodes[node.Name] = &nodes.Items[i]
	}
	h.kubeletsDown = c.kubeletsDown(ctx, nodes.Items)
	return nil
}

func (c *Client) probeSystemPods(ctx context.Context, h *Health) error {
	pods, err := c.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	h.SystemPods = pods.Items
	return nil
}

func (c *Client) probeDNS(ctx context.Context, h *Health) error {
	// The Deployments are read first, so that no ReplicaSet is older than the Deployment that it is compared with.
	ofDNS := metav1.ListOptions{LabelSelector: dnsSelector}
	deployments, err := c.AppsV1().Deployments(metav1.NamespaceSystem).List(ctx, ofDNS)
	if err != nil {
		return err
	}
	sets, err := c.AppsV1().ReplicaSets(metav1.NamespaceSystem).List(ctx, ofDNS)
	if err != nil {
		return err
	}
	h.outgoingDNS = outgoingDNS(deployments.Items, sets.Items)
	h.dnsOff = scaledToZero(deployments.Items)
	return nil
}

func (c *Client) probeServiceAccount(ctx context.Context, h *Health) error {
	namedDefault := metav1.ListOptions{FieldSelector: "metadata.name=default"}
	accounts, err := c.CoreV1().ServiceAccounts(metav1.NamespaceDefault).List(ctx, namedDefault)
	if err != nil {
		return err
	}
	h.hasServiceAccount = len(accounts.Items) > 0
	return nil
}

func (c *Client) probeVersion(ctx context.Context, h *Health) error {
	version, err := c.Version(ctx)
	if err != nil {
		return err
	}
	h.Version = release(version)
	return nil
}

// release drops the build details that some distributions add to a version.
func release(gitVersion string) string {
	withoutBuild, _, _ := strings.Cut(gitVersion, "+")
	return strings.TrimSuffix(withoutBuild, "-dirty")
}

// AfterBoot reports whether a moment lies after the node's last boot. Callers need that because, just after a restart,
// the API still shows every status as it was before the stop.
func (h *Health) AfterBoot(node string, moment metav1.Time) bool {
	return !moment.Time.Before(h.booted(node).Truncate(time.Second))
}

// Unusable returns why the cluster is not usable, or "" if it is, as far as the API can tell. In a usable cluster the
// nodes are Ready, the default service account exists and a DNS pod serves. withProvisioner also requires the storage
// provisioner.
func (h *Health) Unusable(nodes []string, withProvisioner bool) string {
	for _, name := range nodes {
		if problem := h.NodeProblem(name); problem != "" {
			return problem
		}
	}
	if !h.hasServiceAccount {
		return "the default service account does not exist"
	}
	if withProvisioner {
		if problem := h.provisionerProblem(); problem != "" {
			return problem
		}
	}
	return h.dnsProblem()
}

// NeedsNoStart reports whether the nodes and the control plane run, which is all that a start can bring about. Any
// remaining problem then lies in the cluster's objects.
func (h *Health) NeedsNoStart(nodes []string) bool {
	if !h.hasServiceAccount {
		return false
	}
	for _, name := range nodes {
		if h.NodeProblem(name) != "" {
			return false
		}
	}
	for i := range h.SystemPods {
		pod := &h.SystemPods[i]
		if pod.Labels["tier"] == "control-plane" && !h.Serving(pod) {
			return false
		}
	}
	return true
}

// DNSOff is the problem that Unusable returns when CoreDNS is scaled to 0. Waiting does not fix it.
const DNSOff = "the Deployment kube-system/coredns is scaled to 0, so DNS has no pod"

// dnsProblem returns "" if a CoreDNS pod serves and is going to stay. Otherwise it says why none does.
func (h *Health) dnsProblem() string {
	if h.dnsOff {
		return DNSOff
	}

	problem := "DNS has no pod"
	for i := range h.SystemPods {
		pod := &h.SystemPods[i]
		if !IsDNS(pod) {
			continue
		}
		switch {
		case !h.Serving(pod):
			problem = "DNS is not ready: " + PodProblem(pod)
		case h.isOutgoing(pod):
			problem = "DNS has a change that is yet to be rolled out"
		default:
			return ""
		}
	}
	return problem
}

// NoProvisioner is the problem that Unusable returns when the storage provisioner's pod was deleted.
const NoProvisioner = "the storage provisioner has no pod"

// provisionerProblem returns why the storage provisioner does not serve, or "". It is the only addon that is a bare
// pod, so no controller would bring it back.
func (h *Health) provisionerProblem() string {
	for i := range h.SystemPods {
		pod := &h.SystemPods[i]
		if !IsProvisioner(pod) {
			continue
		}
		if h.Serving(pod) {
			return ""
		}
		return PodProblem(pod)
	}
	return NoProvisioner
}
