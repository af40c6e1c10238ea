// Compiled, never run: what the SDK's types must take and refuse.
import * as minikube from "pulumi-minikube";

new minikube.Cluster("numbers", { cpus: 4, memory: 8192, diskSize: 20000, waitTimeout: 6 });
new minikube.Cluster("strings", { cpus: "max", memory: "8g", diskSize: "20g", waitTimeout: "90s" });
const cluster = new minikube.Cluster("sets", {
    driver: minikube.Driver.Docker,
    containerRuntime: "containerd",
    wait: [minikube.WaitComponent.AppsRunning, "all"],
});
export const firstAddress = cluster.nodeList[0].ip;

// @ts-expect-error a count is no string
new minikube.Cluster("wrong", { nodes: "two" });
