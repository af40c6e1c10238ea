package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi-go-provider/infer"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// The statuses of a resource that, by request, has no cluster.
const (
	statusDownloaded = "downloaded"
	statusValidated  = "validated"
)

// statusMissing is that of a cluster that a refresh found gone.
const statusMissing = "missing"

// reconnectNote starts the one comment that a kubeconfig can gain; Cluster.Update says why.
const reconnectNote = "# reconnected at "

// ClusterState holds a cluster's outputs. It is stored in users' stacks: add fields as optional,
// and rename or remove one only through a state migration. protocol.Shape explains the tags.
type ClusterState struct {
	ClusterName          string   `pulumi:"clusterName" from:"clusterName"`
	ClusterID            string   `pulumi:"clusterId" from:"-"`
	Kubeconfig           string   `pulumi:"kubeconfig" provider:"secret"`
	ClientCertificate    string   `pulumi:"clientCertificate" provider:"secret"`
	ClientKey            string   `pulumi:"clientKey" provider:"secret"`
	ClusterCACertificate string   `pulumi:"clusterCaCertificate" provider:"secret"`
	Host                 string   `pulumi:"host" from:"apiserverName,apiserverPort,listenAddress,staticIp,subnet,hostOnlyCidr,sshIpAddress"`
	IP                   string   `pulumi:"ip" from:"staticIp,subnet,hostOnlyCidr,sshIpAddress"`
	ServerVersion        string   `pulumi:"serverVersion" from:"kubernetesVersion,provider.kubernetesVersion"`
	Status               string   `pulumi:"status" from:"running"`
	NodeList             []Node   `pulumi:"nodeList,optional" from:"clusterName,nodes,staticIp,subnet,hostOnlyCidr,sshIpAddress"`
	DriverInUse          string   `pulumi:"driverInUse" from:"driver,vmDriver"`
	MinikubeHome         string   `pulumi:"minikubeHome" from:"provider.minikubeHome"`
	EngineID             string   `pulumi:"engineId,optional" from:"-"`
	Location             string   `pulumi:"location,optional" from:"-"`
	UpgradedFrom         *string  `pulumi:"upgradedFrom,optional" from:"kubernetesVersion"`
	ImportedFiles        []string `pulumi:"importedFiles,optional" from:"files"`
}

// Node is a node of a cluster or of a pool.
type Node struct {
	Name  string `pulumi:"name"`
	IP    string `pulumi:"ip"`
	Role  string `pulumi:"role"`
	Ready bool   `pulumi:"ready"`
}

var (
	_ infer.Annotated = (*ClusterState)(nil)
	_ infer.Annotated = (*Node)(nil)
)

// Annotate describes the outputs.
func (s *ClusterState) Annotate(a infer.Annotator) {
	a.Describe(&s.ClusterName, "The name of the minikube profile and of its kubeconfig context.")
	a.Describe(&s.ClusterID, "New with each creation, and the same across restarts. Give it to the Kubernetes provider as `clusterIdentifier`.")
	a.Describe(&s.Kubeconfig, "A self-contained kubeconfig. Without Kubernetes, or with `running: false`, it is one on which every client fails at once, never an empty one.")
	a.Describe(&s.ClientCertificate, "The administrator's certificate, as PEM.")
	a.Describe(&s.ClientKey, "The administrator's private key, as PEM.")
	a.Describe(&s.ClusterCACertificate, "The certificate authority that vouches for the API server, as PEM.")
	a.Describe(&s.Host, "The URL of the API server. Empty without Kubernetes.")
	a.Describe(&s.IP, "The address of the first node.")
	a.Describe(&s.ServerVersion, "The Kubernetes release that runs, such as `v1.34.3`. Empty without Kubernetes.")
	a.Describe(&s.Status, "`running`, `stopped`, `paused` or `degraded`; `missing` when a refresh found it gone; `downloaded` after `downloadOnly`, and `validated` after `dryRun`.")
	a.Describe(&s.NodeList, "The nodes outside node pools.")
	a.Describe(&s.DriverInUse, "The driver that the cluster runs on, whether named or chosen by minikube.")
	a.Describe(&s.MinikubeHome, "The folder that holds the profile: the `MINIKUBE_HOME` under which the minikube CLI finds the cluster.")
	a.Describe(&s.EngineID, "The Docker engine that has the nodes. Empty with other drivers.")
	a.Describe(&s.Location, "The user and the machine that have the cluster, as `USER@HOST`.")
	a.Describe(&s.UpgradedFrom, "The `kubernetesVersion` that was declared when a refresh found the cluster upgraded outside Pulumi.")
	a.Describe(&s.ImportedFiles, "The paths of the `files` that an imported cluster had. They may be secret, so the import does not print them. They stay until the program sets `files`.")
}

// Annotate describes a node.
func (n *Node) Annotate(a infer.Annotator) {
	a.Describe(&n.Name, "The node's name in Kubernetes and in minikube.")
	a.Describe(&n.IP, "The node's address on the cluster's network.")
	a.Describe(&n.Role, "`control-plane` or `worker`.")
	a.Describe(&n.Ready, "Whether the node can take pods.")
}

func (s ClusterState) ref(id string) observe.Ref {
	return observe.Ref{Name: id, ID: s.ClusterID, Driver: s.DriverInUse, Engine: s.EngineID, Certificate: s.ClientCertificate}
}

func (s ClusterState) keepsFiles(c *protocol.Call) bool {
	return len(s.ImportedFiles) > 0 && c.Inputs.Get(options.Files).IsNull() && c.OldInputs.Get(options.Files).IsNull()
}

func (s ClusterState) hasNoCluster() bool {
	return s.Status == statusDownloaded || s.Status == statusValidated
}

// Here names this user and machine.
func Here() string {
	name := strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	host, _ := os.Hostname() // without one, all such machines count as the same
	return name + "@" + host
}

// place notes where a cluster was found.
func (s *ClusterState) place(ctx context.Context, c *observe.Cluster) {
	if s.Location = Here(); s.EngineID == "" && c.HasData() {
		s.EngineID = c.EngineID(ctx)
	}
}

// elsewhere says where a cluster that is absent here may still run, or is "" when it is known to be gone.
func (s ClusterState) elsewhere(ctx context.Context, c *observe.Cluster, configured *observe.Site) string {
	hasHome := home.Exists(s.MinikubeHome)
	switch {
	case c.Presence != observe.Absent || s.Location == Here():
		return ""
	case s.Location == "" && (hasHome || s.MinikubeHome == configured.Home.Dir):
		return "" // release 0.1.0 stored no location
	case hasHome && s.EngineID != "" && s.EngineID == c.EngineID(ctx):
		return "" // the same machine, under a new name
	}
	return fmt.Sprintf("The cluster %q was made by %s in %s, and may still run there", c.Name, cmp.Or(s.Location, "another user or machine"), s.MinikubeHome)
}

// NodeList describes the nodes of a pool, or for "" those outside pools.
func NodeList(c *observe.Cluster, pool string) []Node {
	list := []Node{}
	for _, n := range c.NodesOf(pool) {
		node := Node{Name: c.Machine(n), IP: n.IP, Role: "worker"}
		if n.ControlPlane {
			node.Role = "control-plane"
		}
		node.Ready = c.Presence == observe.Present && c.StateOf(n) == job.Running && (!c.HasKubernetes() || c.NodeTrouble(n) == "")
		list = append(list, node)
	}
	return list
}

func refusingKubeconfig(name, cause string) string {
	return kubeconfig.Refusing(fmt.Sprintf("the minikube cluster %s has no Kubernetes to connect to, because %s", name, cause))
}

// stateOf returns the outputs of a cluster. What can't be seen now keeps its prior value.
func stateOf(c *observe.Cluster, prior ClusterState) (state ClusterState, err error) {
	state = prior
	state.ClusterName, state.MinikubeHome, state.DriverInUse, state.Status = c.Name, c.Site.Home.Dir, c.Driver, c.Status
	state.ClusterID, state.ServerVersion = cmp.Or(c.ID, prior.ClusterID), cmp.Or(c.Version, prior.ServerVersion)
	if state.NodeList = NodeList(c, ""); len(state.NodeList) > 0 {
		state.IP = state.NodeList[0].IP
	}
	switch access := c.Access; {
	case access == nil && prior.Host == "" && c.Presence == observe.Present && c.Version == "":
		state.Kubeconfig = refusingKubeconfig(c.Name, "noKubernetes is set")
	case access == nil && prior.Host == "" && c.Presence == observe.SetAside:
		state.Kubeconfig = refusingKubeconfig(c.Name, "it is set aside")
	case access == nil && prior.Host == "":
		state.Kubeconfig = refusingKubeconfig(c.Name, "its creation did not finish")
	case access == nil, access.Movable && !c.FirstNodeRuns() && prior.Host != "":
	default:
		state.Host, state.ClusterCACertificate = access.Host, string(access.CA)
		state.ClientCertificate, state.ClientKey = string(access.ClientCertificate), string(access.ClientKey)
		state.Kubeconfig, err = access.Kubeconfig(c.Name)
		if strings.HasPrefix(prior.Kubeconfig, state.Kubeconfig+reconnectNote) || c.Status == observe.Stopped && kubeconfig.IsLocked(prior.Kubeconfig) {
			state.Kubeconfig = prior.Kubeconfig
		}
	}
	return state, err
}

// declaredAs returns the outputs for a cluster that runs, or is stopped, by request. The Kubernetes provider
// would take most of a minute to give up on a stopped one.
func (s ClusterState) declaredAs(running bool) (_ ClusterState, err error) {
	if running || s.Host == "" {
		return s, nil
	}
	command := "minikube stop -p " + s.ClusterName
	if driver.IsKIC(s.DriverInUse) && len(s.NodeList) == 1 {
		command = s.DriverInUse + " stop " + s.ClusterName
	}
	s.Kubeconfig, err = kubeconfig.Locked(s.Kubeconfig, fmt.Sprintf(
		"the minikube cluster %s has running: false. A program with a Chart needs it running; stop that with `%s`", s.ClusterName, command))
	return s, err
}
