package observe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// ErrForeign says that the name now belongs to a cluster other than the one that was asked for.
var ErrForeign = errors.New("the name now belongs to someone else's cluster")

// ErrReplaced wraps ErrForeign. It says that the name has gone to the cluster's own replacement.
var ErrReplaced = fmt.Errorf("the cluster was replaced, and %w", ErrForeign)

// Ref names a cluster as it was last seen. For a cluster that was never seen, only Name is set.
type Ref struct {
	Name   string
	ID     string
	Driver string
	// Engine identifies the Docker engine that had the cluster's containers.
	Engine string
	// Certificate is the administrator's client certificate. It tells the cluster from another one of the same name
	// when no container and no record is left.
	Certificate string
}

// identify sets the ID and the Presence of a located cluster. It fails with ErrForeign if that is not ref's cluster.
func identify(c *Cluster, ref Ref) error {
	if c.Handover != nil && c.Handover.Aside && c.Config != nil {
		describeSetAside(c)
		return nil
	}

	c.Presence = presenceOf(c)
	c.ID = c.Machines.Identity()
	if c.HalfBuilt() || slices.Contains(c.Record.FormerIDs, c.ID) {
		c.ID = c.Record.ID
	}
	if ref.ID == "" || ref.ID == c.ID {
		return nil
	}

	isSuccessor := ref.ID == c.Record.Predecessor || slices.Contains(c.Record.FormerIDs, ref.ID)
	if isSuccessor {
		return identifySuccessor(c, ref)
	}

	if c.ID != "" || (c.Presence == Present && hasOtherCertificate(c, ref.Certificate)) {
		return fmt.Errorf("the cluster %q was deleted, and %w", c.Name, ErrForeign)
	}
	if c.Presence == Present {
		// Only a volume is left, and the cluster has no record. Nothing says that it is not ref's.
		c.ID = ref.ID
	}
	return nil
}

func describeSetAside(c *Cluster) {
	c.ID = c.Handover.ID
	c.Presence = SetAside
	c.Status = Stopped
	c.Reason = "a replacement set it aside"
	if c.HasKubernetes() {
		c.Version = c.KubernetesConfig.KubernetesVersion
	}
}

// identifySuccessor handles a name that has gone from ref's cluster to its successor. Until a stack tracks the
// successor, it counts as a half-built remainder of ref's cluster.
func identifySuccessor(c *Cluster, ref Ref) error {
	if c.Record.Tracked {
		return ErrReplaced
	}
	c.ID = ref.ID
	c.Presence = HalfBuilt
	c.HasUnfinishedSuccessor = true
	return nil
}

// hasOtherCertificate reports whether the profile's client certificate is known to differ from the given one.
func hasOtherCertificate(c *Cluster, certificate string) bool {
	access, _ := kubeconfig.ReadAccess(c.Profile)
	return certificate != "" && access != nil && string(access.ClientCertificate) != certificate
}

func presenceOf(c *Cluster) Presence {
	switch {
	case c.HalfBuilt():
		return HalfBuilt
	case !c.Machines.Any() && !c.OnDisk():
		return Absent
	case c.Config == nil || c.Machines.State(c.Name) == job.Missing:
		return Remains
	}
	return Present
}
