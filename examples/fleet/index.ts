import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as minikube from "pulumi-minikube";

const config = new pulumi.Config();
const fleet = config.requireObject<Record<string, minikube.ClusterArgs>>("clusters");
const image = config.get("image") ?? "nginx:1.29";

export const clusters: Record<string, { context: pulumi.Output<string>; version: pulumi.Output<string> }> = {};

for (const [name, options] of Object.entries(fleet)) {
    const cluster = new minikube.Cluster(name, options);
    const provider = new kubernetes.Provider(name, {
        kubeconfig: cluster.kubeconfig,
        clusterIdentifier: cluster.clusterId,
        skipUpdateUnreachable: true,
    });
    const labels = { app: "web" };
    new kubernetes.apps.v1.Deployment(name, {
        metadata: { name: "web" },
        spec: {
            selector: { matchLabels: labels },
            template: { metadata: { labels }, spec: { containers: [{ name: "web", image }] } },
        },
    }, { provider, deletedWith: cluster });
    clusters[name] = { context: cluster.clusterName, version: cluster.serverVersion };
}
