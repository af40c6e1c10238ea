package linked

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/vmpath"
)

// NodeStore is our own folder on a node. It survives a new container, and a virtual machine's reboot.
const NodeStore = vmpath.GuestPersistentDir + "/pulumi"

const kubeletFolder = "/var/lib/kubelet"

// PullCredentials are the files in which the kubelet looks for credentials to pull images with.
var PullCredentials = []string{kubeletFolder + "/config.json", kubeletFolder + "/.dockercfg"}

// ownedPaths are the files and folders of a node that minikube, Kubernetes or the system write. The option files may
// not write there.
var ownedPaths = slices.Concat(
	[]string{
		vmpath.GuestPersistentDir, vmpath.GuestEphemeralDir, vmpath.GuestAddonsDir, NodeUserHome + "/.ssh",
		bsutil.KubeletServiceFile, bsutil.KubeletSystemdConfFile,
		"/var/lib/containerd", "/var/lib/containers", "/var/lib/docker",
		"/etc/containerd/config.toml", "/etc/crictl.yaml", "/etc/crio/crio.conf.d/02-crio.conf",
		"/etc/docker/daemon.json",
		"/etc/hostname", "/etc/hosts", "/etc/resolv.conf", vmpath.GuestCertStoreDir + "/ca-certificates.crt",
		"/etc/docker/ca.pem", "/etc/docker/server.pem", "/etc/docker/server-key.pem", "/etc/sysconfig/crio.minikube",
		"/lib/systemd/system/docker.service", "/usr/lib/systemd/system/docker.service",
		"/usr" + bsutil.KubeletServiceFile,
		vmpath.GuestCertStoreDir + "/minikubeCA.pem", vmpath.GuestCertAuthDir + "/minikubeCA.pem",
		"/dev", "/proc", "/run", "/sys", "/var/run",
	},
	pathsIn("/etc/kubernetes",
		"admin.conf", "bootstrap-kubelet.conf", "controller-manager.conf", "kubelet.conf", "scheduler.conf",
		"super-admin.conf",
	),
	pathsIn(vmpath.GuestManifestsDir,
		"etcd.yaml", "kube-apiserver.yaml", "kube-controller-manager.yaml", "kube-scheduler.yaml", "kube-vip.yaml",
	),
	pathsIn(kubeletFolder,
		"actuated_pods_state", "allocated_pods_state", "checkpoints", "config.yaml", "cpu_manager_state",
		"device-plugins", "dra_manager_state", "image_manager", "instance-config.yaml", "kubeadm-flags.env",
		"memory_manager_state", "pki", "plugins", "plugins_registry", "pod-resources", "pods",
	),
)

func pathsIn(folder string, names ...string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, folder+"/"+name)
	}
	return paths
}

// neededPaths are the paths that no mount of the host may hide: a container node's programs, its own mounts, and
// ownedPaths.
var neededPaths = slices.Concat([]string{
	"/bin", "/etc/cni/net.d", "/kind", "/lib/modules", "/lib64", "/opt/cni/bin", "/sbin", "/tmp",
	"/usr/bin", "/usr/lib", "/usr/local/bin", "/usr/sbin",
}, ownedPaths)

// systemPaths are the other paths that a node needs in order to boot, accept logins and run pods.
var systemPaths = slices.Concat([]string{
	"/etc/alternatives", "/etc/cni", "/etc/containerd", "/etc/crio", "/etc/docker", "/etc/group", "/etc/kubernetes",
	"/etc/machine-id", "/etc/nsswitch.conf", "/etc/pam.d", "/etc/passwd", "/etc/shadow", "/etc/ssh", "/etc/ssl",
	"/etc/sudoers", "/etc/sudoers.d", "/etc/systemd",
	"/lib", "/opt/cni", "/usr/lib64", "/usr/libexec", "/usr/local/lib",
	"/var/data", "/var/hostpath-provisioner", "/var/hostpath_pv", "/var/lib/cni", "/var/lock", "/var/log/containers",
	"/var/log/pods", "/var/pulumi-minikube-tmp", kubeletFolder,
}, coveredFolders)

// controlPlaneFile matches the files that minikube or kubeadm gives the control plane: its kubeconfigs, the CA bundles,
// and its own certificates and keys.
var controlPlaneFile = func() *regexp.Regexp {
	const (
		kubeconfigs = `/etc/kubernetes/(controller-manager|scheduler)\.conf`
		caBundles   = `/etc/ssl/certs/(ca-certificates\.crt|minikubeCA\.pem)`
		keyNames    = `ca|sa|apiserver(-etcd-client|-kubelet-client)?|front-proxy-(ca|client)|proxy-client(-ca)?|` +
			`etcd/[a-z-]+`
		keyFiles = vmpath.GuestKubernetesCertsDir + `/(` + keyNames + `)\.(crt|key|pub)`
	)
	return regexp.MustCompile(`^(` + kubeconfigs + `|` + caBundles + `|` + keyFiles + `)$`)
}()

// coveredFolders are the folders over which minikube's own base image mounts a part of the node's volume when it boots.
var coveredFolders = []string{"/data", "/tmp/hostpath_pv", "/tmp/hostpath-provisioner"}

// coveringFolder returns the one of coveredFolders that hides the path on a node of that base image, or "".
func coveringFolder(baseImage, path string) string {
	if !strings.Contains(baseImage, BaseImageName) {
		return ""
	}
	for _, folder := range coveredFolders {
		if strings.HasPrefix(path+"/", folder+"/") {
			return folder
		}
	}
	return ""
}
