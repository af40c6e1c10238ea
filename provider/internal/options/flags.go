package options

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// flagTypes lists, by pflag's names, the flags that can carry each type.
var flagTypes = map[Type][]string{
	String: {"string"}, Bool: {"bool"}, Int: {"int", "uint16"}, Amount: {"string"}, Duration: {"duration"},
	List: {"stringSlice", "ipSlice"},
}

// MatchFlags fails unless the rows and minikube's flags, given with their types, pair up exactly.
func MatchFlags(rows []*Option, flags map[string]string) error {
	var mismatches []error
	unmatched := maps.Clone(flags)
	for _, o := range rows {
		fitting := flagTypes[o.Syntax.Type]
		if o.Syntax.repeated {
			fitting = []string{"stringArray", "ExtraOption"}
		}
		flagType, found := unmatched[o.Flag]
		switch delete(unmatched, o.Flag); {
		case o.Flag == "":
		case !found:
			mismatches = append(mismatches, fmt.Errorf("the row %s has no flag --%s of its own in minikube", o.Name, o.Flag))
		case !slices.Contains(fitting, flagType):
			mismatches = append(mismatches, fmt.Errorf("the row %s is %s, but --%s is a %s", o.Name, o.Syntax.Type, o.Flag, flagType))
		}
	}
	for _, flag := range slices.Sorted(maps.Keys(unmatched)) {
		mismatches = append(mismatches, fmt.Errorf("minikube's flag --%s has no row in provider/internal/options", flag))
	}
	return errors.Join(mismatches...)
}
