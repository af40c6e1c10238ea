import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as minikube from "pulumi-minikube";

const image = new pulumi.Config().get("image") ?? "nginx:1.29";

const cluster = new minikube.Cluster("dev", { cpus: 2 });

const provider = new kubernetes.Provider("k8s", {
    kubeconfig: cluster.kubeconfig,
    clusterIdentifier: cluster.clusterId,
    skipUpdateUnreachable: true,
});
// Every workload takes these options.
const onCluster = { provider, deletedWith: cluster };

const labels = { app: "web" };
const web = new kubernetes.apps.v1.Deployment("web", {
    metadata: { name: "web" },
    spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: {
            metadata: { labels },
            spec: {
                containers: [{
                    name: "web",
                    image,
                    resources: {
                        requests: { cpu: "50m", memory: "32Mi" },
                        limits: { cpu: "250m", memory: "128Mi" },
                    },
                }],
            },
        },
    },
}, onCluster);

const service = new kubernetes.core.v1.Service("web", {
    // The Kubernetes provider would let the Service settle for ten seconds. The Forward waits until it answers.
    metadata: { name: "web", annotations: { "pulumi.com/skipAwait": "true" } },
    spec: { selector: web.spec.selector.matchLabels, ports: [{ port: 80 }] },
}, onCluster);
const forward = new minikube.Forward("web", { clusterId: cluster.clusterId, service: service.id, port: 80 });

export const url = forward.url;
export const clusterName = cluster.clusterName;
export const kubeconfig = cluster.kubeconfig;
