package faststart

import (
	"context"
	_ "embed"
	"net"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/out/register"
	"k8s.io/minikube/pkg/util"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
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
		if step == register.PreparingKubernetes && !start.Values[options.DeleteOnFailure].Bool() && !Off() {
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
	if t.Machines.Traits().Direct && !t.DisableOptimizations {
		if _, err := t.Machines.Shell(ctx, t.Name, requestRateScript); err != nil {
			s.Log.Notef("raising the controller manager's rate of requests: %v", err)
		}
	}
	client := s.awaitAPI(ctx, t)
	// With other values of wait, minikube may wait for CoreDNS, and so never get to releaseDNS.
	if client == nil || t.DisableOptimizations || ha || start.Values[options.Wait] != nil {
		return nil
	}
	holdDNS(ctx, client)
	// Without that hold, CoreDNS would now start before minikube has edited its configuration.
	s.awaitKindnet(ctx, t, client)
	return client
}

//go:embed request_rate.sh
var requestRateScript string

//go:embed stand_in.sh
var standInScript string

func (s *Shortcuts) runStandInScript(ctx context.Context, t *Target, action string) error {
	service, err := util.ServiceClusterIP(t.KubernetesConfig.ServiceCIDR)
	if err != nil {
		return err
	}
	server := net.JoinHostPort(t.Nodes[0].IP, strconv.Itoa(t.Nodes[0].Port))
	if _, err = t.Machines.Shell(ctx, t.Name, standInScript, action, service.String(), server); err != nil {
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

// until reports whether attempt succeeded before ctx ended.
func until(ctx context.Context, attempt func() bool) bool {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return attempt(), nil }) == nil
}

// awaitAPI returns a client once the API server listens, or nil.
func (s *Shortcuts) awaitAPI(ctx context.Context, t *Target) (client *kube.Client) {
	answers := until(ctx, func() bool {
		var err error
		if client == nil {
			client, err = t.Connect(ctx)
		}
		if err == nil {
			_, err = client.Version(ctx)
		}
		return err == nil
	})
	if !answers {
		return nil
	}
	s.Log.Notef("the API server answers")
	return client
}
