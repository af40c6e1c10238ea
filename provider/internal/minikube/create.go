package minikube

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// ErrTaken says that a create would touch a cluster or a pool that exists.
var ErrTaken = errors.New("the name is taken")

// Create makes a cluster and waits until it is usable. When it fails with a cluster, that is what
// exists and must be tracked. predecessor is the ID of the cluster that it replaces, or "".
func (e *Engine) Create(ctx context.Context, predecessor string, request Request) (*Cluster, error) {
	ref, claimed := e.refFor(request.Values), false
	c, err := e.operate(ctx, "create", ref, request, func(op *operation) error {
		if err := op.claim(ctx, predecessor); err != nil {
			return err
		}
		claimed = true
		err := op.build(ctx)
		if err != nil && ctx.Err() == nil && op.nothingBuilt() && os.RemoveAll(op.profilePath(ref.Name)) == nil {
			claimed = false
			return err
		}
		if err == nil {
			err = op.settle(ctx, op.addonChange(nil, true))
		}
		// After a cancellation the caller may be dead, and the next create must be able to resume.
		if ctx.Err() == nil {
			op.c.record.Tracked = true
			err = cmp.Or(err, op.saveRecord())
		}
		return err
	})
	if !claimed {
		return nil, err
	}
	return c, err
}

func (e *Engine) refFor(values options.Values) Ref {
	return Ref{Name: values["clusterName"].String(), Driver: e.Library.Effective(values, "driver").String()}
}

// CheckFree fails when Create would refuse the request's name.
func (e *Engine) CheckFree(ctx context.Context, request Request) error {
	c, err := e.locate(ctx, e.refFor(request.Values))
	if err != nil {
		return err
	}
	return e.checkFree(ctx, c, request.Owner)
}

func (e *Engine) checkFree(ctx context.Context, c *Cluster, owner string) error {
	if _, err := e.kubeconfig.survey(c.Name, c.record.Server); err != nil {
		return err
	}
	switch ours := c.record.Owner == digest(owner); {
	case ours && !c.record.Tracked:
		return nil
	case ours:
		return fmt.Errorf("%w: the cluster %q exists. To make it anew, destroy it first; to take it into this stack, import it", ErrTaken, c.Name)
	case c.Presence != Absent:
		return fmt.Errorf("%w: a cluster or container named %q exists. Choose another clusterName, import the cluster, "+
			"or, if this resource is to replace it, destroy it first", ErrTaken, c.Name)
	case !c.inContainers():
		return nil
	}
	volumes, err := c.engine.volumesOf(ctx, c.Name)
	if len(volumes) > 0 {
		return fmt.Errorf("%w: minikube would use and later remove the volume %q. Choose another clusterName, or remove the volume",
			ErrTaken, volumes[0])
	}
	return err
}

// claim marks the name as this resource's, after making sure that nothing else has it.
func (op *operation) claim(ctx context.Context, predecessor string) error {
	c := op.c
	if err := op.checkFree(ctx, c, op.Owner); err != nil {
		return err
	}
	if c.Presence != Absent {
		op.status("Removing what an interrupted create left")
		if err := op.erase(ctx); err != nil {
			return err
		}
	}
	op.c = &Cluster{
		Ref: Ref{Name: c.Name, ID: digest(rand.Text()), Driver: c.Driver}, Presence: HalfBuilt, Status: Degraded, engine: c.engine,
	}
	op.c.record = &record{Format: recordFormat, Owner: digest(op.Owner), ID: op.c.ID, Predecessor: predecessor, Unfinished: true, StartArgs: op.startArgs()}
	if err := op.saveRecord(); err != nil {
		_ = os.RemoveAll(op.profilePath(c.Name)) // an empty folder would make the name look taken
		return err
	}
	return nil
}

func (op *operation) startArgs() []string {
	return op.Values.Args(func(o *options.Option) bool { return o.Resend })
}

// createArgs returns the command that makes the cluster. Addons follow in a job of their own,
// because `start` only warns when one fails.
func (e *Engine) createArgs(values options.Values) []string {
	values = maps.Clone(values)
	if wait := values["wait"]; wait != nil {
		values["wait"] = waitList(wait)
	}
	if !options.Named("baseImage").UsedBy(cmp.Or(e.Library.Effective(values, "driver").String(), "docker")) {
		delete(values, "baseImage") // minikube would refuse it; Check has warned
	}
	args := append([]string{"start"}, values.Args(func(o *options.Option) bool { return o.Name != "addons" && o.Name != "clusterName" })...)

	// This machine's version setting must not decide whether there is Kubernetes at all.
	ambient := e.Library.Unset(options.Named("kubernetesVersion")).String()
	switch {
	case values["noKubernetes"].Bool() && ambient != "":
		args = append(args, "--kubernetes-version=")
	case values["kubernetesVersion"] == nil && "v"+strings.TrimPrefix(ambient, "v") == constants.NoKubernetesVersion:
		args = append(args, "--kubernetes-version=stable")
	}
	return args
}

// build runs minikube's first start.
func (op *operation) build(ctx context.Context) error {
	values := maps.Clone(op.Values)
	if !values["noKubernetes"].Bool() {
		values["apiserverNames"] = append(slices.Clone(values["apiserverNames"]), op.c.ID+serverNameSuffix)
	}
	j := job{Kind: jobCommand, Args: op.createArgs(values)}
	baseImage := options.Named("baseImage")
	if image := op.Library.Effective(op.Values, baseImage.Name); !image.Equal(op.Library.Builtin(baseImage)) {
		j.BaseImage = image.String()
	}
	failure := op.runStartQuickly(ctx, j, func() {
		// minikube removes the profile's folder before it tries again or tries another driver.
		if !exists(op.profilePath(op.c.Name, recordFile)) {
			_ = op.saveRecord() // written again, and checked, below
		}
	})
	if err := op.saveRecord(); failure != nil || err != nil {
		return cmp.Or(failure, err)
	}

	c, err := op.locate(ctx, op.c.Ref)
	if err != nil {
		return err
	}
	c.record.Built, c.record.Daemon = true, c.engine.identity(ctx)
	c.record.ID = op.identity(c)
	c.ID, c.Presence = c.record.ID, op.presence(c)
	if err := c.RequirePresent(op.Home); err != nil {
		return err
	}
	op.c = c
	if op.Library.Effective(op.Values, "driver") == nil { // Check could not know the driver
		for _, unused := range options.UnusedBy(c.Driver, op.Values) {
			op.warning(unused.Property + " " + unused.Reason)
		}
	}
	op.log.hide(slices.Concat(op.Secrets, possibleSecrets(c.profile)))
	if err := op.saveProfile(); err != nil {
		return err
	}
	return op.examine(ctx, c)
}

// nothingBuilt reports whether minikube gave up before it made a machine, a volume or a network.
func (op *operation) nothingBuilt() bool {
	return !op.c.record.Built && !exists(op.profilePath(op.c.Name, profileFile)) && !exists(op.machinePath(op.c.Name))
}

// Rehearse runs a dryRun or a downloadOnly. minikube writes a profile even for those, so they use
// a name of their own, which goes afterwards.
func (e *Engine) Rehearse(ctx context.Context, request Request) error {
	ref := Ref{Name: "pulumi-" + digest(request.Owner)[:12]}
	_, err := e.operate(ctx, "rehearsal", ref, request, func(op *operation) error {
		if len(op.c.containers) > 0 || exists(e.machinePath(ref.Name)) {
			return fmt.Errorf("%w: the rehearsal needs the name %q", ErrTaken, ref.Name)
		}
		if err := os.RemoveAll(e.profilePath(ref.Name)); err != nil {
			return err
		}
		failure := op.run(ctx, job{Kind: jobCommand, Args: e.createArgs(request.Values)}, nil)
		return cmp.Or(failure, os.RemoveAll(e.profilePath(ref.Name)))
	})
	return err
}
