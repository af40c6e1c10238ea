package options

import "slices"

// replacementReasons lists, under each reason, the options whose change replaces the cluster for that reason. A reason
// continues the sentence "A change replaces the cluster, because".
var replacementReasons = map[string][]string{
	"the name is part of each node's identity and certificates":       {ClusterName},
	"a node's data can't move to another kind of machine":             {Driver, VmDriver, Rootless},
	"one runtime can't use another's images and containers":           {ContainerRuntime, CriSocket},
	"every node and client is set up for the API server's address":    {Ha, ApiserverPort},
	"minikube can't add or remove Kubernetes on an existing node":     {NoKubernetes},
	"pods would keep the old network's addresses and rules":           {Cni, EnableDefaultCni},
	"Services, certificates and pods' DNS settings contain the value": {DnsDomain, ServiceClusterIpRange},
	"it decides several settings that are written only at creation":   {DisableOptimizations},
	"nodes other than the first would keep the old cgroup driver":     {ForceSystemd},
	"the names of the nodes' images contain the registry":             {ImageRepository, ImageMirrorCountry},
	"etcd and the certificates contain the nodes' addresses":          {Network, Subnet, StaticIp},
	"it decides whether there is a cluster at all":                    {DownloadOnly, DryRun},
	"it decides which machine is the node":                            {SshIpAddress, SshUser, SshKey, SshPort},
}

// whyReplaced returns the reason why a change of the option can replace the cluster, or "" if it never does.
func whyReplaced(o *Option) string {
	for reason, names := range replacementReasons {
		if slices.Contains(names, o.Name) {
			return reason
		}
	}

	isMachineSetting := o.MachineChange != 0 || !o.UsedBy("docker")
	if o.Change == Replace && isMachineSetting {
		return "minikube sets it only when it creates the machine"
	}
	return ""
}
