package cluster

import (
	"context"

	"github.com/pulumi/pulumi-go-provider/infer"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

const getCapabilitiesToken = "minikube:index:getCapabilities"

// GetCapabilities is the function getCapabilities.
type GetCapabilities struct{}

// GetCapabilitiesArgs is empty, because the answer depends on the plugin alone.
type GetCapabilitiesArgs struct{}

// Capabilities lists what the minikube library in this plugin supports.
type Capabilities struct {
	Version                  string   `pulumi:"minikubeVersion"`
	DefaultKubernetesVersion string   `pulumi:"defaultKubernetesVersion"`
	KubernetesVersions       []string `pulumi:"kubernetesVersions"`
	Addons                   []string `pulumi:"addons"`
	Drivers                  []string `pulumi:"drivers"`
}

// Annotate describes the function.
func (f *GetCapabilities) Annotate(a infer.Annotator) {
	a.Describe(&f, "Returns what the minikube inside this plugin supports. It needs neither Docker nor a network.")
}

// Annotate describes the result.
func (c *Capabilities) Annotate(a infer.Annotator) {
	a.Describe(&c.Version, "The version of the linked minikube library.")
	a.Describe(&c.DefaultKubernetesVersion, "The release that `stable` stands for.")
	a.Describe(&c.KubernetesVersions, "The supported Kubernetes releases, newest first.")
	a.Describe(&c.Addons, "The names that `addons` takes.")
	a.Describe(&c.Drivers, "The drivers that this build has for this system, installed or not.")
}

// Invoke asks the linked library.
func (*GetCapabilities) Invoke(
	context.Context, infer.FunctionRequest[GetCapabilitiesArgs],
) (infer.FunctionResponse[Capabilities], error) {
	return infer.FunctionResponse[Capabilities]{Output: Capabilities(linked.Supported())}, nil
}
