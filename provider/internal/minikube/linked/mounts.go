package linked

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/vmpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

var ownedPaths = func() []string {
	paths := []string{
		vmpath.GuestPersistentDir, vmpath.GuestEphemeralDir, vmpath.GuestAddonsDir, NodeUserHome + "/.ssh",
		bsutil.KubeletServiceFile, bsutil.KubeletSystemdConfFile,
		"/var/lib/containerd", "/var/lib/containers", "/var/lib/docker",
		"/etc/containerd/config.toml", "/etc/crictl.yaml", "/etc/crio/crio.conf.d/02-crio.conf", "/etc/docker/daemon.json",
		"/etc/hostname", "/etc/hosts", "/etc/resolv.conf", vmpath.GuestCertStoreDir + "/ca-certificates.crt",
		"/etc/docker/ca.pem", "/etc/docker/server.pem", "/etc/docker/server-key.pem", "/etc/sysconfig/crio.minikube",
		"/lib/systemd/system/docker.service", "/usr/lib/systemd/system/docker.service", "/usr" + bsutil.KubeletServiceFile,
		vmpath.GuestCertStoreDir + "/minikubeCA.pem", vmpath.GuestCertAuthDir + "/minikubeCA.pem",
		"/dev", "/proc", "/run", "/sys", "/var/run",
	}
	for _, name := range []string{"admin", "bootstrap-kubelet", "controller-manager", "kubelet", "scheduler", "super-admin"} {
		paths = append(paths, "/etc/kubernetes/"+name+".conf")
	}
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-vip"} {
		paths = append(paths, vmpath.GuestManifestsDir+"/"+name+".yaml")
	}
	for _, name := range []string{
		"actuated_pods_state", "allocated_pods_state", "checkpoints", "config.yaml", "cpu_manager_state", "device-plugins", "dra_manager_state",
		"image_manager", "instance-config.yaml", "kubeadm-flags.env", "memory_manager_state", "pki", "plugins", "plugins_registry", "pod-resources", "pods",
	} {
		paths = append(paths, kubeletFolder+"/"+name)
	}
	return paths
}()

const kubeletFolder = "/var/lib/kubelet"

// PullCredentials are the files in which the kubelet looks for them.
var PullCredentials = []string{kubeletFolder + "/config.json", kubeletFolder + "/.dockercfg"}

// neededPaths are a container node's programs, its own mounts, and what minikube writes.
var neededPaths = slices.Concat([]string{
	"/bin", "/etc/cni/net.d", "/kind", "/lib/modules", "/lib64", "/opt/cni/bin", "/sbin", "/tmp", "/usr/bin", "/usr/lib", "/usr/local/bin", "/usr/sbin",
}, ownedPaths)

// systemPaths are the rest of what a node boots, logs in and runs pods with.
var systemPaths = slices.Concat([]string{
	"/etc/alternatives", "/etc/cni", "/etc/containerd", "/etc/crio", "/etc/docker", "/etc/group", "/etc/kubernetes", "/etc/machine-id", "/etc/nsswitch.conf", "/etc/pam.d",
	"/etc/passwd", "/etc/shadow", "/etc/ssh", "/etc/ssl", "/etc/sudoers", "/etc/sudoers.d", "/etc/systemd", "/lib", "/opt/cni", "/usr/lib64", "/usr/libexec", "/usr/local/lib",
	"/var/data", "/var/hostpath-provisioner", "/var/hostpath_pv", "/var/lib/cni", "/var/lock", "/var/log/containers", "/var/log/pods", "/var/pulumi-minikube-tmp", kubeletFolder,
}, coveredFolders)

var writtenFile = regexp.MustCompile(`^(/etc/kubernetes/(controller-manager|scheduler)\.conf|/etc/ssl/certs/(ca-certificates\.crt|minikubeCA\.pem)|` +
	vmpath.GuestKubernetesCertsDir + `/(ca|sa|apiserver(-etcd-client|-kubelet-client)?|front-proxy-(ca|client)|proxy-client(-ca)?|etcd/[a-z-]+)\.(crt|key|pub))$`)

// NodeStore is our folder on a node. It outlives a new container, and a virtual machine's boot.
const NodeStore = vmpath.GuestPersistentDir + "/pulumi"

// minikube has no setting for kubeadm's extraVolumes. It writes a component's flags into kubeadm's
// configuration unescaped and in order, so the value of the last one can carry them. Kept in the profile, they
// also reach a start or an upgrade with the CLI, which would otherwise reset a control plane that lacks its files.
const (
	mountsMark = "\"\n  extraVolumes:"
	// carrierFlag may be empty, and sorts after all that minikube sets.
	carrierFlag = "vmodule"
)

// WithMounts returns extraConfig entries that also give each component the files that it reads, from the store.
func WithMounts(entries []string, read map[string][]string) []string {
	entries = slices.Clone(entries)
	for _, component := range options.ControlPlane {
		if len(read[component]) == 0 {
			continue
		}
		carrier, last := len(entries), component+"."+carrierFlag
		for i, entry := range entries {
			if key, _, _ := strings.Cut(entry, "="); strings.HasPrefix(key, component+".") && key >= last {
				carrier, last = i, key
			}
		}
		if carrier == len(entries) {
			entries = append(entries, last+"=")
		}
		mounts := mountsMark
		for i, file := range read[component] {
			mounts += fmt.Sprintf("\n    - name: pulumi-file-%d\n      readOnly: true\n      pathType: File\n      hostPath: %q\n      mountPath: %q",
				i, NodeStore+"/files"+file, file)
		}
		// minikube closes the last quote.
		entries[carrier] += strings.TrimSuffix(mounts, `"`)
	}
	return entries
}

// WithoutMounts undoes WithMounts.
func WithoutMounts(entries []string) (plain []string) {
	for _, entry := range entries {
		if entry, _, carried := strings.Cut(entry, mountsMark); !carried || !strings.HasSuffix(entry, "."+carrierFlag+"=") {
			plain = append(plain, entry)
		}
	}
	return plain
}
