package linked

import "strings"

// PreloadSkip has minikube pass over the preload at its next look, which its next command ends. It
// sets the flag, since viper's own settings are a map that other goroutines may be reading.
type PreloadSkip struct{ resume func() }

// Begin is for a reader of the log, at the line before that look.
func (s *PreloadSkip) Begin() {
	if s.resume != nil {
		return
	}
	flag := StartCommand().Flags().Lookup("preload")
	value, changed := flag.Value.String(), flag.Changed
	_ = flag.Value.Set("false")
	flag.Changed = true
	s.resume = func() {
		_ = flag.Value.Set(value)
		flag.Changed = changed
	}
}

// Read takes a line of minikube's log.
func (s *PreloadSkip) Read(line string) {
	if s.resume != nil && strings.Contains(line, "] "+LogRuns) {
		s.resume()
		s.resume = nil
	}
}
