package faststart

import (
	"context"
	_ "embed"
	"net"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/out/register"
	"k8s.io/minikube/pkg/util"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// Start describes a start of a whole cluster.
type Start struct {
	Values options.Values
	First  bool
	// Find takes a view of the cluster of its own, or returns nil.
	Find func(context.Context) *Target
	// Run is minikube's start, which reports each step.
	Run func(onStep func(register.RegStep)) error
	// Poll repeats a check until it reports no trouble.
	Poll func(context.Context, func(context.Context) string) error
}

// Beside runs the start with the shortcuts beside it. They wait for no later step than the first,
// since minikube may hold kubeadm's back until kubeadm ends.
func (s *Shortcuts) Beside(ctx context.Context, start Start) error {
	starting, started := context.WithCancel(ctx)
	defer started()
	var (
		once    sync.Once
		beside  sync.WaitGroup
		heldDNS *kube.Client
	)
	err := start.Run(func(step register.RegStep) {
		// With deleteOnFailure, minikube may put another node in the first one's place.
		if step == register.PreparingKubernetes && !start.Values[options.DeleteOnFailure].Bool() && !off() {
			once.Do(func() { beside.Go(func() { heldDNS = s.take(starting, start) }) })
		}
	})
	started()
	beside.Wait()
	if err != nil || heldDNS == nil {
		return err
	}
	return start.Poll(ctx, func(ctx context.Context) string { return releaseDNS(ctx, heldDNS) })
}

// take returns the client through which it has held CoreDNS back, or nil.
func (s *Shortcuts) take(ctx context.Context, start Start) *kube.Client {
	t := start.Find(ctx)
	if t == nil {
		return nil
	}
	// A new profile does not show HA yet.
	ha := start.Values[options.Ha].Bool() || t.IsHA()
	if t.Machines.Traits().Direct && !ha && start.Values.WaitsUntilUsable() {
		s.standIn = s.runStandInScript(ctx, t, "add") == nil
	}
	if !start.First {
		return nil
	}
	client := s.precreateControllerAccounts(ctx, t)
	// With other values of wait, minikube may wait for CoreDNS, and so never get to releaseDNS.
	if client == nil || t.DisableOptimizations || ha || start.Values[options.Wait] != nil {
		return nil
	}
	holdDNS(ctx, client)
	return client
}

//go:embed stand_in.sh
var standInScript string

// standInArgs returns the script's arguments: the Service's address, and the API server's.
func standInArgs(p *home.Profile) ([]string, error) {
	service, err := util.ServiceClusterIP(p.KubernetesConfig.ServiceCIDR)
	first := p.Nodes[0]
	return []string{service.String(), net.JoinHostPort(first.IP, strconv.Itoa(first.Port))}, err
}

func (s *Shortcuts) runStandInScript(ctx context.Context, t *Target, action string) error {
	args, err := standInArgs(t.Profile)
	if err != nil {
		return err
	}
	if _, err = t.Machines.Shell(ctx, t.Name, standInScript, action, args[0], args[1]); err != nil {
		s.Log.Notef("standing in for kube-proxy: %v", err)
	}
	return err
}

// Tidy is for when Services are known to work. It also clears what a failed operation left, so it
// runs with the shortcuts off too.
func (s *Shortcuts) Tidy(ctx context.Context, t *Target) {
	if t.Machines.Traits().Direct {
		_ = s.runStandInScript(ctx, t, "drop")
	}
}

// retryUntilDone reports whether attempt succeeded before ctx ended.
func retryUntilDone(ctx context.Context, attempt func() error) bool {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return attempt() == nil, nil }) == nil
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
func (s *Shortcuts) precreateControllerAccounts(ctx context.Context, t *Target) *kube.Client {
	var client *kube.Client
	create := func(name string) error {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err := client.CoreV1().ServiceAccounts(metav1.NamespaceSystem).Create(ctx, account, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	}
	connect := func() (err error) {
		client, err = t.Connect(ctx)
		return err
	}
	if !retryUntilDone(ctx, connect) || !retryUntilDone(ctx, func() error { return create(controllerAccounts[0]) }) {
		return nil
	}
	s.Log.Notef("the API server answers")
	var group errgroup.Group
	for _, name := range controllerAccounts[1:] {
		group.Go(func() error { return create(name) })
	}
	_ = group.Wait() // the controller manager makes the rest
	return client
}
