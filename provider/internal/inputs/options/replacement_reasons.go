package options

import "slices"

// replacementReasons lists, under each reason, the options whose change replaces the cluster for that reason. A reason
// continues the sentence "A change replaces the cluster, because".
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

// whyReplaced returns the reason why a change of the option can replace the cluster, or "" if it never does.
func whyReplaced(o *Option) string {
	for reason, names := range replacementReasons {
		if slices.Contains(names, o.Name) {
			return reason
		}
	}

	isMachineSetting := o.MachineChange != 0 || !o.UsedBy("docker")
	if o.Change == Replace && isMachineSetting {
		return "minikube sets it only when it makes the machine"
	}
	return ""
}
