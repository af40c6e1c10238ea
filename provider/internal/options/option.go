// Package options is the one table of Cluster inputs. Check, Diff, the worker's flags, the args
// struct and the reference page all follow from it. It knows neither Pulumi nor minikube's library.
package options

import (
	"slices"
	"strings"
)

// Change is what a new value needs on an existing cluster.
type Change int

// The zero Change is the only one that is always correct.
const (
	Replace   Change = iota // delete the cluster, then create it
	Restart                 // stop and start it, keeping its data
	Live                    // apply it to the running cluster
	Operation               // nothing: the value only steers later operations
)

func (c Change) String() string {
	return [...]string{"replace", "restart", "live", "nothing"}[c]
}

// MachineChange is how a node whose data is a volume takes a value for which any other must be replaced.
type MachineChange int

// The zero MachineChange means that there is no way.
const (
	NewLimits       MachineChange = iota + 1 // change the container's limits
	NewContainer                             // make another container on the same volume
	RuntimeSettings                          // set the runtime up again
)

// Change returns what it needs at best.
func (r MachineChange) Change() Change { return [...]Change{Replace, Live, Restart, Restart}[r] }

// Option is one input of a Cluster.
type Option struct {
	// Name is the Pulumi property. It defaults to Flag in camelCase.
	Name string
	// Flag is minikube's flag, empty for an input that is ours alone.
	Flag   string
	Syntax Syntax
	Change Change
	// MachineChange takes the place of Change with the docker and podman drivers.
	MachineChange MachineChange
	// Why says, in a few words, what keeps a change from being made in place.
	Why string
	// Drivers lists the drivers that use the option; nil means all.
	Drivers []string
	// Field is the path of the value in a profile's config.json, where it is stored as given.
	Field string
	// Default replaces the flag's default, where that does not say what happens.
	Default string
	// Chosen describes a default that minikube picks by machine or release. Unsetting such an
	// option keeps the cluster as it is.
	Chosen string
	// Zero is the meaning of an empty or zero Field.
	Zero string
	// InputOnly options ignore MINIKUBE_* variables and minikube's global settings.
	InputOnly bool
	// Resend marks a flag that minikube reads again on every start.
	Resend     bool
	Deprecated string
	Doc        string
}

// UsedBy reports whether the option has an effect with the driver.
func (o *Option) UsedBy(driver string) bool {
	return o.Drivers == nil || slices.Contains(o.Drivers, driver)
}

// All holds every option, sorted by name.
var All = func() []*Option {
	var all []*Option
	for _, group := range [][]Option{clusterRows, kubernetesRows, operationRows, machineRows, driverRows} {
		for _, row := range group {
			if row.Name == "" {
				row.Name = camelCase(row.Flag)
			}
			row.Why = whyReplaced(&row)
			all = append(all, &row)
		}
	}
	slices.SortFunc(all, func(a, b *Option) int { return strings.Compare(a.Name, b.Name) })
	return all
}()

// Named returns the option with that property name, or nil.
func Named(name string) *Option {
	i, found := slices.BinarySearchFunc(All, name, func(o *Option, name string) int { return strings.Compare(o.Name, name) })
	if !found {
		return nil
	}
	return All[i]
}

func camelCase(flag string) string {
	words := strings.Split(flag, "-")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}
