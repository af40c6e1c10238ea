package fromsnapshot

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/boot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/diversion"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

//go:embed forget_server.sh
var forgetServerScript string

// hostAddressScript prints the address that a node has for the name $1.
const hostAddressScript = `awk -v name="$1" '$2 == name { print $1; exit }' /etc/hosts`

// Follow is part of boot.Seed. It begins to unpack the saved data as soon as the node has a volume, and gives the node
// that data while minikube holds it.
func (r *Restore) Follow(
	ctx context.Context,
	e job.Event,
	observeNow boot.Locator,
	abort context.CancelCauseFunc,
) error {
	if e.Type != job.EventVolume && e.Type != job.EventHold {
		return nil
	}
	c := observeNow(ctx)
	// A further event after the node has got the data means that minikube is making the node again.
	if c == nil || r.rebinding != nil {
		return errors.New("the node that was to get the snapshot's data is gone")
	}
	r.background.Wait()

	if e.Type == job.EventVolume {
		r.stageDuringBoot(ctx, c, abort)
		return nil
	}
	if err := r.useSavedData(ctx, c); err != nil {
		return fmt.Errorf("unpacking the snapshot: %w", err)
	}
	r.startRebinding(ctx, c)
	return nil
}

// Wait is part of boot.Seed.
func (r *Restore) Wait() { r.background.Wait() }

// stageDuringBoot unpacks the saved data in the background while the node boots. That fails where minikube has settled
// on another name for the base image, and useSavedData then tries again.
func (r *Restore) stageDuringBoot(ctx context.Context, c *observe.Cluster, abort context.CancelCauseFunc) {
	c.Log.Status("Unpacking the snapshot")
	r.background.Go(func() {
		err := r.stage(ctx, c)
		r.staged = err == nil
		// On a full disk the node's runtime would fail first, and not say why.
		if err != nil && strings.Contains(err.Error(), "No space left on device") {
			abort(fmt.Errorf("unpacking the snapshot: %w", err))
		}
	})
}

// useSavedData gives the node the saved data, and first unpacks that if it has not been done.
func (r *Restore) useSavedData(ctx context.Context, c *observe.Cluster) error {
	if !r.staged {
		if err := r.stage(ctx, c); err != nil {
			return err
		}
	}
	c.Log.Status("Giving the node the snapshot's data")
	return c.Machines.Volumes().Contents().UseStaged(ctx)
}

// startRebinding begins, in the background, to fit the saved objects to the new node.
func (r *Restore) startRebinding(ctx context.Context, c *observe.Cluster) {
	r.cluster = c
	r.rebinding = &kube.Rebinding{From: r.Name, To: c.Name, Address: c.Nodes[0].IP}

	r.background.Go(func() {
		if _, err := c.Machines.Shell(ctx, c.Name, forgetServerScript, vmpath.GuestKubernetesCertsDir); err != nil {
			c.Log.Notef("the saved API server's lease could not be removed, and will expire: %v", err)
		}
	})

	// The sooner the saved pods go, the less the new node does for them. Finish completes what this leaves undone.
	r.background.Go(func() {
		rebound := func(ctx context.Context) (bool, error) {
			err := r.rebind(ctx)
			return err == nil, nil
		}
		_ = wait.PollUntilContextCancel(ctx, operation.PollInterval/2, false, rebound)
	})
}

// rebind fits the saved objects to the new node. It is repeated until it succeeds, and skips what is done already.
func (r *Restore) rebind(ctx context.Context) error {
	if r.api == nil {
		api, err := r.cluster.Connect(ctx)
		if err != nil {
			return err
		}
		r.api = api
	}

	// This comes first, since kubeadm and minikube are about to write objects that a webhook may have to admit.
	if r.webhooks == nil {
		webhooks, err := r.api.NarrowAdmission(ctx)
		if err != nil {
			return err
		}
		r.webhooks = webhooks
	}

	// The saved cluster's HostServices routed to containers that this cluster does not have.
	if err := diversion.RemoveAll(ctx, r.api); err != nil {
		return err
	}

	if r.rebinding.CACertificate == "" {
		if err := r.readHostAddressAndCA(ctx); err != nil {
			return err
		}
	}
	return r.rebinding.Run(ctx, r.api)
}

// readHostAddressAndCA gives the rebinding the two values that minikube writes only during the start.
func (r *Restore) readHostAddressAndCA(ctx context.Context) error {
	c := r.cluster
	hostAddress, err := c.Machines.Shell(ctx, c.Name, hostAddressScript, constants.HostAlias)
	if err != nil {
		return err
	}
	caPath, _, _ := c.Credentials()
	ca, err := os.ReadFile(caPath)
	if err != nil {
		return err
	}

	r.rebinding.HostAddress = hostAddress
	r.rebinding.CACertificate = string(ca)
	return nil
}
