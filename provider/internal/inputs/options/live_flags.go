package options

import "slices"

// restartFlags has the components that can take new flags while the cluster runs, each with the flags that it can't.
var restartFlags = map[string][]string{
	// Running pods hold tokens and addresses that these would make invalid.
	"apiserver": {
		"advertise-address", "api-audiences", "secure-port", "service-account-issuer", "service-cluster-ip-range",
	},
	"controller-manager": nil,
	"scheduler":          nil,
	Kubelet: {
		// A pod gets these when it starts, so running pods would keep the old values.
		"cgroup-driver", "cgroup-root", "cgroups-per-qos", "cluster-dns", "cluster-domain", "cpu-cfs-quota",
		"cpu-cfs-quota-period", "cpu-manager-policy", "memory-manager-policy", "pod-max-pids", "resolv-conf",
		"seccomp-default",
		// minikube puts these into kubeadm's configuration, from which only a start writes the kubelet's files.
		"container-runtime-endpoint", "hairpin-mode", "localStorageCapacityIsolation", "node-ip",
		"runtime-request-timeout",
	},
}

// LiveComponents returns, in sorted order, the components that must restart for a change of extraConfig, if they can
// all take their new flags while the cluster runs. Otherwise it returns nil.
func LiveComponents(old, next Value) []string {
	entries := slices.Concat(old, next)
	var components []string
	for _, entry := range entries {
		if slices.Contains(old, entry) && slices.Contains(next, entry) {
			continue
		}
		component, flag, _ := FlagPaths(entry)
		exceptions, canChangeLive := restartFlags[component]
		if !canChangeLive || slices.Contains(exceptions, flag) {
			return nil
		}
		// The same update may change a file that the component reads, and only a start installs that first.
		if slices.ContainsFunc(EntriesOf(component, entries), namesPath) {
			return nil
		}
		components = append(components, component)
	}

	// The API server's clients back off while it is down. These two have so many watches that the last one would come
	// back up to a minute late, and no pod would be created or scheduled until then.
	if slices.Contains(components, "apiserver") {
		components = append(components, "controller-manager", "scheduler")
	}
	slices.Sort(components)
	return slices.Compact(components)
}

func namesPath(entry string) bool {
	_, _, paths := FlagPaths(entry)
	return paths != nil
}
