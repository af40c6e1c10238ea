package options

import (
	"fmt"
	"strings"
)

// DefaultText says, in Markdown, what leaving the option unset means, or "" when it means nothing.
func (l *Library) DefaultText(o *Option) string {
	if o.Chosen != "" {
		return o.Chosen
	}
	if value := l.Builtin(o); value != nil && o.Deprecated == "" {
		return fmt.Sprintf("`%s`", value)
	}
	return ""
}

// Describe returns the option's text for an editor's tooltip.
func (l *Library) Describe(o *Option) string {
	sentences := []string{o.Doc}
	if text := l.DefaultText(o); text != "" && text != "`false`" {
		sentences = append(sentences, "Default: "+text+".")
	}
	if o.Drivers != nil {
		sentences = append(sentences, "Drivers: "+strings.Join(o.Drivers, ", ")+".")
	}
	effects := [...]string{
		Replace:   "replaces the cluster, because " + o.Why + ".",
		Restart:   "restarts the cluster and keeps its data.",
		Live:      "applies in place.",
		Operation: "leaves the cluster as it is.",
	}
	effect := "A change " + effects[o.Change]
	if o.MachineChange != 0 && o.alwaysInPlace() {
		effect = "A change " + effects[o.MachineChange.Change()]
	} else if o.MachineChange != 0 {
		effect = "With docker and podman, a change " + effects[o.MachineChange.Change()] + " With other drivers it " + effects[Replace]
	}
	return strings.Join(append(sentences, effect), " ")
}
