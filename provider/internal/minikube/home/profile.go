package home

import (
	"cmp"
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

// ConfigFile is minikube's own file, in a profile's folder and in a machine's.
const ConfigFile = "config.json"

// Profile is what a home holds under one name. In the plugin, only a Store writes one.
type Profile struct {
	Home Home
	Name string
	// Config is nil when neither minikube's file nor our copy can be read.
	*Config
	// Damaged is set when Config came from our copy.
	Damaged bool
	// Record is never nil; its Format is 0 until it is saved.
	Record *Record
}

// Load reads a profile, which need not exist.
func (h Home) Load(name string) (*Profile, error) {
	record, err := h.loadRecord(name)
	if err != nil {
		return nil, err
	}
	p := &Profile{Home: h, Name: name, Record: cmp.Or(record, &Record{})}
	return p, p.LoadConfig()
}

// Path returns the profile's folder, or a file in it.
func (p *Profile) Path(file ...string) string { return p.Home.ProfilePath(p.Name, file...) }

// readConfig returns nil for a file that is missing or damaged.
func (p *Profile) readConfig(file string) (*Config, error) {
	data, err := os.ReadFile(p.Path(file))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var saved Config
	if json.Unmarshal(data, &saved) != nil || saved.Name != p.Name || len(saved.Nodes) == 0 {
		return nil, nil //nolint:nilerr // see above
	}
	return &saved, nil
}

// LoadConfig reads minikube's file, or our copy when that is damaged.
func (p *Profile) LoadConfig() (err error) {
	// minikube removes the file for a moment whenever it saves it.
	_ = wait.ExponentialBackoff(wait.Backoff{Duration: 50 * time.Millisecond, Steps: 2}, func() (bool, error) {
		p.Config, err = p.readConfig(ConfigFile)
		return p.Config != nil || !Exists(p.Path()), err
	})
	if err != nil || p.Config != nil && !p.Record.WorkerEditsProfile {
		return err
	}
	saved, err := p.readConfig(profileCopyFile)
	switch {
	case saved == nil:
	case p.Config == nil:
		p.Config, p.Damaged = saved, true
	default:
		p.CPUs, p.Memory = saved.CPUs, saved.Memory
		for addon, enabled := range saved.Addons {
			if enabled {
				p.SetAddon(addon)
			}
		}
	}
	return err
}

// SaveConfig writes minikube's file and our copy of it.
func (p *Profile) SaveConfig() error {
	for _, file := range []string{profileCopyFile, ConfigFile} {
		if err := WriteJSON(p.Path(file), p.Config); err != nil {
			return err
		}
	}
	p.Damaged = false
	return nil
}

// HalfBuilt reports whether our create has not got through minikube's start.
func (p *Profile) HalfBuilt() bool { return p.Record.Format != 0 && !p.Record.Built }

// SharedWithHost reports whether a node's folder lies in a mount, and so outlives the node.
func (p *Profile) SharedWithHost(folder string) bool {
	return slices.ContainsFunc(p.HostMounts(), func(mount options.HostMount) bool { return options.Within(folder, mount.NodePath) })
}

// HostMounts returns the folders and files of the host that the nodes are to have.
func (p *Profile) HostMounts() []options.HostMount {
	return HostMountsOf(p.Record.Mounts, p.MountInUse())
}

// HostMountsOf joins the values of the options mounts and mountString.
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

// Credentials returns the paths of the authority's certificate and of the administrator's pair.
func (p *Profile) Credentials() (ca, certificate, key string) {
	return filepath.Join(p.Home.Dir, "ca.crt"), p.Path("client.crt"), p.Path("client.key")
}

// Owns reports whether a machine's name is that of one of the cluster's nodes. Such a name can be
// a cluster of its own: we refuse it, but the minikube CLI does not.
func (p *Profile) Owns(machine string) bool {
	shaped, _ := regexp.MatchString("^"+MachinePattern(p.Name)+"$", machine)
	return machine == p.Name || shaped && !Exists(p.Home.ProfilePath(machine, ConfigFile))
}

// MachinePattern matches the names of a cluster's nodes, and of their volumes.
func MachinePattern(cluster string) string { return regexp.QuoteMeta(cluster) + `(-m[0-9]+)?` }

// machineFolders returns the names of the cluster's folders under machines.
func (p *Profile) machineFolders() (names []string, err error) {
	entries, err := os.ReadDir(p.Home.MachinePath(""))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsDir() && p.Owns(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Remove deletes the machines' folders, and then the profile's.
func (p *Profile) Remove() error {
	names, err := p.machineFolders()
	if err != nil {
		return err
	}
	for _, machine := range names {
		if err := os.RemoveAll(p.Home.MachinePath(machine)); err != nil {
			return err
		}
	}
	if err := config.DeleteProfile(p.Name, p.Home.Dir); err != nil {
		return err
	}
	return p.Home.deselect(p.Name)
}

// Profiles returns the home's profiles that can be read.
func (h Home) Profiles() (profiles []*Profile) {
	for _, name := range h.Names() {
		if p, err := h.Load(name); err == nil && p.Config != nil {
			profiles = append(profiles, p)
		}
	}
	return profiles
}

// FreeFormEntries returns the KEY=VALUE entries that may hold secrets. minikube logs the whole profile,
// also for a pool or an image, whose resources don't know which of the cluster's inputs are secret.
func (p *Profile) FreeFormEntries() []string {
	if p.Config == nil {
		return nil
	}
	return slices.Concat(p.DockerEnv, p.DockerOpt, p.Texts(options.Named(options.ExtraConfig)))
}
