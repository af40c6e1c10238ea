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

// Handover says that a cluster has made way for another. It lies in a folder of its own, which also
// takes the cluster's profile and machine folders if the cluster is set aside.
type Handover struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	ID     string `json:"id"`
	// Status is the cluster's from before.
	Status string `json:"status"`
	// Aside is set when the cluster gives up its name, and is not merely stopped.
	Aside bool `json:"aside,omitempty"`
	// Successor and Owner, the digest of its resource, are set until the successor has been made.
	Successor *Link  `json:"successor,omitempty"`
	Owner     string `json:"owner,omitempty"`
	// OrphanOf is the digest of the resource whose interrupted create left the cluster. No stack holds
	// such a cluster, so it goes when that resource is deleted.
	OrphanOf string `json:"strayOf,omitempty"`

	home Home
}

var clusterID = regexp.MustCompile(`^[0-9a-f]{12,}$`)

// NewHandover returns one that is not saved yet.
func (h Home) NewHandover(name, id, status string) *Handover {
	return &Handover{Format: handoverFormat, Name: name, ID: id, Status: status, home: h}
}

// Handover returns that of a cluster, or nil. The start of the ID that is its Tag will do.
func (h Home) Handover(name, id string) (*Handover, error) {
	if !clusterID.MatchString(id) {
		return nil, nil
	}
	return h.readHandover(h.NewHandover(name, id, "").Folder())
}

// Handovers returns all that can be read.
func (h Home) Handovers() (all []*Handover) {
	folders, _ := os.ReadDir(filepath.Join(h.Dir, handoverFolder))
	for _, folder := range folders {
		path := filepath.Join(h.Dir, handoverFolder, folder.Name())
		if found, _ := h.readHandover(path); found != nil && found.Folder() == path {
			all = append(all, found)
		}
	}
	return all
}

// HandoverIn returns the one in a folder of any home, or nil.
func HandoverIn(folder string) (*Handover, error) {
	found, err := Home{filepath.Dir(filepath.Dir(folder))}.readHandover(folder)
	if found == nil || found.Folder() != folder {
		return nil, err
	}
	return found, nil
}

func (h Home) readHandover(folder string) (*Handover, error) {
	path, found := filepath.Join(folder, handoverFile), &Handover{home: h}
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, found); found.Format > handoverFormat {
		return nil, fmt.Errorf("%s was written by a newer pulumi-minikube; upgrade the provider", path)
	} else if err != nil || !clusterID.MatchString(found.ID) || options.CheckName(found.Name) != nil {
		return nil, fmt.Errorf("%s is damaged; mend it, or give that cluster up by removing the folder", path)
	}
	return found, nil
}

// Tag tells the cluster's kept folder and volumes from those of its namesakes.
func (o *Handover) Tag() string { return o.ID[:min(len(o.ID), tagLength)] }

// Home is the one that the cluster lived in.
func (o *Handover) Home() Home { return o.home }

// Folder is where the handover lies.
func (o *Handover) Folder() string {
	return filepath.Join(o.home.Dir, handoverFolder, o.Name+"-"+o.Tag())
}

// Save writes it.
func (o *Handover) Save() error { return WriteJSON(filepath.Join(o.Folder(), handoverFile), o) }

// Remove deletes it, with whatever was set aside in its folder.
func (o *Handover) Remove() error {
	// All goes in one step: a handover without its profile would take the one at home for its own.
	doomed := o.Folder() + ".removed"
	if err := os.RemoveAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(o.Folder(), doomed); err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.RemoveAll(doomed)
}

// GaveUpName reports whether the cluster has given up its name. Its profile leaves last and returns first,
// so until then everything under that name is still its own.
func (o *Handover) GaveUpName() bool { return Exists(Home{o.Folder()}.ProfilePath(o.Name)) }

// Profile reads the profile of a cluster that is away.
func (o *Handover) Profile() (*Profile, error) { return Home{o.Folder()}.Load(o.Name) }

// MoveAway takes the machines' folders and then the profile out of the home.
func (o *Handover) MoveAway() error {
	aside := Home{o.Folder()}
	if err := moveMachines(o.Name, o.home, aside); err != nil {
		return err
	}
	return move(o.home.ProfilePath(o.Name), aside.ProfilePath(o.Name))
}

// MoveBack undoes MoveAway from any point.
func (o *Handover) MoveBack() error {
	aside := Home{o.Folder()}
	if o.GaveUpName() {
		if err := move(aside.ProfilePath(o.Name), o.home.ProfilePath(o.Name)); err != nil {
			return err
		}
	}
	return moveMachines(o.Name, aside, o.home)
}

func moveMachines(name string, from, to Home) error {
	names, err := (&Profile{Home: from, Name: name}).machineFolders()
	for _, machine := range names {
		if err := move(from.MachinePath(machine), to.MachinePath(machine)); err != nil {
			return err
		}
	}
	return err
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}
