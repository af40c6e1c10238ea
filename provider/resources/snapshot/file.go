package snapshot

import feature "github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"

// These functions read only a file's manifest. A file that can't be opened as a snapshot matches nothing.

// hasSize reports whether the path has a snapshot of that many bytes.
func hasSize(path string, size float64) bool {
	file, err := feature.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return float64(file.Size) == size
}

// hasToken reports whether the path has a snapshot that the resource with that ID has saved.
func hasToken(path, id string) bool {
	file, err := feature.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Token == id
}

// isSubstitute reports whether the path has a snapshot with later data than its resource was asked to save.
func isSubstitute(path string) bool {
	file, err := feature.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Substitute
}

// tokenIfWrittenBy returns the token of the snapshot at the path if it is from that writer, and otherwise "".
func tokenIfWrittenBy(path, writer string) string {
	file, err := feature.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()

	if file.Writer != writer {
		return ""
	}
	return file.Token
}
