package reconcile

import (
	"context"
	"errors"
	"slices"
)

// Plan is all that a cluster lacks.
type Plan []Change

// Edits returns, for each input that the program has changed, what that change needs.
func (p Plan) Edits() map[string]Need {
	edits := map[string]Need{}
	for _, change := range p {
		if change.Edit {
			edits[change.Input] = max(edits[change.Input], change.Needs)
		}
	}
	return edits
}

// Needs returns what the most costly edit needs.
func (p Plan) Needs() Need {
	most := Nothing
	for _, need := range p.Edits() {
		most = max(most, need)
	}
	return most
}

// Drift returns the first drift that a change reports, or "".
func (p Plan) Drift() string {
	for _, change := range p {
		if change.Drift != "" {
			return change.Drift
		}
	}
	return ""
}

// Due reports whether there is a reason to run the loop.
func (p Plan) Due() bool { return p.Needs() > Nothing || p.Drift() != "" }

// Refusal returns the first reason why the cluster must not be changed in place, or nil.
func (p Plan) Refusal() error {
	for _, change := range p {
		if change.Refusal != nil {
			return change.Refusal
		}
	}
	return nil
}

// Check fails when the plan is refused, or is already known not to work on this host.
func (p Plan) Check(ctx context.Context) error {
	if p.Needs() == Replace {
		return p.where(func(change Change) bool { return change.RefusesReplacement }).Refusal()
	}
	if err := p.Refusal(); err != nil {
		return err
	}

	var failures []error
	for _, change := range p {
		if change.Check != nil {
			failures = append(failures, change.Check(ctx))
		}
	}
	return errors.Join(failures...)
}

// restarts reports whether any change, an edit or not, needs a restart.
func (p Plan) restarts() bool {
	return slices.ContainsFunc(p, func(change Change) bool { return change.Needs == Restart })
}

// needsRunningNodes reports whether a stopped cluster must start for the sake of a change.
func (p Plan) needsRunningNodes() bool {
	return slices.ContainsFunc(p, func(change Change) bool { return change.Needs > Nothing && change.Phase >= AsFound })
}

// in returns the changes that are applied in a phase.
func (p Plan) in(phase Phase) Plan {
	return p.where(func(change Change) bool { return change.Phase == phase && change.Apply != nil })
}

func (p Plan) where(matches func(Change) bool) Plan {
	var found Plan
	for _, change := range p {
		if matches(change) {
			found = append(found, change)
		}
	}
	return found
}
