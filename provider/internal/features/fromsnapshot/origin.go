package fromsnapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// origin is what fromSnapshot names: a snapshot's file, or a cluster that a replacement has set aside.
type origin struct {
	snapshot.Manifest
	// id is the file's digest, or the cluster's ID.
	id string

	// file and path are set for a file.
	file *snapshot.File
	path string
	// setAside is set for a cluster.
	setAside *observe.Cluster
}

// openOrigin opens a snapshot's file, or the folder of a cluster that is set aside. Its errors read as the rest of a
// sentence that begins with the path.
func openOrigin(ctx context.Context, site *observe.Site, path string) (*origin, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return openSetAside(ctx, site, path)
	}
	return openFile(ctx, path)
}

func openFile(ctx context.Context, path string) (*origin, error) {
	file, err := snapshot.Open(path)
	if err != nil {
		return nil, err
	}
	o := &origin{Manifest: file.Manifest, file: file, path: path}

	if err := file.CheckContents(nil); err != nil {
		o.Close()
		return nil, fmt.Errorf("%w, which need a Restore resource", err)
	}
	o.id, err = file.Verify(ctx)
	if err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func openSetAside(ctx context.Context, site *observe.Site, folder string) (*origin, error) {
	handover, err := home.HandoverIn(folder)
	if err != nil {
		return nil, fmt.Errorf("can't be read: %w", err)
	}
	if handover == nil || !handover.GaveUpName() {
		return nil, errors.New("is a folder, and not that of a cluster that is set aside")
	}

	ref := observe.Ref{Name: handover.Name, ID: handover.ID}
	c, err := site.At(handover.Home().Dir).Locate(ctx, ref, oplog.Discard())
	if err != nil {
		return nil, fmt.Errorf("can't be restored: %w", err)
	}
	if err := checkSetAside(ctx, c); err != nil {
		return nil, fmt.Errorf("can't be restored: %w", err)
	}
	return &origin{Manifest: snapshot.Describe(c), id: c.ID, setAside: c}, nil
}

// checkSetAside fails unless a cluster that is set aside is complete, and of a kind that can be restored.
func checkSetAside(ctx context.Context, c *observe.Cluster) error {
	if c.Presence != observe.SetAside {
		return errors.New("its profile is damaged")
	}
	if err := snapshot.CheckCluster(c.Driver, len(c.Nodes), c.HasKubernetes()); err != nil {
		return err
	}

	// If the volume were gone, the engine would make an empty one as soon as it is used.
	volume := machines.KeptVolume(c.Name, c.Handover.Tag())
	found, err := c.Machines.Engine().Volumes().Matching(ctx, regexp.QuoteMeta(volume))
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("its volume %s is gone", volume)
	}
	return nil
}

// Close closes the snapshot's file, if there is one.
func (o *origin) Close() {
	if o.file != nil {
		_ = o.file.Close() // It was only read.
	}
}

// stage unpacks the saved data into the volume of a new cluster's node.
func (o *origin) stage(ctx context.Context, c *observe.Cluster) error {
	target := c.Machines.Volumes().Contents()
	if o.file == nil {
		return target.Stage(ctx, func(to io.Writer) error {
			return o.setAside.Machines.Volumes().Contents().ExportKept(ctx, o.setAside.Handover.Tag(), to)
		})
	}

	// Mounting the file is the faster way. It counts only if the path still has the file that was verified.
	err := target.StageFile(ctx, o.path)
	if err == nil && o.file.IsAt(o.path) {
		return nil
	}
	if ctx.Err() != nil {
		return err
	}
	c.Log.Notef("the snapshot is sent to the engine, in place of being mounted: %v", err)
	return target.Stage(ctx, o.file.Copy)
}

// Runtime returns the container runtime of the snapshot, or of the cluster that is set aside, at a path. It returns ""
// if it can't tell, and leaves it to the create to say what is wrong.
func Runtime(library *options.Library, source string) string {
	path, _ := home.AbsolutePath(source)
	if file, err := snapshot.Open(path); err == nil {
		defer file.Close()
		const name = options.ContainerRuntime
		parsed := library.Parse(map[string]any{name: file.Settings.Fixed[name]})
		return parsed.Values[name].String()
	}

	handover, _ := home.HandoverIn(path)
	if handover == nil {
		return ""
	}
	profile, err := handover.Profile()
	if err != nil || profile.Config == nil {
		return ""
	}
	return profile.Runtime()
}
