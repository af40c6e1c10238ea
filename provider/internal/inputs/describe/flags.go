package describe

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// flagTypes lists, by pflag's names, the flags that can carry each type.
var flagTypes = map[options.Type][]string{
	options.String: {"string"}, options.Bool: {"bool"}, options.Int: {"int", "uint16"}, options.Amount: {"string"}, options.Duration: {"duration"},
	options.List: {"stringSlice", "ipSlice"},
}

// MatchFlags fails unless the rows and minikube's flags, given with their types, pair up exactly.
func MatchFlags(rows []*options.Option, flags map[string]string) error {
	var mismatches []error
	unmatched := maps.Clone(flags)
	for _, o := range rows {
		fitting := flagTypes[o.Syntax.Type]
		if o.Syntax.Repeated {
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
		mismatches = append(mismatches, fmt.Errorf("minikube's flag --%s has no row in provider/internal/inputs/options", flag))
	}
	return errors.Join(mismatches...)
}
