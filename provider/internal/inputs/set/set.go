// Package set treats lists of names as sets.
package set

import "slices"

// Union returns the entries of both, sorted and each once.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Without returns the other entries, in their order.
func Without(all []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return slices.Contains(unwanted, entry) })
}
