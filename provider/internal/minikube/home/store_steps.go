package home

import "github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"

// Note returns a step that calls Update.
func (s *Store) Note(edit func(*Record)) step.Step {
	return step.Local(func() error { return s.Update(edit) })
}

// Edit returns a step that calls Configure with an edit that can't fail. edit may be nil.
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
