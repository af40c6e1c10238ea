import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { deployApi, migrate } from "./api";
import { deployDatabase } from "./database";
import { minikubeCluster } from "./minikube";
import { existingCluster } from "./platform";

const config = new pulumi.Config();
const context = config.get("context");
const namespaceName = config.get("namespace") ?? "shop";
const databaseImage = config.get("databaseImage") ?? "postgres:18";

const platform = context ? existingCluster(context, databaseImage) : minikubeCluster(databaseImage);

const namespace = new kubernetes.core.v1.Namespace("shop", { metadata: { name: namespaceName } }, platform.options);
const database = deployDatabase(platform, namespace.metadata.name, config.requireSecret("databasePassword"));

// A reset brings back the schema of the day on which the seed was saved, so the migrations run after each reset.
const dataVersion = platform.resetOnRequest(database.server);
const migration = migrate(platform, database, dataVersion);
const api = deployApi(platform, database, migration);
platform.save(database.claim, api);

export const { url, caFile, clusterName } = platform;
