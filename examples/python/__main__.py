import pulumi
import pulumi_kubernetes as kubernetes
import pulumi_minikube as minikube

image = pulumi.Config().get("image") or "nginx:1.29"

cluster = minikube.Cluster("dev", cpus=2)

provider = kubernetes.Provider(
    "k8s",
    kubeconfig=cluster.kubeconfig,
    cluster_identifier=cluster.cluster_id,
    skip_update_unreachable=True,
)
# Every workload takes these options.
on_cluster = pulumi.ResourceOptions(provider=provider, deleted_with=cluster)

labels = {"app": "web"}
web = kubernetes.apps.v1.Deployment(
    "web",
    metadata={"name": "web"},
    spec={
        "replicas": 2,
        "selector": {"match_labels": labels},
        "template": {
            "metadata": {"labels": labels},
            "spec": {
                "containers": [
                    {
                        "name": "web",
                        "image": image,
                        "resources": {
                            "requests": {"cpu": "50m", "memory": "32Mi"},
                            "limits": {"cpu": "250m", "memory": "128Mi"},
                        },
                    }
                ]
            },
        },
    },
    opts=on_cluster,
)

service = kubernetes.core.v1.Service(
    "web",
    # The Kubernetes provider would let the Service settle for ten seconds. The Forward waits until it answers.
    metadata={"name": "web", "annotations": {"pulumi.com/skipAwait": "true"}},
    spec={"selector": labels, "ports": [{"port": 80}]},
    opts=on_cluster.merge(pulumi.ResourceOptions(depends_on=[web])),
)
forward = minikube.Forward("web", cluster_id=cluster.cluster_id, service=service.id, port=80)

pulumi.export("url", forward.url)
pulumi.export("clusterName", cluster.cluster_name)
pulumi.export("kubeconfig", cluster.kubeconfig)
