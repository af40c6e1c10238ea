package instance

// NoteRegistry remembers that the program declares a Registry. remote is the URL that it mirrors, or "". The Check of a
// Cluster needs that before the registry exists.
func (r *Run) NoteRegistry(name, remote string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.remotes[name] = remote
}

// RemoteOf returns the URL that a registry mirrors, and whether the program declares that registry.
func (r *Run) RemoteOf(registry string) (string, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	remote, declared := r.remotes[registry]
	return remote, declared
}
