import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Platform } from "./platform";

export interface Database {
    namespace: pulumi.Output<string>;
    server: kubernetes.apps.v1.StatefulSet;
    /** The PersistentVolumeClaim that has the data, as NAMESPACE/NAME. */
    claim: pulumi.Output<string>;
    /** The environment variables with which a client connects. */
    clientEnv: kubernetes.types.input.core.v1.EnvVar[];
}

// PostgreSQL's image uses POSTGRES_PASSWORD only for an empty data folder, and restored data keeps the password that it
// was saved with. So each start sets the password again, through the local socket, which asks for none.
const setPassword = String.raw`
until pg_isready --quiet --host=127.0.0.1; do sleep 0.1; done
psql --username=postgres --set=ON_ERROR_STOP=1 <<'SQL'
\getenv password POSTGRES_PASSWORD
ALTER ROLE postgres PASSWORD :'password';
SQL
`;

/** The user and the group "postgres" in PostgreSQL's image. */
const postgresUser = 999;

export function deployDatabase(
    platform: Platform,
    namespace: pulumi.Output<string>,
    password: pulumi.Output<string>,
): Database {
    // Pulumi generates a new name for each new password, and that restarts the pods which use the Secret.
    const secret = new kubernetes.core.v1.Secret("db", {
        metadata: { namespace },
        stringData: { password },
    }, platform.options);
    const fromSecret = { secretKeyRef: { name: secret.metadata.name, key: "password" } };

    const labels = { app: "db" };
    const service = new kubernetes.core.v1.Service("db", {
        // Without skipAwait, Pulumi would wait here for pods that the StatefulSet is yet to create.
        metadata: { name: "db", namespace, annotations: { "pulumi.com/skipAwait": "true" } },
        spec: { selector: labels, ports: [{ port: 5432 }] },
    }, platform.options);

    const server = new kubernetes.apps.v1.StatefulSet("db", {
        metadata: { name: "db", namespace },
        spec: {
            serviceName: service.metadata.name,
            selector: { matchLabels: labels },
            template: {
                metadata: { labels },
                spec: {
                    securityContext: {
                        runAsNonRoot: true,
                        runAsUser: postgresUser,
                        runAsGroup: postgresUser,
                        fsGroup: postgresUser,
                        fsGroupChangePolicy: "OnRootMismatch",
                    },
                    containers: [{
                        name: "db",
                        image: platform.databaseImage,
                        env: [
                            { name: "POSTGRES_PASSWORD", valueFrom: fromSecret },
                            { name: "PGDATA", value: "/data/postgres" },
                        ],
                        lifecycle: { postStart: { exec: { command: ["sh", "-c", setPassword] } } },
                        readinessProbe: { exec: { command: ["pg_isready", "--host=127.0.0.1"] }, periodSeconds: 1 },
                        volumeMounts: [{ name: "data", mountPath: "/data" }],
                    }],
                },
            },
            volumeClaimTemplates: [{
                metadata: { name: "data" },
                spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
            }],
        },
    }, platform.options);

    return {
        namespace,
        server,
        claim: pulumi.interpolate`${namespace}/data-db-0`,
        clientEnv: [
            { name: "PGHOST", value: service.metadata.name },
            { name: "PGUSER", value: "postgres" },
            { name: "PGPASSWORD", valueFrom: fromSecret },
        ],
    };
}
