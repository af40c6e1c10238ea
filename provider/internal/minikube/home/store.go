package home

import "encoding/json"

// Store writes one cluster's Record and Config. Each write makes a new Profile, so a Profile that was handed out
// never changes.
type Store struct {
	*Profile
	// ID is the cluster's ID. Update stores it when the cluster has no record yet.
	ID string
	// Touched is set once Update has written the record.
	Touched bool
	// OnChange, unless nil, is called with each new Profile.
	OnChange func(*Profile)
}

func (s *Store) setProfile(next *Profile) {
	s.Profile = next
	if s.OnChange != nil {
		s.OnChange(next)
	}
}

// deepCopy copies a value through JSON. The copy of nil is a pointer to a zero value.
func deepCopy[T any](original *T) (*T, error) {
	data, err := json.Marshal(original)
	if err != nil {
		return nil, err
	}
	copied := new(T)
	if err := json.Unmarshal(data, copied); err != nil {
		return nil, err
	}
	return copied, nil
}

// Update applies edit, which may be nil, to a copy of the record and writes the result. A cluster that has no record
// is adopted: it gets one that calls it built and tracked.
func (s *Store) Update(edit func(*Record)) error {
	record, err := deepCopy(s.Record)
	if err != nil {
		return err
	}
	next := *s.Profile
	next.Record = record

	if record.Format == 0 {
		record.ID = s.ID
		record.Built = true
		record.Tracked = true
	}
	if edit != nil {
		edit(record)
	}
	record.Format = RecordFormat

	if err := WriteJSON(s.Path(RecordFile), record); err != nil {
		return err
	}
	s.Touched = true
	s.setProfile(&next)
	return nil
}

// Configure applies edit to a copy of minikube's Config and writes the result. That also replaces whatever a worker
// wrote there, so it clears the record's WorkerEditsProfile.
func (s *Store) Configure(edit func(*Config) error) error {
	config, err := deepCopy(s.Config)
	if err != nil {
		return err
	}
	next := *s.Profile
	next.Config = config

	if err := edit(config); err != nil {
		return err
	}
	if err := next.SaveConfig(); err != nil {
		return err
	}
	s.setProfile(&next)

	if !s.Record.WorkerEditsProfile {
		return nil
	}
	return s.Update(func(r *Record) { r.WorkerEditsProfile = false })
}

// Stage stores a new value of an input with editConfig, and records the input as pending. editRecord may be nil.
//
// The record is written first. After a kill between the two writes, the next run only has to stage the input again.
func (s *Store) Stage(input string, editRecord func(*Record), editConfig func(*Config) error) error {
	err := s.Update(func(r *Record) {
		r.AddPending(input)
		if editRecord != nil {
			editRecord(r)
		}
	})
	if err != nil {
		return err
	}
	return s.Configure(editConfig)
}

// Reread loads minikube's Config again, after a worker has written it.
func (s *Store) Reread() error {
	next := *s.Profile
	if err := next.LoadConfig(); err != nil {
		return err
	}
	s.setProfile(&next)
	return nil
}
