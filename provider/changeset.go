package provider

import (
	"maps"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
)

// changeSet builds a diff.
type changeSet map[string]p.PropertyDiff

// input records a changed input, as added, removed or updated.
func (d changeSet) input(c *call, name string, replace bool) {
	kinds := [2]p.DiffKind{p.Update, p.UpdateReplace}
	if was, is := !c.oldInputs.Get(name).IsNull(), !c.inputs.Get(name).IsNull(); is && !was {
		kinds = [2]p.DiffKind{p.Add, p.AddReplace}
	} else if was && !is {
		kinds = [2]p.DiffKind{p.Delete, p.DeleteReplace}
	}
	kind := kinds[0]
	if replace {
		kind = kinds[1]
	}
	d[name] = p.PropertyDiff{Kind: kind, InputDiff: true}
}

// drift records that the world, and not an input, has changed.
func (d changeSet) drift(output string, replace bool) {
	d[output] = p.PropertyDiff{Kind: p.Update, InputDiff: true}
	if replace {
		d[output] = p.PropertyDiff{Kind: p.UpdateReplace, InputDiff: true}
	}
}

func (d changeSet) response() p.DiffResponse {
	return p.DiffResponse{HasChanges: len(d) > 0, DetailedDiff: d}
}

func (d changeSet) replaces() bool { return len(d.replacing()) > 0 }

// replacing returns the properties that cause a replacement.
func (d changeSet) replacing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d)), func(name string) bool {
		return !slices.Contains([]p.DiffKind{p.AddReplace, p.UpdateReplace, p.DeleteReplace}, d[name].Kind)
	})
}
