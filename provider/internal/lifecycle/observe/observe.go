// Package observe finds out what state a cluster is in: its files, its machines and the health of Kubernetes.
//
// An observation is not free of effects, and it is not quite a fixed value:
//
//   - Examining a cluster that has the auto-pause addon wakes it, if the addon has paused it. From then on the cluster
//     is kept awake until the plugin exits. This also happens in a preview. See Cluster.Examine.
//   - In a container of the engine's own, examining a cluster opens the tunnels to its nodes. See container.Caller.
//   - The Machines in an observation update what they have found when a step thaws, removes or recreates a machine
//     through them. See Cluster.Machines.
//
// Cluster.NoteHolder is the one function here that writes to the minikube home.
package observe

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Observe locates a cluster and examines it, which wakes a cluster that the auto-pause addon has paused. It fails
// with ErrForeign when ref's name has gone to another cluster, and with another error when it can't be sure.
func (s *Site) Observe(ctx context.Context, ref Ref) (*Cluster, error) {
	located, err := s.Locate(ctx, ref, oplog.Discard())
	if err != nil {
		return nil, err
	}
	examined, err := located.Examine(ctx)
	if err != nil {
		return nil, unknownStateError(ref.Name, err)
	}
	return examined, nil
}

// LocateNodes finds a cluster and the states of its machines. Containers show their states at once. With any other
// driver it has to examine the cluster, which asks Kubernetes and wakes a cluster that the auto-pause addon has paused.
func (s *Site) LocateNodes(ctx context.Context, ref Ref) (*Cluster, error) {
	c, err := s.Locate(ctx, ref, oplog.Discard())
	if err != nil {
		return nil, err
	}
	if c.Machines.State(c.Name) != job.Unknown {
		return c, nil
	}
	return c.Examine(ctx)
}

// TryLocate gives a goroutine that runs beside an operation an observation of its own. It returns nil after an error,
// and until minikube has written the profile.
func (s *Site) TryLocate(ctx context.Context, name string, log *oplog.Log) *Cluster {
	c, err := s.Locate(ctx, Ref{Name: name}, log)
	if err != nil || c.Config == nil {
		return nil
	}
	return c
}

// NameOf returns the name of the home's cluster with that ID.
func (s *Site) NameOf(ctx context.Context, id string) (string, error) {
	hasID := func(_ string, record *home.Record) bool { return record.ID == id }
	if name := s.Home.FirstWith(hasID); name != "" {
		return name, nil
	}

	// A cluster that the minikube CLI made has no record, so only its machines tell its ID.
	var firstErr error
	for _, name := range s.Home.Names() {
		c, err := s.Locate(ctx, Ref{Name: name}, oplog.Discard())
		if err == nil && c.ID == id {
			return name, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}

	notFound := fmt.Errorf("clusterId: no cluster in %s has that ID. Give the clusterId output of one that exists; "+
		"for another home, set the provider's minikubeHome", s.Home.Dir)
	return "", errors.Join(notFound, firstErr)
}
