package home

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// The files in a profile's folder.
const (
	// ConfigFile is minikube's own file. A machine's folder has a file of the same name.
	ConfigFile = "config.json"
	// configCopyFile is our copy of ConfigFile, from which a damaged one is restored.
	configCopyFile = "pulumi-config.json"
	// RecordFile holds the Record.
	RecordFile = "pulumi.json"
	// PrivateKubeconfigFile is the kubeconfig that workers write, so that minikube never edits the user's.
	PrivateKubeconfigFile = "pulumi-kubeconfig"
)

// Profile is what a home holds about the cluster of one name. In the plugin, only a Store writes a profile.
type Profile struct {
	Home Home
	Name string
	// Config is nil when neither minikube's file nor our copy can be read.
	*Config
	// Damaged is set when minikube's file can't be read, and Config came from our copy.
	Damaged bool
	// Record is never nil. Its Format is 0 until it is saved.
	Record *Record
}

// Load reads a profile. A profile that does not exist is no error: it has a nil Config and an empty Record.
func (h Home) Load(name string) (*Profile, error) {
	record, err := h.loadRecord(name)
	if err != nil {
		return nil, err
	}
	if record == nil {
		record = &Record{}
	}
	p := &Profile{Home: h, Name: name, Record: record}
	return p, p.LoadConfig()
}

// Path returns the profile's folder, or a file in it.
func (p *Profile) Path(file ...string) string { return p.Home.ProfilePath(p.Name, file...) }

// LoadConfig sets Config from minikube's file, or from our copy when that file is missing or damaged.
func (p *Profile) LoadConfig() error {
	var err error
	p.Config, err = p.readMinikubesConfig()
	if err != nil {
		return err
	}
	if p.Config != nil && !p.Record.WorkerEditsProfile {
		return nil
	}

	ourCopy, err := p.readConfig(configCopyFile)
	if err != nil {
		return err
	}
	if ourCopy == nil {
		return nil
	}
	if p.Config == nil {
		p.Config = ourCopy
		p.Damaged = true
		return nil
	}
	p.undoWorkersEdits(ourCopy)
	return nil
}

// readMinikubesConfig reads minikube's file. It tries twice, because minikube removes the file for a moment whenever it
// saves it.
func (p *Profile) readMinikubesConfig() (*Config, error) {
	var saved *Config
	var err error
	twice := wait.Backoff{Duration: 50 * time.Millisecond, Steps: 2}
	// Running out of tries is no error: the result is then nil.
	_ = wait.ExponentialBackoff(twice, func() (bool, error) {
		saved, err = p.readConfig(ConfigFile)
		return saved != nil || !Exists(p.Path()), err
	})
	return saved, err
}

// readConfig returns nil for a file that is missing or damaged.
func (p *Profile) readConfig(file string) (*Config, error) {
	data, err := os.ReadFile(p.Path(file))
	if os.IsNotExist(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var saved Config
	isJSON := json.Unmarshal(data, &saved) == nil
	if !isJSON || saved.Name != p.Name || len(saved.Nodes) == 0 {
		return nil, nil
	}
	return &saved, nil
}

// undoWorkersEdits takes the node size and the enabled addons from our copy. When minikube starts a further node, it
// saves that node's size as the cluster's, and records every addon as disabled.
func (p *Profile) undoWorkersEdits(ourCopy *Config) {
	p.CPUs = ourCopy.CPUs
	p.Memory = ourCopy.Memory
	for addon, enabled := range ourCopy.Addons {
		if enabled {
			p.SetAddon(addon)
		}
	}
}

// SaveConfig writes Config to our copy, and then to minikube's file.
func (p *Profile) SaveConfig() error {
	for _, file := range []string{configCopyFile, ConfigFile} {
		if err := WriteJSON(p.Path(file), p.Config); err != nil {
			return err
		}
	}
	p.Damaged = false
	return nil
}

// HalfBuilt reports whether we began to create the cluster, and minikube's first start has not finished.
func (p *Profile) HalfBuilt() bool { return p.Record.Format != 0 && !p.Record.Built }

// SharedWithHost reports whether a node's folder lies in a mount of the host, and so outlives the node.
func (p *Profile) SharedWithHost(folder string) bool {
	return slices.ContainsFunc(p.HostMounts(), func(mount options.HostMount) bool {
		return options.Within(folder, mount.NodePath)
	})
}

// HostMounts returns the host's folders and files that are to be mounted in the nodes.
func (p *Profile) HostMounts() []options.HostMount {
	return HostMountsOf(p.Record.Mounts, p.MountInUse())
}

// HostMountsOf returns the mounts that the options mounts and mountString ask for together.
func HostMountsOf(mounts options.Value, mountString string) []options.HostMount {
	all := mounts.Mounts()
	mount, err := oci.ParseMountString(mountString)
	if err != nil || mount.HostPath == "" {
		return all
	}
	nodePath := strings.TrimSuffix(mount.ContainerPath, "/")
	return append(all, options.HostMount{HostPath: mount.HostPath, NodePath: nodePath, ReadOnly: mount.Readonly})
}

// OnDisk reports whether the profile or its first machine has a folder.
func (p *Profile) OnDisk() bool { return Exists(p.Path()) || Exists(p.Home.MachinePath(p.Name)) }

// Credentials returns the paths of the CA's certificate, and of the administrator's certificate and key.
func (p *Profile) Credentials() (ca, certificate, key string) {
	return filepath.Join(p.Home.Dir, "ca.crt"), p.Path("client.crt"), p.Path("client.key")
}

// Owns reports whether a machine is one of the cluster's nodes, judging by its name.
func (p *Profile) Owns(machine string) bool {
	if machine == p.Name {
		return true
	}
	namedLikeANode, _ := regexp.MatchString("^"+MachinePattern(p.Name)+"$", machine)
	// A name such as "dev-m02" can also be a cluster of its own. We refuse such names, but the minikube CLI does not.
	return namedLikeANode && !Exists(p.Home.ProfilePath(machine, ConfigFile))
}

// MachinePattern returns a regular expression for the names of a cluster's nodes, and of their volumes.
func MachinePattern(cluster string) string { return regexp.QuoteMeta(cluster) + `(-m[0-9]+)?` }

// machineFolders returns the names of the cluster's folders in the home's folder "machines".
func (p *Profile) machineFolders() ([]string, error) {
	entries, err := os.ReadDir(p.Home.MachinePath(""))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.IsDir() && p.Owns(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Remove deletes the machines' folders, and then the profile's.
func (p *Profile) Remove() error {
	machines, err := p.machineFolders()
	if err != nil {
		return err
	}
	for _, machine := range machines {
		if err := os.RemoveAll(p.Home.MachinePath(machine)); err != nil {
			return err
		}
	}

	if err := config.DeleteProfile(p.Name, p.Home.Dir); err != nil {
		return err
	}
	return p.Home.deselect(p.Name)
}

// FreeFormEntries returns the profile's KEY=VALUE entries, any of which may hold a secret. minikube logs the whole
// profile, even in an operation of a pool or an image, which does not know which of the cluster's inputs are secret.
func (p *Profile) FreeFormEntries() []string {
	if p.Config == nil {
		return nil
	}
	return slices.Concat(p.DockerEnv, p.DockerOpt, p.Texts(options.Named(options.ExtraConfig)))
}
