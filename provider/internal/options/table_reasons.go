package options

import (
	"fmt"
	"slices"
)

var replacementReasons = map[string][]string{
	"a node's identity and certificates hold the name":          {ClusterName},
	"a node's data can't move to another kind of machine":       {Driver, VmDriver, Rootless},
	"images and containers belong to the runtime":               {ContainerRuntime, CriSocket},
	"every node and client is set up for the API's one address": {Ha, ApiserverPort},
	"minikube can't add or remove Kubernetes on a used node":    {NoKubernetes},
	"pods keep their addresses and the old network's rules":     {Cni, EnableDefaultCni},
	"Services, certificates and pods' resolvers hold it":        {DnsDomain, ServiceClusterIpRange},
	"it decides several settings that are written only once":    {DisableOptimizations},
	"further nodes would keep the old cgroup driver":            {ForceSystemd},
	"the nodes' images are named after the registry":            {ImageRepository, ImageMirrorCountry},
	"etcd's members and the certificates hold the addresses":    {Network, Subnet, StaticIp},
	"it decides whether there is a cluster at all":              {DownloadOnly, DryRun},
	"it says which machine the node is":                         {SshIpAddress, SshUser, SshKey, SshPort},
}

func whyReplaced(o *Option) string {
	for reason, names := range replacementReasons {
		if slices.Contains(names, o.Name) {
			return reason
		}
	}
	if o.Change == Replace && (o.MachineChange != 0 || o.Drivers != nil && !o.UsedBy("docker")) {
		return "minikube sets it only when it makes the machine"
	}
	return ""
}

// Needs says what a change needs, for the reference.
func (o *Option) Needs() string {
	switch {
	case o.MachineChange != 0 && o.alwaysInPlace():
		return o.MachineChange.Change().String()
	case o.MachineChange != 0:
		return fmt.Sprintf("%s with docker and podman; otherwise replace: %s", o.MachineChange.Change(), o.Why)
	case o.Change == Replace:
		return "replace: " + o.Why
	}
	return o.Change.String()
}

func (o *Option) alwaysInPlace() bool {
	return o.Drivers != nil && !slices.ContainsFunc(o.Drivers, func(driver string) bool { return !slices.Contains(containerDrivers, driver) })
}
