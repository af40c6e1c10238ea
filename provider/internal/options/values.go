package options

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
)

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
	}
	return v.String()
}

// Args returns the command-line arguments that give minikube the value.
func (o *Option) Args(v Value) []string {
	prefix := "--" + o.Flag + "="
	switch {
	case o.Syntax.Type != List:
		return []string{prefix + v.String()}
	case o.Syntax.repeated:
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
