package protocol

import (
	"maps"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
)

// ChangeSet builds a diff.
type ChangeSet map[string]p.PropertyDiff

// Input records a changed input, as added, removed or updated.
func (d ChangeSet) Input(c *Call, name string, replaces bool) {
	kinds := [2]p.DiffKind{p.Update, p.UpdateReplace}
	if was, is := !c.OldInputs.Get(name).IsNull(), !c.Inputs.Get(name).IsNull(); is && !was {
		kinds = [2]p.DiffKind{p.Add, p.AddReplace}
	} else if was && !is {
		kinds = [2]p.DiffKind{p.Delete, p.DeleteReplace}
	}
	kind := kinds[0]
	if replaces {
		kind = kinds[1]
	}
	d[name] = p.PropertyDiff{Kind: kind, InputDiff: true}
}

// Drift records that the world, and not an input, has changed.
func (d ChangeSet) Drift(output string, replaces bool) {
	d[output] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
	if replaces {
		d[output] = p.PropertyDiff{Kind: p.UpdateReplace, InputDiff: true}
	}
}

func (d ChangeSet) Response() p.DiffResponse {
	return p.DiffResponse{HasChanges: len(d) > 0, DetailedDiff: d}
}

func (d ChangeSet) Replaces() bool { return len(d.Replacing()) > 0 }

// Replacing returns the properties that cause a replacement.
func (d ChangeSet) Replacing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d)), func(name string) bool {
		return !slices.Contains([]p.DiffKind{p.AddReplace, p.UpdateReplace, p.DeleteReplace}, d[name].Kind)
	})
}
