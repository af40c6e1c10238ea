// Package describe gives the generators what they say of an option, and holds the table against minikube's flags.
package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// DefaultText says, in Markdown, what leaving the option unset means, or "" when it means nothing.
func DefaultText(l *options.Library, o *options.Option) string {
	if o.Chosen != "" {
		return o.Chosen
	}
	if value := l.Builtin(o); value != nil && o.Deprecated == "" {
		return fmt.Sprintf("`%s`", value)
	}
	return ""
}

// Tooltip returns the option's text for an editor's tooltip.
func Tooltip(l *options.Library, o *options.Option) string {
	sentences := []string{o.Doc}
	if text := DefaultText(l, o); text != "" && text != "`false`" {
		sentences = append(sentences, "Default: "+text+".")
	}
	if o.Drivers != nil {
		sentences = append(sentences, "Drivers: "+strings.Join(o.Drivers, ", ")+".")
	}
	effects := [...]string{
		options.Replace:   "replaces the cluster, because " + o.Why + ".",
		options.Restart:   "restarts the cluster and keeps its data.",
		options.Live:      "applies in place.",
		options.Operation: "leaves the cluster as it is.",
	}
	effect := "A change " + effects[o.Change]
	if o.MachineChange != 0 && alwaysInPlace(o) {
		effect = "A change " + effects[o.MachineChange.Change()]
	} else if o.MachineChange != 0 {
		effect = "With docker and podman, a change " + effects[o.MachineChange.Change()] + " With other drivers it " + effects[options.Replace]
	}
	return strings.Join(append(sentences, effect), " ")
}

// Needs says what a change needs, for the reference.
func Needs(o *options.Option) string {
	switch {
	case o.MachineChange != 0 && alwaysInPlace(o):
		return o.MachineChange.Change().String()
	case o.MachineChange != 0:
		return fmt.Sprintf("%s with docker and podman; otherwise replace: %s", o.MachineChange.Change(), o.Why)
	case o.Change == options.Replace:
		return "replace: " + o.Why
	}
	return o.Change.String()
}

func alwaysInPlace(o *options.Option) bool {
	return o.Drivers != nil && !slices.ContainsFunc(o.Drivers, func(driver string) bool { return !slices.Contains(options.ContainerDrivers, driver) })
}
