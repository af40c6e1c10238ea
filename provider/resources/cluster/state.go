package cluster

import (
	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// These values of the output status come in addition to those of observe.Cluster.
const (
	// statusDownloaded is the status after a create with the input downloadOnly, which makes no cluster.
	statusDownloaded = "downloaded"
	// statusValidated is the status after a create with the input dryRun, which makes no cluster.
	statusValidated = "validated"
	// statusMissing is the status after a refresh has found the cluster gone.
	statusMissing = "missing"
)

// accessOutputs are the outputs that a client needs to connect.
var accessOutputs = []string{"host", "ip", "kubeconfig", "clientCertificate", "clientKey", "clusterCaCertificate"}

// State holds a cluster's outputs. It is stored in users' stacks: add fields as optional, and rename or remove one only
// through a state migration. protocol.Shape explains the tags.
type State struct {
	ClusterName          string `pulumi:"clusterName" from:"clusterName"`
	ClusterID            string `pulumi:"clusterId" from:"-"`
	Kubeconfig           string `pulumi:"kubeconfig" provider:"secret"`
	ClientCertificate    string `pulumi:"clientCertificate" provider:"secret"`
	ClientKey            string `pulumi:"clientKey" provider:"secret"`
	ClusterCACertificate string `pulumi:"clusterCaCertificate" provider:"secret"`

	Host string `pulumi:"host" from:"apiserverName,apiserverPort,listenAddress,staticIp,subnet,hostOnlyCidr,sshIpAddress"`
	IP   string `pulumi:"ip" from:"staticIp,subnet,hostOnlyCidr,sshIpAddress"`

	ServerVersion string `pulumi:"serverVersion" from:"kubernetesVersion,provider.kubernetesVersion"`
	Status        string `pulumi:"status" from:"running"`
	NodeList      []Node `pulumi:"nodeList,optional" from:"clusterName,nodes,staticIp,subnet,hostOnlyCidr,sshIpAddress"`

	DriverInUse   string   `pulumi:"driverInUse" from:"driver,vmDriver"`
	MinikubeHome  string   `pulumi:"minikubeHome" from:"provider.minikubeHome"`
	EngineID      string   `pulumi:"engineId,optional" from:"-"`
	Location      string   `pulumi:"location,optional" from:"-"`
	UpgradedFrom  *string  `pulumi:"upgradedFrom,optional" from:"kubernetesVersion"`
	ImportedFiles []string `pulumi:"importedFiles,optional" from:"files"`
}

// Node describes a node of a cluster or of a pool.
type Node struct {
	Name  string `pulumi:"name"`
	IP    string `pulumi:"ip"`
	Role  string `pulumi:"role"`
	Ready bool   `pulumi:"ready"`
}

var (
	_ infer.Annotated = (*State)(nil)
	_ infer.Annotated = (*Node)(nil)
)

// Annotate describes the outputs.
func (s *State) Annotate(a infer.Annotator) {
	a.Describe(&s.ClusterName, "The name of the minikube profile and of its kubeconfig context.")
	a.Describe(&s.ClusterID, "New with each creation, and the same across restarts. "+
		"Give it to the Kubernetes provider as `clusterIdentifier`.")
	a.Describe(&s.Kubeconfig, "A self-contained kubeconfig. Without Kubernetes, or with `running: false`, it is one "+
		"on which every client fails at once, never an empty one.")
	a.Describe(&s.ClientCertificate, "The administrator's certificate, as PEM.")
	a.Describe(&s.ClientKey, "The administrator's private key, as PEM.")
	a.Describe(&s.ClusterCACertificate, "The certificate authority that vouches for the API server, as PEM.")
	a.Describe(&s.Host, "The URL of the API server. Empty without Kubernetes.")
	a.Describe(&s.IP, "The address of the first node.")
	a.Describe(&s.ServerVersion, "The Kubernetes release that runs, such as `v1.34.3`. Empty without Kubernetes.")
	a.Describe(&s.Status, "`running`, `stopped`, `paused` or `degraded`; `missing` when a refresh found it gone; "+
		"`downloaded` after `downloadOnly`, and `validated` after `dryRun`.")
	a.Describe(&s.NodeList, "The nodes outside node pools.")
	a.Describe(&s.DriverInUse, "The driver that the cluster runs on, whether named or chosen by minikube.")
	a.Describe(&s.MinikubeHome, "The folder that holds the profile: the `MINIKUBE_HOME` under which the minikube CLI "+
		"finds the cluster.")
	a.Describe(&s.EngineID, "The Docker engine that has the nodes. Empty with other drivers.")
	a.Describe(&s.Location, "The user and the machine that have the cluster, as `USER@HOST`.")
	a.Describe(&s.UpgradedFrom, "The `kubernetesVersion` that was declared when a refresh found the cluster upgraded "+
		"outside Pulumi.")
	a.Describe(&s.ImportedFiles, "The paths of the `files` that an imported cluster had. "+
		"They may be secret, so the import does not print them. They stay until the program sets `files`.")
}

// Annotate describes a node.
func (n *Node) Annotate(a infer.Annotator) {
	a.Describe(&n.Name, "The node's name in Kubernetes and in minikube.")
	a.Describe(&n.IP, "The node's address on the cluster's network.")
	a.Describe(&n.Role, "`control-plane` or `worker`.")
	a.Describe(&n.Ready, "Whether the node can take pods.")
}

// ref returns a reference to the cluster with that name. It holds everything that tells this cluster from another one
// of the same name.
func (s State) ref(name string) observe.Ref {
	return observe.Ref{
		Name:        name,
		ID:          s.ClusterID,
		Driver:      s.DriverInUse,
		Engine:      s.EngineID,
		Certificate: s.ClientCertificate,
	}
}

// keepsImportedFiles reports whether the cluster had files when it was imported, and the program has not set the input
// files since.
func (s State) keepsImportedFiles(call *protocol.Call) bool {
	setsFiles := !call.Inputs.Get(options.Files).IsNull() || !call.OldInputs.Get(options.Files).IsNull()
	return len(s.ImportedFiles) > 0 && !setsFiles
}

// hasNoCluster reports whether the resource was created with downloadOnly or dryRun.
func (s State) hasNoCluster() bool {
	return s.Status == statusDownloaded || s.Status == statusValidated
}
