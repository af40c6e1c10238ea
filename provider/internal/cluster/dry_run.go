package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
)

// DryRun runs a dryRun or a downloadOnly. minikube writes a profile even for those, so they use
// a name of their own, which goes afterwards.
func (m *Manager) DryRun(ctx context.Context, request Request) error {
	_, err := m.operate(ctx, "dry-run", Ref{Name: "pulumi-" + home.Digest(request.Owner)[:12]}, request, func(c *Cluster) error {
		if c.machines.Any() || home.Exists(c.Home.MachinePath(c.Name)) {
			return fmt.Errorf("%w: the dry run needs the name %q", machines.ErrTaken, c.Name)
		}
		if err := os.RemoveAll(c.Path()); err != nil {
			return err
		}
		failure := c.jobs().Do(ctx, job.Job{Kind: job.Command, Args: createArgs(m.Library, request.Values)}, nil)
		return cmp.Or(failure, os.RemoveAll(c.Path()))
	})
	return err
}
