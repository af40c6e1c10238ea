import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

/** A Platform is all that the application needs to know of the cluster that it runs on. */
export interface Platform {
    /** Every Kubernetes resource takes these options. */
    options: pulumi.CustomResourceOptions;
    apiImage: pulumi.Input<string>;
    databaseImage: pulumi.Input<string>;
    /** The host name of the API's Ingress. */
    host: pulumi.Input<string>;
    url: pulumi.Input<string>;
    /** The Secret with the host's certificate. Without one, the ingress controller uses its own. */
    tlsSecret?: string;
    /** The file with the certificate authority that clients must trust, if it is not a public one. */
    caFile?: pulumi.Input<string>;
    clusterName?: pulumi.Input<string>;
    /** Puts the seed data back when the user asks for that. The result changes with each reset, once that is done. */
    resetOnRequest(database: pulumi.Resource): pulumi.Input<string>;
    /** Saves the data of the database's claim as the seed, once the workloads are deployed. */
    save(claim: pulumi.Input<string>, workloads: pulumi.Resource[]): void;
}

/** Uses a context of your kubeconfig. That cluster pulls the images, and its data is never saved or reset. */
export function existingCluster(context: string, databaseImage: string): Platform {
    const config = new pulumi.Config();
    const host = config.require("host");
    return {
        options: { provider: new kubernetes.Provider("k8s", { context }) },
        apiImage: config.require("apiImage"),
        databaseImage,
        host,
        url: `https://${host}`,
        tlsSecret: config.get("tlsSecret"),
        resetOnRequest: () => "0",
        save: () => undefined,
    };
}
