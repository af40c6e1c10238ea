package protocol

import (
	"maps"
	"slices"

	p "github.com/pulumi/pulumi-go-provider"
)

// ChangeSet collects the changes that a Diff finds, by the name of the property.
type ChangeSet map[string]p.PropertyDiff

// Effect says how Pulumi applies a change.
type Effect int

const (
	// InPlace makes Pulumi call Update.
	InPlace Effect = iota
	// Replace makes Pulumi create a new resource and delete the old one.
	Replace
)

// ReplaceIf returns Replace if the condition holds, and otherwise InPlace.
func ReplaceIf(condition bool) Effect {
	if condition {
		return Replace
	}
	return InPlace
}

// AddInput records that the program has added, removed or changed an input.
func (s ChangeSet) AddInput(call *Call, name string, effect Effect) {
	wasSet := !call.OldInputs.Get(name).IsNull()
	isSet := !call.Inputs.Get(name).IsNull()

	switch {
	case isSet && !wasSet:
		s.add(name, effect, p.Add, p.AddReplace)
	case wasSet && !isSet:
		s.add(name, effect, p.Delete, p.DeleteReplace)
	default:
		s.add(name, effect, p.Update, p.UpdateReplace)
	}
}

// AddDrift records that the real resource has changed, and no input has. Pulumi shows it as a change of the output.
func (s ChangeSet) AddDrift(output string, effect Effect) {
	s.add(output, effect, p.Update, p.UpdateReplace)
}

func (s ChangeSet) add(name string, effect Effect, inPlaceKind, replaceKind p.DiffKind) {
	kind := inPlaceKind
	if effect == Replace {
		kind = replaceKind
	}
	s[name] = p.PropertyDiff{Kind: kind, InputDiff: true}
}

// Response returns the changes as the answer to a Diff.
func (s ChangeSet) Response() p.DiffResponse {
	return p.DiffResponse{HasChanges: len(s) > 0, DetailedDiff: s}
}

// Replaces reports whether any change replaces the resource.
func (s ChangeSet) Replaces() bool {
	return len(s.Replacing()) > 0
}

// Replacing returns the sorted names of the properties whose change replaces the resource.
func (s ChangeSet) Replacing() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		switch s[name].Kind {
		case p.AddReplace, p.UpdateReplace, p.DeleteReplace:
			names = append(names, name)
		}
	}
	return names
}
