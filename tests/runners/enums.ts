// Compiled, never run: an input with an enum takes its constants, and any string too.
import * as pulumi from "@pulumi/pulumi";
import * as minikube from "pulumi-minikube";

new minikube.Cluster("constants", {
    addons: [minikube.Addon.MetricsServer, "ingress"],
    cni: minikube.Cni.Calico,
    gpus: minikube.Gpus.All,
});

const config = new pulumi.Config();
const addons = config.requireObject<string[]>("addons");
const plain = new minikube.Cluster("plain", { addons, cni: config.get("cni"), gpus: config.require("gpus") });
new minikube.Cluster("later", {
    addons: pulumi.output(addons),
    cni: config.requireSecret("cni"),
    driver: Promise.resolve(config.require("driver")),
    gpus: plain.gpus,
});

export const enabled: pulumi.Output<string[] | undefined> = plain.addons;
export function cniOf(args: minikube.ClusterArgs): pulumi.Input<string | undefined> {
    return args.cni;
}

// @ts-expect-error an addon is no number
new minikube.Cluster("wrong", { addons: [1] });
