// Package loops lists the reconcilers of each kind of run, and runs them. There are three kinds: for a Cluster, for a
// NodePool, and for a revival, which starts a cluster again after a failed change was taken back.
package loops

import (
	"context"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/forward"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/hostservice"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/image"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/retired"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/addons"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/flags"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/hardware"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/health"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/kubectl"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/logins"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/nodefiles"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/reconcilers/scaling"
)

// retiredKinds are the resources that can leave something behind when they are deleted from a stopped cluster.
var retiredKinds = []retired.Kind{forward.Kind, hostservice.Kind, ingress.Kind}

// ForCluster returns the loop that takes a whole cluster to its spec.
func ForCluster(s *spec.Cluster) reconcile.Loop {
	return reconcile.Loop{
		Target: s.Target,
		Reconcilers: []reconcile.Reconciler{
			health.Cluster{Spec: s},
			snapshot.TempFile{},
			snapshot.Staging{},
			flags.Cluster{Spec: s},
			flags.Certificates{},
			hardware.Cluster{Spec: s, Revive: Revive},
			hardware.Mounts{Spec: s},
			addons.Cluster{Spec: s},
			addons.Balancer{Spec: s},
			scaling.Cluster{Spec: s},
			image.Reconciler{ReportsDrift: true},
			retired.Reconciler{Kinds: retiredKinds, ReportsDrift: true},
			nodefiles.Cluster{Spec: s},
			logins.NewCluster(s),
			kubectl.Cluster{Spec: s},
		},
	}
}

// ForPool returns the loop that takes the nodes of one pool to its spec. It never starts a stopped cluster.
func ForPool(s *spec.Pool) reconcile.Loop {
	return reconcile.Loop{
		Target:      s.Target,
		NeverStarts: true,
		Reconcilers: []reconcile.Reconciler{
			health.Pool{Spec: s},
			snapshot.TempFile{},
			hardware.Pool{Spec: s},
			addons.Pool{},
			scaling.Pool{Spec: s},
			image.Reconciler{},
			retired.Reconciler{Kinds: retiredKinds},
			nodefiles.StartingNodes{},
			logins.StartingNodes{},
		},
	}
}

// forRevival returns the loop that brings a cluster to a status. It does not know the cluster's inputs.
func forRevival(target spec.Target) reconcile.Loop {
	return reconcile.Loop{
		Target: target,
		Reconcilers: []reconcile.Reconciler{
			health.Revival{Target: target},
			snapshot.TempFile{},
			hardware.Revival{Target: target},
			addons.Revival{},
			scaling.Revival{},
			image.Reconciler{},
			retired.Reconciler{Kinds: retiredKinds},
			nodefiles.StartingNodes{},
			logins.StartingNodes{},
			kubectl.Revival{},
		},
	}
}

// readers return the inputs that can be changed outside Pulumi, with the values that the cluster has now.
var readers = []func(c *observe.Cluster, declared options.Values) options.Values{
	health.Read,
	addons.Read,
	scaling.Read,
	nodefiles.Read,
}

// importers add to values the inputs in which a cluster differs from a new one.
var importers = []func(ctx context.Context, c *observe.Cluster, values options.Values){
	health.Import,
	flags.Import,
	addons.Import,
	addons.ImportBalancer,
	nodefiles.Import,
	logins.Import,
}
