package linked

import "strings"

// PreloadSkip makes minikube skip the preload once. It turns the flag --preload off just before minikube checks for a
// preload, and restores it when minikube runs its next command.
//
// It changes the flag and not viper's setting, because viper keeps those in a map that other goroutines may be reading.
type PreloadSkip struct {
	// restore puts the flag back. It is nil unless a skip is under way.
	restore func()
}

// Begin turns the flag off. Call it when minikube logs the line that precedes its check for a preload.
func (s *PreloadSkip) Begin() {
	if s.restore != nil {
		return
	}
	flag := StartCommand().Flags().Lookup("preload")
	oldValue := flag.Value.String()
	wasChanged := flag.Changed
	s.restore = func() {
		_ = flag.Value.Set(oldValue)
		flag.Changed = wasChanged
	}

	_ = flag.Value.Set("false")
	flag.Changed = true
}

// Read takes a line of minikube's log, and restores the flag if the line announces a command.
func (s *PreloadSkip) Read(line string) {
	if s.restore != nil && strings.Contains(line, "] "+LogRuns) {
		s.restore()
		s.restore = nil
	}
}
