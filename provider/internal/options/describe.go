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
	return strings.Join(append(sentences, [...]string{
		Replace:   "A change replaces the cluster.",
		Restart:   "A change restarts the cluster and keeps its data.",
		Live:      "A change applies in place.",
		Operation: "A change leaves the cluster as it is.",
	}[o.Change]), " ")
}
