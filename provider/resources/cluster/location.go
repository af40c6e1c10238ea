package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strconv"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// A stack's state can be shared between users and machines, but its cluster runs on only one. The functions in this
// file tell a cluster that is gone from one that is merely somewhere else.

// Here returns this user and machine as USER@HOST.
func Here() string {
	name := strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	host, _ := os.Hostname() // all machines without a name count as the same
	return name + "@" + host
}

// setLocation records that the cluster was found here, and on which container engine.
func (s *State) setLocation(ctx context.Context, c *observe.Cluster) {
	s.Location = Here()
	if s.EngineID == "" && c.HasData() {
		s.EngineID = c.EngineID(ctx)
	}
}

// mayRunElsewhere reports whether a cluster is absent here, but may still run for another user or on another machine.
// configured is the site of the minikube home that the provider is configured with.
func (s State) mayRunElsewhere(ctx context.Context, c *observe.Cluster, configured *observe.Site) bool {
	if c.Presence != observe.Absent || s.Location == Here() {
		return false
	}

	// Release 0.1.0 stored no location. Its cluster counts as a local one if its home is local.
	homeExists := home.Exists(s.MinikubeHome)
	homeIsLocal := homeExists || s.MinikubeHome == configured.Home.Dir
	if s.Location == "" && homeIsLocal {
		return false
	}

	// The same home and the same engine mean that this machine has only got a new name.
	sameMachine := homeExists && s.EngineID != "" && s.EngineID == c.EngineID(ctx)
	return !sameMachine
}

// describeLocation returns the first sentence of a message about a cluster that may run elsewhere.
func (s State) describeLocation(c *observe.Cluster) string {
	maker := cmp.Or(s.Location, "another user or machine")
	return fmt.Sprintf("The cluster %q was made by %s in %s, and may still run there", c.Name, maker, s.MinikubeHome)
}
