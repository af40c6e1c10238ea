import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Database } from "./database";
import { Platform } from "./platform";

const port = 3000;

/** Runs the migrations that the database lacks. It does so again whenever the image or dataVersion changes. */
export function migrate(platform: Platform, database: Database, dataVersion: pulumi.Input<string>): pulumi.Resource {
    // Pulumi generates the Job's name. A Job's pod template can't change, so with a fixed name, a stack with another
    // build of the image could not take over the finished Job in a restored cluster.
    return new kubernetes.batch.v1.Job("migrate", {
        metadata: { namespace: database.namespace },
        spec: {
            backoffLimit: 3,
            template: {
                metadata: { annotations: { dataVersion } },
                spec: {
                    restartPolicy: "Never",
                    containers: [{
                        name: "migrate",
                        image: platform.apiImage,
                        command: ["node", "migrate.ts"],
                        env: database.clientEnv,
                    }],
                },
            },
        },
    }, { ...platform.options, dependsOn: [database.server] });
}

/** Serves the API over HTTPS, once the migration has finished. It returns the resources that this takes. */
export function deployApi(platform: Platform, database: Database, migration: pulumi.Resource): pulumi.Resource[] {
    // With an explicit name, the object in a restored cluster is taken over.
    const metadata = { name: "api", namespace: database.namespace };
    const labels = { app: "api" };

    const deployment = new kubernetes.apps.v1.Deployment("api", {
        metadata,
        spec: {
            selector: { matchLabels: labels },
            template: {
                metadata: { labels },
                spec: {
                    containers: [{
                        name: "api",
                        image: platform.apiImage,
                        env: database.clientEnv,
                        readinessProbe: { httpGet: { path: "/health", port }, periodSeconds: 1 },
                    }],
                },
            },
        },
    }, { ...platform.options, dependsOn: [migration] });

    const service = new kubernetes.core.v1.Service("api", {
        metadata: { ...metadata, annotations: { "pulumi.com/skipAwait": "true" } },
        spec: { selector: labels, ports: [{ port: 80, targetPort: port }] },
    }, platform.options);

    const backend = { service: { name: service.metadata.name, port: { number: 80 } } };
    const ingress = new kubernetes.networking.v1.Ingress("api", {
        metadata,
        spec: {
            rules: [{ host: platform.host, http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
            tls: platform.tlsSecret ? [{ hosts: [platform.host], secretName: platform.tlsSecret }] : undefined,
        },
    }, { ...platform.options, dependsOn: [deployment] });

    return [deployment, service, ingress];
}
