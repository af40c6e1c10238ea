package home

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

const (
	handoverFolder = "set-aside"
	handoverFile   = "handover.json"
	handoverFormat = 1
	tagLength      = 12
)

// Link names a cluster in any home.
type Link struct {
	Home string `json:"home"`
	Name string `json:"name"`
}

// Handover records that a cluster was stopped or set aside so that a successor can replace it. Each handover has a
// folder of its own. When the cluster is set aside, its profile's and its machines' folders move into that folder.
type Handover struct {
	Format int `json:"format"`
	// Name and ID identify the old cluster.
	Name string `json:"name"`
	ID   string `json:"id"`
	// Status is the status that the old cluster had before the handover.
	Status string `json:"status"`
	// Aside is set when the old cluster gives up its name, and is not merely stopped.
	Aside bool `json:"aside,omitempty"`
	// Successor names the new cluster, and Owner is the digest of its resource. Both are cleared once it is created.
	Successor *Link  `json:"successor,omitempty"`
	Owner     string `json:"owner,omitempty"`
	// OrphanOf is the digest of the resource whose interrupted create left the cluster behind. No stack's state holds
	// such a cluster, so it is erased when that resource is deleted.
	OrphanOf string `json:"strayOf,omitempty"`

	home Home
}

var clusterID = regexp.MustCompile(`^[0-9a-f]{12,}$`)

// NewHandover returns a handover that is not saved yet.
func (h Home) NewHandover(name, id, status string) *Handover {
	return &Handover{Format: handoverFormat, Name: name, ID: id, Status: status, home: h}
}

// Handover returns a cluster's handover, or nil if it has none. id may be the whole ID or only its Tag.
func (h Home) Handover(name, id string) (*Handover, error) {
	if !clusterID.MatchString(id) {
		return nil, nil
	}
	return h.readHandover(h.NewHandover(name, id, "").Folder())
}

// Handovers returns the home's handovers that can be read.
func (h Home) Handovers() []*Handover {
	entries, _ := os.ReadDir(filepath.Join(h.Dir, handoverFolder)) // A home with no handover may have no such folder.
	var all []*Handover
	for _, entry := range entries {
		folder := filepath.Join(h.Dir, handoverFolder, entry.Name())
		found, _ := h.readHandover(folder)
		if found != nil && found.Folder() == folder {
			all = append(all, found)
		}
	}
	return all
}

// HandoverIn returns the handover in a folder of any home. It returns nil if the folder is not that of a handover.
func HandoverIn(folder string) (*Handover, error) {
	h := Home{Dir: filepath.Dir(filepath.Dir(folder))}
	found, err := h.readHandover(folder)
	if err != nil {
		return nil, err
	}
	if found == nil || found.Folder() != folder {
		return nil, nil
	}
	return found, nil
}

// readHandover returns nil if the folder has no handover file.
func (h Home) readHandover(folder string) (*Handover, error) {
	path := filepath.Join(folder, handoverFile)
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	found := &Handover{home: h}
	err = json.Unmarshal(data, found)
	// The format is checked first, because a newer file may not fit our struct.
	if found.Format > handoverFormat {
		return nil, newerFormatError(path)
	}
	namesACluster := clusterID.MatchString(found.ID) && options.CheckName(found.Name) == nil
	if err != nil || !namesACluster {
		return nil, fmt.Errorf("%s is damaged; repair it, or give that cluster up by removing the folder", path)
	}
	return found, nil
}

// Tag returns the start of the cluster's ID. It tells the cluster's set-aside folder and volumes from those of other
// clusters with the same name.
func (o *Handover) Tag() string { return o.ID[:min(len(o.ID), tagLength)] }

// Home returns the home that the cluster was in.
func (o *Handover) Home() Home { return o.home }

// Folder returns the handover's own folder.
func (o *Handover) Folder() string {
	return filepath.Join(o.home.Dir, handoverFolder, o.Name+"-"+o.Tag())
}

// asideHome returns the handover's folder as a home, since it lays out profiles and machines in the same way.
func (o *Handover) asideHome() Home { return Home{Dir: o.Folder()} }

// Save writes the handover's file.
func (o *Handover) Save() error { return WriteJSON(filepath.Join(o.Folder(), handoverFile), o) }

// Remove deletes the handover, with whatever was set aside in its folder.
func (o *Handover) Remove() error {
	// The rename removes everything in one step. A handover that had lost only its profile would take the profile
	// of the same name in the home for its own.
	removed := o.Folder() + ".removed"
	if err := os.RemoveAll(removed); err != nil {
		return err
	}
	if err := os.Rename(o.Folder(), removed); err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.RemoveAll(removed)
}

// GaveUpName reports whether the cluster's profile is in the handover's folder. The profile is moved away last and
// moved back first, so while it is in the home, everything under that name still belongs to this cluster.
func (o *Handover) GaveUpName() bool { return Exists(o.asideHome().ProfilePath(o.Name)) }

// Profile reads the profile of a cluster that is set aside.
func (o *Handover) Profile() (*Profile, error) { return o.asideHome().Load(o.Name) }

// MoveAway moves the machines' folders, and then the profile's, from the home into the handover's folder.
func (o *Handover) MoveAway() error {
	aside := o.asideHome()
	if err := moveMachines(o.Name, o.home, aside); err != nil {
		return err
	}
	return move(o.home.ProfilePath(o.Name), aside.ProfilePath(o.Name))
}

// MoveBack undoes MoveAway, even one that was interrupted.
func (o *Handover) MoveBack() error {
	aside := o.asideHome()
	if o.GaveUpName() {
		if err := move(aside.ProfilePath(o.Name), o.home.ProfilePath(o.Name)); err != nil {
			return err
		}
	}
	return moveMachines(o.Name, aside, o.home)
}

func moveMachines(cluster string, from, to Home) error {
	profile := &Profile{Home: from, Name: cluster}
	machines, err := profile.machineFolders()
	if err != nil {
		return err
	}
	for _, machine := range machines {
		if err := move(from.MachinePath(machine), to.MachinePath(machine)); err != nil {
			return err
		}
	}
	return nil
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}
