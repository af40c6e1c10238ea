package options

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Value is an option's value as canonical text. A list has one element for each entry, and a scalar has one element.
// Two spellings of an input mean the same exactly when their Values are equal. An option that is not set has nil.
type Value []string

// Equal reports whether both values mean the same.
func (v Value) Equal(other Value) bool { return slices.Equal(v, other) }

// String returns a scalar's text, a list's entries with commas between them, or "" for a value that is not set.
func (v Value) String() string { return strings.Join(v, ",") }

// Bool reports whether the value is true.
func (v Value) Bool() bool { return v.String() == "true" }

// Int returns a count or a size in megabytes, and 0 for any other value.
func (v Value) Int() int {
	n, _ := strconv.Atoi(strings.TrimSuffix(v.String(), "mb"))
	return n
}

// Duration returns a duration, and 0 for any other value.
func (v Value) Duration() time.Duration {
	span, _ := time.ParseDuration(v.String())
	return span
}

// Values holds the options that are set, by property name.
type Values map[string]Value

// Args returns minikube's command-line arguments for the options that are set and that keep accepts.
func (values Values) Args(keep func(*Option) bool) []string {
	var args []string
	for _, o := range All {
		value, given := values[o.Name]
		if given && o.Flag != "" && keep(o) {
			args = append(args, o.Args(value)...)
		}
	}
	return args
}

// HANodes is the number of control planes in a cluster with ha.
const HANodes = 3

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

// ListedAddons returns the addons in the option addons, and the addon that loadBalancer stands for if that is on.
func (values Values) ListedAddons() []string {
	listed := slices.Clone(values[Addons])
	if values[LoadBalancer].Bool() && !slices.Contains(listed, BalancerAddon) {
		listed = append(listed, BalancerAddon)
	}
	return listed
}

// Running reports whether the cluster should be left running.
func (values Values) Running() bool { return values[Running].String() != "false" }

// WaitsUntilUsable reports whether an operation must wait until the cluster is usable: its nodes are Ready, DNS answers
// and the default service account exists. The option wait can ask for less.
func (values Values) WaitsUntilUsable() bool {
	return values[Wait] == nil || slices.Contains(values[Wait], "all")
}
