"""Type-checked, never run: an input with an enum takes its constants, and any string too."""

import pulumi
import pulumi_minikube as minikube

minikube.Cluster(
    "constants", addons=[minikube.Addon.METRICS_SERVER, "ingress"], cni=minikube.Cni.CALICO, gpus=minikube.Gpus.ALL
)

config = pulumi.Config()
addons: list[str] = ["ingress"]
later: pulumi.Output[list[str]] = pulumi.Output.from_input(addons)
plain = minikube.Cluster("plain", addons=addons, cni=config.get("cni"), gpus=config.require("gpus"))
minikube.Cluster("later", addons=later, cni=config.require_secret("cni"), gpus=plain.gpus)
minikube.Cluster("wrong", addons=[1])  # type: ignore[list-item]
