// This file holds all that is particular to minikube.
import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as minikube from "pulumi-minikube";
import { Platform } from "./platform";

/** Creates a local cluster, from the team's snapshot if the stack names one and that file exists. */
export function minikubeCluster(databaseImage: string): Platform {
    const config = new pulumi.Config();

    // The path has no default, so that a test's stack never opens or overwrites a developer's file.
    const snapshot = config.get("snapshot");
    const passphrase = snapshot ? config.requireSecret("snapshotPassphrase") : undefined;
    const origin = { fromSnapshot: snapshot, fromSnapshotOptional: true, fromSnapshotPassphrase: passphrase };
    const cluster = new minikube.Cluster("shop", snapshot ? origin : {});
    const on = { clusterId: cluster.clusterId };

    const provider = new kubernetes.Provider("k8s", {
        kubeconfig: cluster.kubeconfig,
        clusterIdentifier: cluster.clusterId,
        skipUpdateUnreachable: true,
        upsertExistingObjects: true,
    });
    const api = new minikube.Image("api", { ...on, name: config.get("apiImage") ?? "shop-api:dev" });
    const postgres = new minikube.Image("postgres", { ...on, name: databaseImage, pull: true });
    const edge = new minikube.IngressController("edge", { ...on, domain: "shop.localhost" });

    // Each cluster has a seed file of its own, so stacks that run in one folder never share one.
    const seedPath = pulumi.interpolate`${cluster.clusterName}.seed.snapshot`;

    function resetOnRequest(database: pulumi.Resource): pulumi.Output<string> {
        const round = config.get("round") ?? "0";
        const reset = new minikube.Restore("reset", {
            ...on,
            path: seedPath,
            triggers: [round],
            onCreate: false,
        }, { dependsOn: [database] });
        return reset.id.apply(() => round);
    }

    function save(claim: pulumi.Input<string>, workloads: pulumi.Resource[]): void {
        // The seed is saved only for a new cluster, or on request. A later save also holds the rows added since.
        const seed = new minikube.Snapshot("seed", {
            ...on,
            path: seedPath,
            claims: [claim],
            triggers: [cluster.clusterId, config.get("seedVersion") ?? "0"],
        }, { dependsOn: workloads });

        if (snapshot) {
            new minikube.Snapshot("team", {
                ...on,
                path: snapshot,
                passphrase,
                triggers: [config.get("snapshotVersion") ?? "0"],
            }, { dependsOn: [seed], retainOnDelete: true });
        }
    }

    return {
        options: { provider, deletedWith: cluster },
        apiImage: api.ref,
        databaseImage: postgres.ref,
        host: edge.domain,
        url: edge.url,
        caFile: edge.caFile,
        clusterName: cluster.clusterName,
        resetOnRequest,
        save,
    };
}
