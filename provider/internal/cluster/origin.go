package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/snapshot"
)

// origin is what fromSnapshot names: a file, or a cluster that is set aside.
type origin struct {
	snapshot.Manifest
	// id tells it from any other.
	id string
	// file and its path are set, or else kept.
	file *snapshot.File
	path string
	kept *Cluster
}

func (o *origin) close() {
	if o != nil && o.file != nil {
		_ = o.file.Close() // it was only read
	}
}

// stage unpacks it into the volume of a new cluster's node.
func (o *origin) stage(ctx context.Context, c *Cluster) error {
	if o.file == nil {
		return c.machines.Volumes().Stage(ctx, func(to io.Writer) error { return o.kept.machines.Volumes().Export(ctx, o.kept.handover.Tag(), to) })
	}
	err := c.machines.Volumes().StageFile(ctx, o.path)
	if err == nil && o.file.IsAt(o.path) || ctx.Err() != nil {
		return err
	}
	c.log.Notef("the snapshot is sent to the engine, in place of being mounted: %v", err)
	return c.machines.Volumes().Stage(ctx, o.file.Copy)
}

func (o *origin) identity() string {
	if o == nil {
		return ""
	}
	return o.id
}

// CheckRestore refuses inputs that can't create a cluster from their fromSnapshot, and returns them as they then count.
func (m *Manager) CheckRestore(ctx context.Context, given *options.Parsed) (*options.Parsed, error) {
	from, restoring, err := m.openOrigin(ctx, &options.Parsed{Values: given.Values, Unknown: given.Unknown})
	from.close()
	return restoring, err
}

// openOrigin returns nil without fromSnapshot. Otherwise it also returns the inputs as they then count.
func (m *Manager) openOrigin(ctx context.Context, given *options.Parsed) (*origin, *options.Parsed, error) {
	if given.Values[options.FromSnapshot] == nil {
		return nil, given, nil
	}
	path, err := home.AbsolutePath(given.Values[options.FromSnapshot].String())
	if err != nil {
		return nil, nil, fmt.Errorf("fromSnapshot: %w", err)
	}
	var from *origin
	if info, _ := os.Stat(path); info != nil && info.IsDir() {
		from, err = m.originSetAside(ctx, path)
	} else {
		from, err = originInFile(ctx, path)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("fromSnapshot: %s %w. Give a whole snapshot, or remove fromSnapshot to create an empty cluster", path, err)
	}
	restoring := m.Library.Restoring(from.Settings, from.Driver, given)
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
		from.close()
		return nil, nil, errors.Join(failures...)
	}
	return from, restoring, nil
}

func originInFile(ctx context.Context, path string) (*origin, error) {
	file, err := snapshot.Open(path)
	if err != nil {
		return nil, err
	}
	digest, err := file.Verify(ctx)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &origin{Manifest: file.Manifest, id: digest, file: file, path: path}, nil
}

func (m *Manager) originSetAside(ctx context.Context, folder string) (*origin, error) {
	handover, err := home.HandoverIn(folder)
	if err != nil {
		return nil, fmt.Errorf("can't be read: %w", err)
	} else if handover == nil || !handover.Away() {
		return nil, errors.New("is a folder, and not that of a cluster that is set aside")
	}
	kept, err := m.at(handover.Home().Dir).locate(ctx, Ref{Name: handover.Name, ID: handover.ID}, oplog.Discard())
	if err == nil && kept.Presence != SetAside {
		err = errors.New("its profile is damaged")
	}
	if err == nil {
		err = inOrder(ctx, local(kept.CheckSnapshot), kept.checkKeptVolume)
	}
	if err != nil {
		return nil, fmt.Errorf("can't be restored: %w", err)
	}
	return &origin{Manifest: kept.manifest(), id: kept.ID, kept: kept}, nil
}

// checkKeptVolume comes before a use of it, for which the engine would make an empty one.
func (c *Cluster) checkKeptVolume(ctx context.Context) error {
	name := machines.KeptVolume(c.Name, c.handover.Tag())
	found, err := c.machines.Engine().Volumes(ctx, regexp.QuoteMeta(name))
	if err == nil && len(found) == 0 {
		return fmt.Errorf("its volume %s is gone", name)
	}
	return err
}
