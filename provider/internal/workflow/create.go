package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/fromsnapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

func refFor(site *observe.Site, values options.Values) observe.Ref {
	return observe.Ref{Name: values[options.ClusterName].String(), Driver: site.Library.Effective(values, options.Driver).String()}
}

// PreviewCreate refuses inputs that can't create a cluster, and returns them as they count with their fromSnapshot.
func PreviewCreate(ctx context.Context, site *observe.Site, lineage replace.Lineage, given *options.Parsed) (*options.Parsed, error) {
	from, parsed, err := fromsnapshot.Open(ctx, site, &options.Parsed{Values: given.Values, Unknown: given.Unknown})
	if from != nil {
		from.Close()
	}
	if err != nil || parsed.Values[options.DryRun].Bool() || parsed.Values[options.DownloadOnly].Bool() {
		return parsed, err
	}
	s := spec.New(site.Library, parsed)
	s.Preview = true
	return parsed, checkNew(ctx, site, lineage, *s)
}

// checkNew comes before a predecessor is touched.
func checkNew(ctx context.Context, site *observe.Site, lineage replace.Lineage, s spec.Cluster) error {
	ref := refFor(site, s.Values)
	blank, err := site.Blank(ctx, ref)
	if err != nil {
		return err
	}
	s.Old = options.Values{}
	for _, p := range []*home.Profile{site.At(lineage.Home).Profile(lineage.Predecessor.Name), site.Profile(ref.Name)} {
		if p.Config != nil {
			s.Old[options.Ports] = slices.Concat(s.Old[options.Ports], p.ExposedPorts, p.Record.LastWorking[options.Ports])
		}
	}
	_, err = check(ctx, loops.ForCluster(&s), blank)
	return err
}

// Create makes a cluster and waits until it is usable. When it fails with a cluster, that is what exists and must be tracked.
func Create(ctx context.Context, site *observe.Site, lineage replace.Lineage, values options.Values, request operation.Request) (*observe.Cluster, error) {
	from, parsed, err := fromsnapshot.Open(ctx, site, &options.Parsed{Values: values})
	if err != nil {
		return nil, errors.New(oplog.Redactor(request.Secrets)(err.Error()))
	}
	creation, ref := &replace.Creation{Lineage: lineage, Spec: spec.New(site.Library, parsed), Restore: from}, refFor(site, parsed.Values)
	if from != nil {
		defer from.Close()
	}
	c, err := operation.Run(ctx, site, "create", ref, request, func(h *operation.Handle) error {
		if err := checkNew(ctx, site, lineage, *creation.Spec); err != nil {
			return err
		}
		return creation.Run(ctx, h, ref)
	}, lineage.Predecessor.Name)
	if firstTryStands := c != nil && lineage.Retry != "" && c.ID == lineage.Retry; !creation.Claimed && !firstTryStands {
		return nil, err
	}
	return c, err
}

// DryRun runs a dryRun or a downloadOnly. minikube writes a profile even for those, so they use
// a name of their own, which goes afterwards.
func DryRun(ctx context.Context, site *observe.Site, values options.Values, request operation.Request) error {
	_, err := operation.Run(ctx, site, "dry-run", observe.Ref{Name: "pulumi-" + home.Digest(request.Owner)[:12]}, request, func(h *operation.Handle) error {
		if h.Cluster.Machines.Any() || home.Exists(h.Cluster.Home.MachinePath(h.Cluster.Name)) {
			return fmt.Errorf("%w: the dry run needs the name %q", machines.ErrTaken, h.Cluster.Name)
		}
		if err := os.RemoveAll(h.Cluster.Path()); err != nil {
			return err
		}
		failure := h.Jobs.Do(ctx, job.Job{Kind: job.Command, Args: boot.CreateArgs(site.Library, values)}, nil)
		return cmp.Or(failure, os.RemoveAll(h.Cluster.Path()))
	})
	return err
}
