package home

import (
	"os"
	"slices"
)

// holdersFolder has an empty file for each checkout of a stack that is known to hold the cluster. A URN does
// not tell two checkouts with local states apart. Being files, they can be added without the cluster's lock.
const holdersFolder = "pulumi-holders"

// Hold notes a holder.
func (p *Profile) Hold(holder string) error {
	if p.HeldBy(holder) {
		return nil
	}
	return WriteFile(p.Path(holdersFolder, holder), nil, 0o600)
}

// HeldBy reports whether that is one of the holders.
func (p *Profile) HeldBy(holder string) bool { return Exists(p.Path(holdersFolder, holder)) }

// HeldByOtherThan reports whether there is any further holder.
func (p *Profile) HeldByOtherThan(holder string) bool {
	holders, _ := os.ReadDir(p.Path(holdersFolder)) // a cluster that nobody holds has no such folder
	return slices.ContainsFunc(holders, func(other os.DirEntry) bool { return other.Name() != holder && len(other.Name()) == len(holder) })
}
