package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// stateAfterOperation returns the outputs after a create or an update that has changed things. failure is the
// operation's error, or nil. Any error is returned as a partial failure, so that Pulumi stores the outputs.
func stateAfterOperation(
	ctx context.Context, c *observe.Cluster, prior State, values options.Values, failure error,
) (State, error) {
	state, stateErr := stateOf(c, prior)
	stoppedOnPurpose := c.Status == observe.Stopped && !values.Running()
	if stateErr == nil && stoppedOnPurpose {
		stateErr = state.lockKubeconfig()
	}
	state.setLocation(ctx, c)

	if failure != nil || stateErr != nil {
		state.Status = observe.Degraded
		return state, protocol.Partial(errors.Join(failure, stateErr))
	}
	return state, nil
}

// stateOf returns the outputs for an observed cluster. What can't be observed now keeps its prior value. After an
// error, all outputs but the kubeconfig are still set.
func stateOf(c *observe.Cluster, prior State) (State, error) {
	state := prior
	state.ClusterName = c.Name
	state.ClusterID = cmp.Or(c.ID, prior.ClusterID)
	state.MinikubeHome = c.Site.Home.Dir
	state.DriverInUse = c.Driver
	state.Status = c.Status
	state.ServerVersion = cmp.Or(c.Version, prior.ServerVersion)

	state.NodeList = NodeList(c, "")
	if len(state.NodeList) > 0 {
		state.IP = state.NodeList[0].IP
	}

	err := state.updateAccess(c)
	return state, err
}

// updateAccess updates the API server's address, the credentials and the kubeconfig.
func (s *State) updateAccess(c *observe.Cluster) error {
	hadAccess := s.Host != ""
	if c.Access == nil {
		if !hadAccess {
			s.Kubeconfig = refusingKubeconfig(c.Name, whyNoAccess(c))
		}
		return nil
	}

	// An address that can change with each start is known only while the first node runs.
	addressIsUnknown := c.Access.Movable && !c.FirstNodeRuns()
	if addressIsUnknown && hadAccess {
		return nil
	}

	s.Host = c.Access.Host
	s.ClusterCACertificate = string(c.Access.CA)
	s.ClientCertificate = string(c.Access.ClientCertificate)
	s.ClientKey = string(c.Access.ClientKey)
	current, err := c.Access.Kubeconfig(c.Name)
	if err != nil {
		return err
	}

	// The stored kubeconfig stays if it differs only by what this provider has added to it on purpose.
	onlyHasComment := strings.HasPrefix(s.Kubeconfig, current+reconnectComment)
	staysLocked := c.Status == observe.Stopped && kubeconfig.IsLocked(s.Kubeconfig)
	if !onlyHasComment && !staysLocked {
		s.Kubeconfig = current
	}
	return nil
}

func whyNoAccess(c *observe.Cluster) string {
	switch {
	case c.Presence == observe.Present && c.Version == "":
		return "noKubernetes is set"
	case c.Presence == observe.SetAside:
		return "it is set aside"
	default:
		return "its creation did not finish"
	}
}

// refusingKubeconfig returns a kubeconfig on which every client fails at once, with the cause in its error. With an
// empty one, the Kubernetes provider would use the user's current cluster.
func refusingKubeconfig(clusterName, cause string) string {
	message := fmt.Sprintf("the minikube cluster %s has no Kubernetes to connect to, because %s", clusterName, cause)
	return kubeconfig.Refusing(message)
}

// lockKubeconfig makes clients of a cluster with `running: false` fail at once. The Kubernetes provider would otherwise
// take most of a minute to give up on the stopped cluster.
func (s *State) lockKubeconfig() error {
	if s.Host == "" {
		return nil // the cluster has no Kubernetes, so its kubeconfig already refuses
	}

	stopCommand := "minikube stop -p " + s.ClusterName
	if driver.IsKIC(s.DriverInUse) && len(s.NodeList) == 1 {
		stopCommand = s.DriverInUse + " stop " + s.ClusterName
	}
	message := fmt.Sprintf("the minikube cluster %s has running: false. "+
		"A program with a Chart needs it running; stop that with `%s`", s.ClusterName, stopCommand)

	locked, err := kubeconfig.Locked(s.Kubeconfig, message)
	if err != nil {
		return err
	}
	s.Kubeconfig = locked
	return nil
}

// NodeList describes the nodes of a pool. For "", it describes the nodes that are in no pool.
func NodeList(c *observe.Cluster, pool string) []Node {
	list := []Node{}
	for _, n := range c.NodesOf(pool) {
		node := Node{Name: c.Machine(n), IP: n.IP, Role: "worker"}
		if n.ControlPlane {
			node.Role = "control-plane"
		}

		runs := c.Presence == observe.Present && c.StateOf(n) == job.Running
		if runs {
			node.Ready = !c.HasKubernetes() || c.NodeProblem(n) == ""
		}
		list = append(list, node)
	}
	return list
}
