package faststart

import (
	"context"
	_ "embed"
	"sync"

	"k8s.io/minikube/pkg/minikube/out/register"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Start describes a start of a whole cluster.
type Start struct {
	Values options.Values
	// First is set for the start that builds the cluster.
	First bool
	// Find observes the cluster from the shortcuts' own goroutine. It returns nil if there is no cluster to act on.
	Find func(context.Context) *Target
	// Run runs minikube's start, and calls onStep at each step that minikube announces.
	Run func(onStep func(register.RegStep)) error
	// Poll repeats a check until that returns "".
	Poll func(context.Context, func(context.Context) string) error
}

// Beside runs the start, and takes the shortcuts in a goroutine beside it. That goroutine begins when minikube begins
// to prepare Kubernetes. It can't wait for a later step, since minikube may announce kubeadm's steps only when kubeadm
// has ended.
func (s *Shortcuts) Beside(ctx context.Context, start Start) error {
	duringStart, endShortcuts := context.WithCancel(ctx)
	defer endShortcuts()

	var (
		once      sync.Once
		goroutine sync.WaitGroup
		// dnsClient is set if the shortcuts have held CoreDNS back.
		dnsClient *kube.Client
	)
	takeShortcuts := func() { dnsClient = s.take(duringStart, start) }
	// With deleteOnFailure, minikube may put another node in the first one's place.
	allowed := !start.Values[options.DeleteOnFailure].Bool() && !Off()
	err := start.Run(func(step register.RegStep) {
		if allowed && step == register.PreparingKubernetes {
			once.Do(func() { goroutine.Go(takeShortcuts) })
		}
	})
	endShortcuts()
	goroutine.Wait()

	if err != nil {
		return err
	}
	if dnsClient == nil {
		return nil
	}
	return start.Poll(ctx, func(ctx context.Context) string { return releaseDNS(ctx, dnsClient) })
}

// take takes the shortcuts that suit the cluster. If it has held CoreDNS back, it returns the client that it used.
func (s *Shortcuts) take(ctx context.Context, start Start) *kube.Client {
	t := start.Find(ctx)
	if t == nil {
		return nil
	}
	isContainer := t.Machines.Traits().Direct
	isHA := start.Values[options.Ha].Bool() || t.IsHA() // a new profile does not show HA yet

	if isContainer && !isHA && start.Values.WaitsUntilUsable() {
		s.hasServiceRules = s.editServiceRules(ctx, t, "add") == nil
	}
	if !start.First {
		return nil
	}
	if isContainer && !t.DisableOptimizations {
		s.raiseRequestRate(ctx, t)
	}

	client := s.awaitAPI(ctx, t)
	if client == nil || t.DisableOptimizations || isHA {
		return nil
	}
	// With a value of wait other than the default, minikube may wait for CoreDNS, and releaseDNS would never run.
	if start.Values[options.Wait] != nil {
		return nil
	}
	holdDNS(ctx, client)
	// This needs the hold: CoreDNS would otherwise start now, before minikube has edited its configuration.
	s.configureKindnetEarly(ctx, t, client)
	return client
}

//go:embed request_rate.sh
var requestRateScript string

// raiseRequestRate lets a new cluster's controller manager send its first requests faster.
func (s *Shortcuts) raiseRequestRate(ctx context.Context, t *Target) {
	if _, err := t.Machines.Shell(ctx, t.Name, requestRateScript); err != nil {
		s.Log.Notef("raising the controller manager's rate of requests: %v", err)
	}
}

// awaitAPI returns a client once the API server answers, or nil if ctx ends first.
func (s *Shortcuts) awaitAPI(ctx context.Context, t *Target) *kube.Client {
	var client *kube.Client
	answers := retryUntil(ctx, func() bool {
		if client == nil {
			connected, err := t.Connect(ctx)
			if err != nil {
				return false
			}
			client = connected
		}
		_, err := client.Version(ctx)
		return err == nil
	})
	if !answers {
		return nil
	}
	s.Log.Notef("the API server answers")
	return client
}
