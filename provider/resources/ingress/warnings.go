package ingress

import "sync"

// shownWarnings holds the warnings that this run of Pulumi has shown. One `up` can check a controller three times: in
// its refresh, in its diff, and after its update.
type shownWarnings struct {
	seen sync.Map
}

// showNew shows those warnings of the controller with that ID that have not been shown yet.
func (s *shownWarnings) showNew(id string, warnings []string, show func(string)) {
	for _, warning := range warnings {
		if _, wasShown := s.seen.LoadOrStore([2]string{id, warning}, true); !wasShown {
			show(warning)
		}
	}
}
