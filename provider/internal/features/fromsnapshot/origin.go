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

	// file is set when the origin is a snapshot's file.
	file *snapshot.File
	// setAside is set when the origin is a cluster.
	setAside *observe.Cluster
}

// openOrigin opens a snapshot's file, or the folder of a cluster that is set aside. Its errors read as the rest of a
// sentence that begins with the path.
func openOrigin(ctx context.Context, site *observe.Site, ref snapshot.Ref) (*origin, error) {
	if info, err := os.Stat(ref.Path); err == nil && info.IsDir() {
		return openSetAside(ctx, site, ref.Path)
	}
	return openFile(ctx, ref)
}

// refOf returns the path and the passphrase that a cluster's inputs give.
func refOf(values options.Values) (snapshot.Ref, error) {
	path, err := home.AbsolutePath(values[options.FromSnapshot].String())
	return snapshot.Ref{Path: path, Passphrase: values[options.FromSnapshotPassphrase].String()}, err
}

func openFile(ctx context.Context, ref snapshot.Ref) (*origin, error) {
	file, err := snapshot.Open(ref)
	if err != nil {
		return nil, err
	}
	o := &origin{Manifest: file.Manifest, file: file}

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

	// The file that was verified is streamed. If it were mounted by its path, a desktop engine's file sharing could
	// serve stale content, and an encrypted file would need a plain copy.
	return target.Stage(ctx, o.file.Copy)
}

// Runtime returns the container runtime of the snapshot, or of the cluster that is set aside, in fromSnapshot. It
// returns "" if it can't tell, and leaves it to the create to say what is wrong.
func Runtime(library *options.Library, values options.Values) string {
	ref, _ := refOf(values)
	if file, err := snapshot.Open(ref); err == nil {
		defer file.Close()
		const name = options.ContainerRuntime
		parsed := library.Parse(map[string]any{name: file.Settings.Fixed[name]})
		return parsed.Values[name].String()
	}

	handover, _ := home.HandoverIn(ref.Path)
	if handover == nil {
		return ""
	}
	profile, err := handover.Profile()
	if err != nil || profile.Config == nil {
		return ""
	}
	return profile.Runtime()
}
