package enums

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumi-minikube/pulumi-minikube/sdk/go/minikube"
)

// Compiled, never run: an input with an enum takes its constants, and any string too.
var _ = []minikube.ClusterArgs{
	{Addons: pulumi.StringArray{pulumi.String(minikube.AddonMetricsServer)}, Cni: pulumi.String(minikube.CniCalico)},
	{Gpus: pulumi.String(minikube.GpusAll)},
	{
		Addons: pulumi.ToStringArray([]string{"ingress"}),
		Cni:    pulumi.String("./cni.yaml"),
		Gpus:   pulumi.StringPtr("all"),
	},
	{Addons: minikube.Cluster{}.Addons, Cni: minikube.Cluster{}.Cni, Gpus: minikube.Cluster{}.Gpus},
}
