package options

import "strings"

// Within reports whether file is the folder itself, or lies inside it. Both are clean paths on a node.
func Within(file, folder string) bool { return file == folder || strings.HasPrefix(file, folder+"/") }

// Nested reports whether two clean paths on a node are the same, or one lies inside the other.
func Nested(a, b string) bool { return Within(a, b) || Within(b, a) }

// takenPaths holds the nodes' paths that the earlier entries of a list use.
type takenPaths []string

// claim adds a path and returns "". If the path is nested with an earlier one, it returns that one and adds nothing.
// It ignores "", which stands for an entry that has no valid path.
func (taken *takenPaths) claim(path string) (earlier string) {
	if path == "" {
		return ""
	}
	for _, other := range *taken {
		if Nested(path, other) {
			return other
		}
	}
	*taken = append(*taken, path)
	return ""
}
