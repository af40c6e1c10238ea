package fromsnapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// origin is what fromSnapshot names: a file, or a cluster that is set aside.
type origin struct {
	snapshot.Manifest
	// id tells it from any other.
	id string
	// file and its path are set, or else kept.
	file *snapshot.File
	path string
	kept *observe.Cluster
}

// Close ends the use of a file.
func (o *origin) Close() {
	if o.file != nil {
		_ = o.file.Close() // it was only read
	}
}

// stage unpacks it into the volume of a new cluster's node.
func (o *origin) stage(ctx context.Context, c *observe.Cluster) error {
	if o.file == nil {
		return c.Machines.Volumes().Contents().Stage(ctx, func(to io.Writer) error {
			return o.kept.Machines.Volumes().Contents().ExportKept(ctx, o.kept.Handover.Tag(), to)
		})
	}
	err := c.Machines.Volumes().Contents().StageFile(ctx, o.path)
	if err == nil && o.file.IsAt(o.path) || ctx.Err() != nil {
		return err
	}
	c.Log.Notef("the snapshot is sent to the engine, in place of being mounted: %v", err)
	return c.Machines.Volumes().Contents().Stage(ctx, o.file.Copy)
}

func originInFile(ctx context.Context, path string) (*origin, error) {
	file, err := snapshot.Open(path)
	if err != nil {
		return nil, err
	}
	var digest string
	if err = file.Holds(nil); err != nil {
		err = fmt.Errorf("%w, which a Restore puts back", err)
	} else {
		digest, err = file.Verify(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &origin{Manifest: file.Manifest, id: digest, file: file, path: path}, nil
}

// Open returns nil without fromSnapshot. Otherwise it also returns the inputs as they then count.
func Open(ctx context.Context, site *observe.Site, given *options.Parsed) (*Restore, *options.Parsed, error) {
	if given.Values[options.FromSnapshot] == nil {
		return nil, given, nil
	}
	path, err := home.AbsolutePath(given.Values[options.FromSnapshot].String())
	if err != nil {
		return nil, nil, fmt.Errorf("fromSnapshot: %w", err)
	}
	var from *origin
	if info, _ := os.Stat(path); info != nil && info.IsDir() {
		from, err = originSetAside(ctx, site, path)
	} else {
		from, err = originInFile(ctx, path)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("fromSnapshot: %s %w. Give a whole snapshot, or remove fromSnapshot to create an empty cluster", path, err)
	}
	restoring := rules.Restoring(site.Library, from.Settings, from.Driver, given)
	var failures []error
	if from.Architecture != runtime.GOARCH {
		failures = append(failures, fmt.Errorf("fromSnapshot: %s was saved on %q, and this machine is %s; save one here", path, from.Architecture, runtime.GOARCH))
	}
	if options.CheckName(from.Name) != nil {
		failures = append(failures, errors.New("fromSnapshot: has a cluster's name that is not valid"))
	}
	for _, conflict := range restoring.Failures {
		failures = append(failures, fmt.Errorf("%s: %s", conflict.Property, conflict.Reason))
	}
	if failures != nil {
		from.Close()
		return nil, nil, errors.Join(failures...)
	}
	return &Restore{origin: from, running: restoring.Values.Running()}, restoring, nil
}

func originSetAside(ctx context.Context, site *observe.Site, folder string) (*origin, error) {
	handover, err := home.HandoverIn(folder)
	if err != nil {
		return nil, fmt.Errorf("can't be read: %w", err)
	} else if handover == nil || !handover.GaveUpName() {
		return nil, errors.New("is a folder, and not that of a cluster that is set aside")
	}
	kept, err := site.At(handover.Home().Dir).Locate(ctx, observe.Ref{Name: handover.Name, ID: handover.ID}, oplog.Discard())
	if err == nil && kept.Presence != observe.SetAside {
		err = errors.New("its profile is damaged")
	}
	if err == nil {
		err = step.Run(ctx, step.Result(snapshot.CheckOn(kept.Driver, len(kept.Nodes), kept.HasKubernetes())), step.On(kept, checkKeptVolume))
	}
	if err != nil {
		return nil, fmt.Errorf("can't be restored: %w", err)
	}
	return &origin{Manifest: snapshot.Describe(kept), id: kept.ID, kept: kept}, nil
}

// checkKeptVolume comes before a use of it, for which the engine would make an empty one.
func checkKeptVolume(ctx context.Context, c *observe.Cluster) error {
	name := machines.KeptVolume(c.Name, c.Handover.Tag())
	found, err := c.Machines.Engine().Volumes().Matching(ctx, regexp.QuoteMeta(name))
	if err == nil && len(found) == 0 {
		return fmt.Errorf("its volume %s is gone", name)
	}
	return err
}

// Runtime returns that of a snapshot or of a cluster that is set aside, or "". The create says what is wrong with either.
func Runtime(library *options.Library, source string) string {
	path, _ := home.AbsolutePath(source)
	if file, err := snapshot.Open(path); err == nil {
		defer file.Close()
		return library.Parse(map[string]any{options.ContainerRuntime: file.Settings.Fixed[options.ContainerRuntime]}).Values[options.ContainerRuntime].String()
	}
	if handover, _ := home.HandoverIn(path); handover != nil {
		if p, err := handover.Profile(); err == nil && p.Config != nil {
			return p.Runtime()
		}
	}
	return ""
}
