// Package set treats lists of names as sets.
package set

import "slices"

// Union returns the entries of both lists, sorted and without repeats.
func Union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// Without returns a copy of the list that lacks the unwanted entries. The others keep their order.
func Without(all []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(entry string) bool { return slices.Contains(unwanted, entry) })
}
