package home

import (
	"cmp"
	"encoding/json"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
)

// Store writes one cluster's record and settings. Each write makes a new Profile, so one that was handed out never changes.
type Store struct {
	*Profile
	// ID is the cluster's, for a record that it does not have yet.
	ID string
	// Touched is set once anything was written.
	Touched bool
	// OnChange, unless nil, is given each new Profile.
	OnChange func(*Profile)
}

func (s *Store) replace(next Profile) {
	if s.Profile = &next; s.OnChange != nil {
		s.OnChange(&next)
	}
}

func clone[T any](original *T) (*T, error) {
	data, err := json.Marshal(original)
	copied := new(T)
	return copied, cmp.Or(err, json.Unmarshal(data, copied))
}

// Update writes the record with the edit, which may be nil. It adopts a cluster that has none.
func (s *Store) Update(edit func(*Record)) (err error) {
	next := *s.Profile
	if next.Record, err = clone(s.Record); err != nil {
		return err
	}
	if s.Record.Format == 0 {
		next.Record.ID, next.Record.Built, next.Record.Tracked = s.ID, true, true
	}
	if edit != nil {
		edit(next.Record)
	}
	next.Record.Format = RecordFormat
	if err := WriteJSON(s.Path(RecordFile), next.Record); err != nil {
		return err
	}
	s.Touched = true
	s.replace(next)
	return nil
}

// Note is Update as a step.
func (s *Store) Note(edit func(*Record)) step.Step {
	return step.Local(func() error { return s.Update(edit) })
}

// Configure writes minikube's settings with the edit.
func (s *Store) Configure(edit func(*Config) error) (err error) {
	next := *s.Profile
	if next.Config, err = clone(s.Config); err == nil {
		err = edit(next.Config)
	}
	if err == nil {
		err = next.SaveConfig()
	}
	if err != nil {
		return err
	}
	if s.replace(next); !s.Record.WorkerEditsProfile {
		return nil
	}
	return s.Update(func(r *Record) { r.WorkerEditsProfile = false })
}

// Edit is Configure as a step, for an edit that can't fail, or nil.
func (s *Store) Edit(edit func(*Config)) step.Step {
	return step.Local(func() error {
		return s.Configure(func(c *Config) error {
			if edit != nil {
				edit(c)
			}
			return nil
		})
	})
}

// Stage stores a new value of an input, which is then pending. The record goes first: a pending
// input that the settings lack is only staged again.
func (s *Store) Stage(input string, note func(*Record), edit func(*Config) error) error {
	err := s.Update(func(r *Record) {
		if r.AddPending(input); note != nil {
			note(r)
		}
	})
	if err != nil {
		return err
	}
	return s.Configure(edit)
}

// Reread takes the settings that a worker has written.
func (s *Store) Reread() error {
	next := *s.Profile
	err := next.LoadConfig()
	if err == nil {
		s.replace(next)
	}
	return err
}
