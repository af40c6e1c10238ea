package workflow

import (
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

// refFor returns the name and the driver of the cluster that the values would make.
func refFor(site *observe.Site, values options.Values) observe.Ref {
	return observe.Ref{
		Name:   values[options.ClusterName].String(),
		Driver: site.Library.Effective(values, options.Driver).String(),
	}
}

// PreviewCreate refuses inputs that can't create a cluster. It returns the inputs together with those that the
// snapshot in fromSnapshot adds.
func PreviewCreate(
	ctx context.Context, site *observe.Site, lineage replace.Lineage, given *options.Parsed,
) (*options.Parsed, error) {
	restore, parsed, err := fromsnapshot.Open(ctx, site, &options.Parsed{Values: given.Values, Unknown: given.Unknown})
	if restore != nil {
		restore.Close()
	}
	if err != nil {
		return parsed, err
	}
	makesNoCluster := parsed.Values[options.DryRun].Bool() || parsed.Values[options.DownloadOnly].Bool()
	if makesNoCluster {
		return parsed, nil
	}

	s := spec.New(site.Library, parsed)
	s.Preview = true
	return parsed, checkNew(ctx, site, lineage, *s)
}

// checkNew fails when a cluster of that spec can't be built on this host. Call it before a predecessor is touched.
func checkNew(ctx context.Context, site *observe.Site, lineage replace.Lineage, s spec.Cluster) error {
	ref := refFor(site, s.Values)
	blank, err := site.Blank(ctx, ref)
	if err != nil {
		return err
	}

	// The predecessor, and whatever has the new cluster's name, give up their ports, so those don't count as taken.
	predecessor := site.At(lineage.Home).Profile(lineage.Predecessor.Name)
	s.Old = options.Values{}
	for _, p := range []*home.Profile{predecessor, site.Profile(ref.Name)} {
		if p.Config == nil {
			continue
		}
		s.Old[options.Ports] = slices.Concat(s.Old[options.Ports], p.ExposedPorts, p.Record.LastWorking[options.Ports])
	}

	_, err = planAndCheck(ctx, loops.ForCluster(&s), blank)
	return err
}

// Create makes a cluster and waits until it is usable. If it returns a cluster together with an error, that cluster
// exists at least in part, and the stack must track it.
func Create(
	ctx context.Context, site *observe.Site, lineage replace.Lineage, values options.Values, request operation.Request,
) (*observe.Cluster, error) {
	restore, parsed, err := fromsnapshot.Open(ctx, site, &options.Parsed{Values: values})
	if err != nil {
		redact := oplog.Redactor(request.Secrets)
		return nil, errors.New(redact(err.Error()))
	}
	if restore != nil {
		defer restore.Close()
	}

	creation := &replace.Creation{Lineage: lineage, Spec: spec.New(site.Library, parsed), Restore: restore}
	ref := refFor(site, parsed.Values)
	work := func(h *operation.Handle) error {
		if err := checkNew(ctx, site, lineage, *creation.Spec); err != nil {
			return err
		}
		return creation.Run(ctx, h, ref)
	}
	c, err := operation.Run(ctx, site, "create", ref, request, work, lineage.Predecessor.Name)

	earlierTryRemains := c != nil && lineage.Retry != "" && c.ID == lineage.Retry
	if creation.Claimed || earlierTryRemains {
		return c, err
	}
	return nil, err
}

// DryRun runs minikube's start for the inputs dryRun and downloadOnly. minikube writes a profile even for those, so
// the run uses a name of its own, and removes that profile afterwards.
func DryRun(ctx context.Context, site *observe.Site, values options.Values, request operation.Request) error {
	ref := observe.Ref{Name: "pulumi-" + home.Digest(request.Owner)[:12]}
	_, err := operation.Run(ctx, site, "dry-run", ref, request, func(h *operation.Handle) error {
		c := h.Cluster
		if c.Machines.Any() || home.Exists(c.Home.MachinePath(c.Name)) {
			return fmt.Errorf("%w: the dry run needs the name %q", machines.ErrTaken, c.Name)
		}
		if err := os.RemoveAll(c.Path()); err != nil {
			return err
		}

		startErr := h.Jobs.Do(ctx, job.Job{Kind: job.Command, Args: boot.CreateArgs(site.Library, values)}, nil)
		removeErr := os.RemoveAll(c.Path())
		if startErr != nil {
			return startErr
		}
		return removeErr
	})
	return err
}
