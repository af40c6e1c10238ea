"""Type-checked, never run: what the SDK's types must take and refuse."""

import pulumi_minikube as minikube

minikube.Cluster("numbers", cpus=4, memory=8192, disk_size=20000, wait_timeout=6)
minikube.Cluster("strings", cpus="max", memory="8g", disk_size="20g", wait_timeout="90s")
minikube.Cluster("sets", driver=minikube.Driver.DOCKER, wait=[minikube.WaitComponent.APPS_RUNNING, "all"])
minikube.Cluster("wrong", nodes="two")  # type: ignore[call-overload]
