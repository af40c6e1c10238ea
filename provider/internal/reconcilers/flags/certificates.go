package flags

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// Certificates gives the API server's certificate the declared names and addresses, with no restart.
type Certificates struct{}

// Plan is part of reconcile.Reconciler.
func (Certificates) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	for _, name := range []string{options.ApiserverIps, options.ApiserverName, options.ApiserverNames} {
		if c.Record.IsPending(name) {
			return []reconcile.Change{
				{Input: name, Phase: reconcile.Stopped, Needs: reconcile.Live, Apply: removeCachedCertificates},
				{Input: name, Phase: reconcile.Running, Needs: reconcile.Live, Apply: renewCertificates},
			}, nil
		}
	}
	return nil, nil
}

// removeCachedCertificates removes the API server certificates that minikube keeps for each set of names. When the
// program returns to an earlier set, minikube would find that certificate, and so not install it.
func removeCachedCertificates(_ context.Context, e *reconcile.Env) error {
	files, err := os.ReadDir(e.Op.Cluster.Path())
	if err != nil {
		return err
	}
	var failures []error
	for _, file := range files {
		if strings.HasPrefix(file.Name(), linked.ServerCertificate+".") {
			failures = append(failures, os.Remove(e.Op.Cluster.Path(file.Name())))
		}
	}
	return errors.Join(failures...)
}

// renewCertificates gives the running API server a new certificate, unless a start in this run has done so.
func renewCertificates(ctx context.Context, e *reconcile.Env) error {
	if e.Boot.Started || !e.Op.Cluster.HasKubernetes() {
		return nil
	}
	e.Op.Cluster.Log.Status("Renewing the API server's certificate")
	return e.Op.Jobs.Do(ctx, job.Job{Kind: job.RenewCertificates}, nil)
}
