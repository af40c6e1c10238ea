package describe

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// flagTypes lists, for each type of option, the types of flag that can carry it. The names are pflag's.
var flagTypes = map[options.Type][]string{
	options.String:   {"string"},
	options.Bool:     {"bool"},
	options.Int:      {"int", "uint16"},
	options.Amount:   {"string"},
	options.Duration: {"duration"},
	options.List:     {"stringSlice", "ipSlice"},
}

// repeatedFlagTypes lists the types of flag that take one entry each time they are given.
var repeatedFlagTypes = []string{"stringArray", "ExtraOption"}

// MatchFlags fails unless each of minikube's flags has exactly one row, of a type that fits. flags holds each flag's
// type by its name. The error lists every mismatch.
func MatchFlags(rows []*options.Option, flags map[string]string) error {
	var mismatches []error
	unmatched := maps.Clone(flags)
	for _, o := range rows {
		if o.Flag == "" {
			continue
		}
		if err := matchFlag(o, unmatched); err != nil {
			mismatches = append(mismatches, err)
		}
		delete(unmatched, o.Flag)
	}

	for _, flag := range slices.Sorted(maps.Keys(unmatched)) {
		err := fmt.Errorf("minikube's flag --%s has no row in provider/internal/inputs/options", flag)
		mismatches = append(mismatches, err)
	}
	return errors.Join(mismatches...)
}

// matchFlag fails unless the row's flag is among the flags, with a type that fits.
func matchFlag(o *options.Option, flags map[string]string) error {
	flagType, found := flags[o.Flag]
	if !found {
		return fmt.Errorf("the row %s has no flag --%s of its own in minikube", o.Name, o.Flag)
	}

	fitting := flagTypes[o.Syntax.Type]
	if o.Syntax.Repeated {
		fitting = repeatedFlagTypes
	}
	if !slices.Contains(fitting, flagType) {
		return fmt.Errorf("the row %s is %s, but --%s is a %s", o.Name, o.Syntax.Type, o.Flag, flagType)
	}
	return nil
}
