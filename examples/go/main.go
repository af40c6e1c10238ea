package main

import (
	"cmp"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/pulumi-minikube/pulumi-minikube/sdk/go/minikube"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	image := cmp.Or(config.Get(ctx, "image"), "nginx:1.29")

	cluster, err := minikube.NewCluster(ctx, "dev", &minikube.ClusterArgs{Cpus: pulumi.Int(2)})
	if err != nil {
		return err
	}

	provider, err := kubernetes.NewProvider(ctx, "k8s", &kubernetes.ProviderArgs{
		Kubeconfig:            cluster.Kubeconfig,
		ClusterIdentifier:     cluster.ClusterId,
		SkipUpdateUnreachable: pulumi.Bool(true),
	})
	if err != nil {
		return err
	}
	// Every workload takes these options.
	onCluster := pulumi.Composite(pulumi.Provider(provider), pulumi.DeletedWith(cluster))

	labels := pulumi.StringMap{"app": pulumi.String("web")}
	web, err := appsv1.NewDeployment(ctx, "web", &appsv1.DeploymentArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("web")},
		Spec: appsv1.DeploymentSpecArgs{
			Replicas: pulumi.Int(2),
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec: corev1.PodSpecArgs{Containers: corev1.ContainerArray{corev1.ContainerArgs{
					Name:  pulumi.String("web"),
					Image: pulumi.String(image),
					Resources: corev1.ResourceRequirementsArgs{
						Requests: pulumi.ToStringMap(map[string]string{"cpu": "50m", "memory": "32Mi"}),
						Limits:   pulumi.ToStringMap(map[string]string{"cpu": "250m", "memory": "128Mi"}),
					},
				}}},
			},
		},
	}, onCluster)
	if err != nil {
		return err
	}

	service, err := corev1.NewService(ctx, "web", &corev1.ServiceArgs{
		Metadata: metav1.ObjectMetaArgs{
			Name: pulumi.String("web"),
			// The Kubernetes provider would let the Service settle for ten seconds. The Forward waits until it answers.
			Annotations: pulumi.ToStringMap(map[string]string{"pulumi.com/skipAwait": "true"}),
		},
		Spec: corev1.ServiceSpecArgs{
			Selector: web.Spec.Selector().MatchLabels(),
			Ports:    corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80)}},
		},
	}, onCluster)
	if err != nil {
		return err
	}
	forward, err := minikube.NewForward(ctx, "web", &minikube.ForwardArgs{
		ClusterId: cluster.ClusterId,
		Service:   service.ID(),
		Port:      pulumi.Int(80),
	})
	if err != nil {
		return err
	}

	ctx.Export("url", forward.Url)
	ctx.Export("clusterName", cluster.ClusterName)
	ctx.Export("kubeconfig", cluster.Kubeconfig)
	return nil
}
