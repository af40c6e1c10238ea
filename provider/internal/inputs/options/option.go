// Package options is the one table of Cluster inputs. Check, Diff, the worker's flags, the args
// struct and the reference page all follow from it. It knows neither Pulumi nor minikube's library.
package options

import (
	"encoding/csv"
	"slices"
	"strconv"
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
	// OnNodes marks an input of the node configuration. It is compared with the cluster alone: an old input's source has today's content.
	OnNodes bool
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

// Value is an option's meaning in canonical text, one element for a scalar. Two spellings mean the
// same exactly when their Values are equal. It is nil for an option that is not set.
type Value []string

// Values holds the options that are set, by property name.
type Values map[string]Value

// Equal reports whether both values mean the same.
func (v Value) Equal(other Value) bool { return slices.Equal(v, other) }

// String returns a scalar's text, or "" when it is not set.
func (v Value) String() string { return strings.Join(v, ",") }

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.String() == "true" }

// Int returns a count or a size in megabytes, and 0 for anything else.
func (v Value) Int() int {
	n, _ := strconv.Atoi(strings.TrimSuffix(v.String(), "mb"))
	return n
}

// Input returns the value as a program would write it.
func (o *Option) Input(v Value) any {
	switch o.Syntax.Type {
	case Bool:
		return v.Bool()
	case Int:
		return v.Int()
	case Amount:
		if v.Int() > 0 {
			return v.Int()
		}
	case List:
		return []string(v)
	case ByAddon:
		return nestSettings(v)
	case MountList:
		return mountInputs(v)
	}
	return v.String()
}

// Args returns the command-line arguments that give minikube the value.
func (o *Option) Args(v Value) []string {
	prefix := "--" + o.Flag + "="
	switch {
	case o.Syntax.Type != List:
		return []string{prefix + v.String()}
	case o.Syntax.Repeated:
		args := make([]string, len(v))
		for i, entry := range v {
			args[i] = prefix + entry
		}
		return args
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{v}) // a Builder takes every write
	return []string{prefix + strings.TrimSuffix(line.String(), "\n")}
}

// Args returns the arguments for the values that are set and that keep accepts.
func (values Values) Args(keep func(*Option) bool) []string {
	var args []string
	for _, o := range All {
		if value, given := values[o.Name]; given && o.Flag != "" && keep(o) {
			args = append(args, o.Args(value)...)
		}
	}
	return args
}

// NodeCount returns the number of nodes that the values ask for.
func (values Values) NodeCount() int {
	switch {
	case values[Nodes] != nil:
		return values[Nodes].Int()
	case values[Ha].Bool():
		return HANodes
	}
	return 1
}

// ListedAddons returns the addons that are listed, or that another input stands for.
func (values Values) ListedAddons() []string {
	listed := slices.Clone(values[Addons])
	if values[LoadBalancer].Bool() && !slices.Contains(listed, BalancerAddon) {
		listed = append(listed, BalancerAddon)
	}
	return listed
}

// Running reports whether the cluster should be left running.
func (values Values) Running() bool { return values[Running].String() != "false" }

// WaitsUntilUsable reports whether the wait option leaves the first promise in force.
func (values Values) WaitsUntilUsable() bool {
	return values[Wait] == nil || slices.Contains(values[Wait], "all")
}

// HANodes is the number of control planes in a cluster with ha.
const HANodes = 3
