package minikube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/minikube/pkg/minikube/out/register"
	"k8s.io/minikube/pkg/util"
)

// Everything in this file only saves time: without it, a cluster gets to the same place later.
// docs/performance.md has the measurements.

// runStartQuickly is runStart for a whole cluster, with the shortcuts running beside minikube. They
// wait for no later step than the first, since minikube may hold kubeadm's back until kubeadm ends.
func (op *operation) runStartQuickly(ctx context.Context, j job, onStep func()) error {
	starting, started := context.WithCancel(ctx)
	defer started()
	var (
		once    sync.Once
		beside  sync.WaitGroup
		heldDNS kubernetes.Interface
	)
	ref, first := op.c.Ref, op.c.halfBuilt()
	shortcuts := func() {
		c, err := op.locate(starting, ref)
		if err != nil || c.profile == nil || c.inContainers() && c.containers[c.Name] == nil {
			return
		}
		// A new profile does not show HA yet.
		ha := op.Values["ha"].Bool() || isHA(c.profile)
		if c.inContainers() && !ha && WaitsUntilUsable(op.Values) {
			op.standIn = op.runStandInScript(starting, c, addStandInScript) == nil
		}
		if !first {
			return
		}
		client := op.precreateControllerAccounts(starting, c)
		// With other values of wait, minikube may wait for CoreDNS, and so never get to releaseDNS.
		if client != nil && !c.profile.DisableOptimizations && !ha && op.Values["wait"] == nil {
			heldDNS = client
			op.holdDNS(starting, client)
		}
	}
	err := op.runStart(ctx, j, func(step register.RegStep) {
		// With deleteOnFailure, minikube may put another node in the first one's place.
		if step == register.PreparingKubernetes && !op.Values["deleteOnFailure"].Bool() {
			once.Do(func() { beside.Go(shortcuts) })
		}
		if onStep != nil {
			onStep()
		}
	})
	started()
	beside.Wait()
	if err == nil && heldDNS != nil {
		err = op.releaseDNS(ctx, heldDNS)
	}
	return err
}

// The stand-in makes the API's Service work on the first node before kube-proxy has written its rules.
// A pod that dials it too early otherwise hangs for 30 seconds. kube-proxy puts its own rules ahead of
// these, and a restart of the node drops them.
const (
	standInRules      = `rule=(-t nat -p tcp -d "$1" --dport 443 -j DNAT --to-destination "$2"); for chain in PREROUTING OUTPUT; do `
	addStandInScript  = standInRules + `iptables -w -C $chain "${rule[@]}" || iptables -w -A $chain "${rule[@]}" || exit; done`
	dropStandInScript = standInRules + `! iptables -w -C $chain "${rule[@]}" || iptables -w -D $chain "${rule[@]}" || exit; done`
)

func (op *operation) runStandInScript(ctx context.Context, c *Cluster, script string) error {
	service, err := util.ServiceClusterIP(c.profile.KubernetesConfig.ServiceCIDR)
	if err != nil {
		return err
	}
	first := c.profile.Nodes[0]
	if _, err = op.shell(ctx, c, c.Name, script, service.String(), net.JoinHostPort(first.IP, strconv.Itoa(first.Port))); err != nil {
		op.note("standing in for kube-proxy: %v", err)
	}
	return err
}

// dropStandIn is for when Services are known to work. It also clears what a failed operation left.
func (op *operation) dropStandIn(ctx context.Context) {
	if op.c.inContainers() {
		_ = op.runStandInScript(ctx, op.c, dropStandInScript)
	}
}

// retryUntilDone reports whether attempt succeeded before ctx ended.
func retryUntilDone(ctx context.Context, attempt func() error) bool {
	for attempt() != nil {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pollInterval / 2):
		}
	}
	return true
}

// controllerAccounts are the service accounts that the controller manager of every supported
// release makes for itself.
var controllerAccounts = []string{
	"attachdetach-controller", "bootstrap-signer", "certificate-controller", "clusterrole-aggregation-controller",
	"cronjob-controller", "daemon-set-controller", "deployment-controller", "disruption-controller", "endpoint-controller",
	"endpointslice-controller", "endpointslicemirroring-controller", "ephemeral-volume-controller", "expand-controller",
	"generic-garbage-collector", "horizontal-pod-autoscaler", "job-controller", "namespace-controller", "node-controller",
	"persistent-volume-binder", "pod-garbage-collector", "pv-protection-controller", "pvc-protection-controller",
	"replicaset-controller", "replication-controller", "resourcequota-controller", "root-ca-cert-publisher",
	"service-account-controller", "statefulset-controller", "token-cleaner", "ttl-after-finished-controller", "ttl-controller",
}

// precreateControllerAccounts makes them as soon as the API server listens, and returns the client
// that did, or nil. The controller manager would make them one by one, at 20 requests a second, and
// runs no controller until it has.
func (op *operation) precreateControllerAccounts(ctx context.Context, c *Cluster) kubernetes.Interface {
	var client kubernetes.Interface
	create := func(name string) error {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err := client.CoreV1().ServiceAccounts(metav1.NamespaceSystem).Create(ctx, account, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	}
	connect := func() error {
		access, err := op.access(ctx, c)
		if access == nil {
			return errors.Join(errNoCredentials, err)
		}
		client, err = access.newClient()
		return err
	}
	if !retryUntilDone(ctx, connect) || !retryUntilDone(ctx, func() error { return create(controllerAccounts[0]) }) {
		return nil
	}
	op.note("the API server answers")
	var group errgroup.Group
	for _, name := range controllerAccounts[1:] {
		group.Go(func() error { return create(name) })
	}
	_ = group.Wait() // the controller manager makes the rest
	return client
}

// quickProbe asks every second, and still allows 30 seconds of failures.
const quickProbe = `{"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/periodSeconds", "value": 1},
{"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe/failureThreshold", "value": 30}`

func patchDNS(ctx context.Context, client kubernetes.Interface, operations string) error {
	deployments := client.AppsV1().Deployments(metav1.NamespaceSystem)
	_, err := deployments.Patch(ctx, "coredns", types.JSONPatchType, []byte("["+operations+"]"), metav1.PatchOptions{})
	return err
}

// scaleFrom is a patch that the API server refuses as invalid unless there are that many replicas.
func scaleFrom(from, to int) string {
	return fmt.Sprintf(`{"op": "test", "path": "/spec/replicas", "value": %d}, {"op": "replace", "path": "/spec/replicas", "value": %d}`, from, to)
}

// holdDNS takes CoreDNS from kubeadm's two pods to none, and gives it the quick probe. minikube
// edits its configuration and then asks for one pod, which is so the only one ever started.
func (op *operation) holdDNS(ctx context.Context, client kubernetes.Interface) {
	retryUntilDone(ctx, func() error {
		if err := patchDNS(ctx, client, scaleFrom(2, 0)+","+quickProbe); !apierrors.IsInvalid(err) {
			return err
		}
		return nil // minikube got there first
	})
}

// releaseDNS asks for that pod in case minikube, which only logs a failure, did not.
func (op *operation) releaseDNS(ctx context.Context, client kubernetes.Interface) error {
	return op.poll(ctx, func(ctx context.Context) string {
		if err := patchDNS(ctx, client, scaleFrom(0, 1)); err != nil && !apierrors.IsInvalid(err) && !apierrors.IsNotFound(err) {
			return fmt.Sprintf("CoreDNS can't be started: %v", err)
		}
		return ""
	})
}
