import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as minikube from "pulumi-minikube";

const config = new pulumi.Config();
const image = config.get("image") ?? "nginx:1.29";
const path = config.get("snapshot") ?? "cluster.snapshot";
// It is required, so that a job without the secret fails, and caches no plain file.
const passphrase = config.requireSecret("snapshotPassphrase");

const cluster = new minikube.Cluster("ci", {
    fromSnapshot: path,
    fromSnapshotOptional: true,
    fromSnapshotPassphrase: passphrase,
});

const provider = new kubernetes.Provider("k8s", {
    kubeconfig: cluster.kubeconfig,
    clusterIdentifier: cluster.clusterId,
    skipUpdateUnreachable: true,
    upsertExistingObjects: true,
});

// With an explicit name, the restored Deployment is taken over.
const labels = { app: "web" };
const web = new kubernetes.apps.v1.Deployment("web", {
    metadata: { name: "web" },
    spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: "web", image }] } },
    },
}, { provider, deletedWith: cluster });

// It saves the cluster only when the file is missing.
new minikube.Snapshot("cache", { clusterId: cluster.clusterId, path, passphrase }, {
    dependsOn: [web],
    retainOnDelete: true,
});

export const clusterName = cluster.clusterName;
