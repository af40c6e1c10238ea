// Package describe writes the texts about an option that the schema and the reference page show. It also checks that
// the table of options matches minikube's flags.
package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// DefaultText returns the option's default in Markdown, or "" when it has none.
func DefaultText(l *options.Library, o *options.Option) string {
	if o.Chosen != "" {
		return o.Chosen
	}
	value := l.BuiltinDefault(o)
	if value == nil || o.Deprecated != "" {
		return ""
	}
	return fmt.Sprintf("`%s`", value)
}

// Tooltip returns the option's description in the schema, which users see in their editor.
func Tooltip(l *options.Library, o *options.Option) string {
	sentences := []string{o.Doc}
	if text := DefaultText(l, o); text != "" && text != "`false`" {
		sentences = append(sentences, "Default: "+text+".")
	}
	if o.Drivers != nil {
		sentences = append(sentences, "Drivers: "+strings.Join(o.Drivers, ", ")+".")
	}
	sentences = append(sentences, changeSentences(o))
	return strings.Join(sentences, " ")
}

// changeSentences says what a change of the option does to an existing cluster.
func changeSentences(o *options.Option) string {
	effects := [...]string{
		options.Replace:   "replaces the cluster, because " + o.Why + ".",
		options.Restart:   "restarts the cluster and keeps its data.",
		options.Live:      "applies in place.",
		options.Operation: "leaves the cluster as it is.",
	}
	if o.MachineChange == 0 {
		return "A change " + effects[o.Change]
	}

	onContainers := effects[o.MachineChange.Change()]
	if onlyForContainers(o) {
		return "A change " + onContainers
	}
	return "With docker and podman, a change " + onContainers + " With other drivers it " + effects[options.Replace]
}

// Needs returns the option's entry in the reference page's column "A change needs".
func Needs(o *options.Option) string {
	switch {
	case o.MachineChange != 0 && onlyForContainers(o):
		return o.MachineChange.Change().String()
	case o.MachineChange != 0:
		return fmt.Sprintf("%s with docker and podman; otherwise replace: %s", o.MachineChange.Change(), o.Why)
	case o.Change == options.Replace:
		return "replace: " + o.Why
	}
	return o.Change.String()
}

// onlyForContainers reports whether no driver but docker and podman uses the option.
func onlyForContainers(o *options.Option) bool {
	if o.Drivers == nil {
		return false
	}
	for _, driver := range o.Drivers {
		if !slices.Contains(options.ContainerDrivers, driver) {
			return false
		}
	}
	return true
}
