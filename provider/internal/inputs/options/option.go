// Package options holds the table of a Cluster's inputs, and parses their values. Check, Diff, the worker's flags, the
// args struct and the reference page are all derived from that table. The package imports neither Pulumi nor
// minikube's library.
package options

import (
	"encoding/csv"
	"slices"
	"strings"
)

// Change says what it takes to give an existing cluster a new value of an option.
type Change int

// Replace is the zero value because it is correct for any option, including one whose row sets no Change.
const (
	Replace   Change = iota // Delete the cluster, and create it again.
	Restart                 // Stop and start the cluster, keeping its data.
	Live                    // Apply the value to the running cluster.
	Operation               // Do nothing: the value only affects later operations.
)

// String returns the word that the reference page uses for the Change.
func (c Change) String() string {
	words := [...]string{Replace: "replace", Restart: "restart", Live: "live", Operation: "nothing"}
	return words[c]
}

// MachineChange says how a container node takes a new value that any other kind of node would be replaced for. A
// container can do that because its data is on a volume.
type MachineChange int

// The zero MachineChange means that container nodes have no such way either.
const (
	NewLimits       MachineChange = iota + 1 // Change the container's limits.
	NewContainer                             // Create another container on the same volume.
	RuntimeSettings                          // Set the container runtime up again.
)

// Change returns the least that the cluster needs for the MachineChange.
func (m MachineChange) Change() Change {
	switch m {
	case NewLimits:
		return Live
	case NewContainer, RuntimeSettings:
		return Restart
	}
	return Replace
}

// Option is one input of a Cluster, and one row of the table.
type Option struct {
	// Name is the Pulumi property. It defaults to Flag in camelCase.
	Name string
	// Flag is the flag of `minikube start`. It is empty for an input that minikube does not have.
	Flag   string
	Syntax Syntax
	Change Change
	// MachineChange, unless zero, takes the place of Change with the docker and podman drivers.
	MachineChange MachineChange
	// Why says, in a few words, why a change can't be made in place. It is filled in from replacementReasons.
	Why string
	// Drivers lists the drivers that use the option; nil means all.
	Drivers []string
	// Field is the path of the field in a profile's config.json that stores the value as it was given, if there is one.
	Field string
	// Default replaces the flag's default, where that does not say what really happens.
	Default string
	// Chosen describes a default that depends on the machine or the release. Unsetting such an option keeps the cluster
	// as it is.
	Chosen string
	// Zero is the value that an empty or zero Field stands for.
	Zero string
	// IgnoresEnvironment marks an option that ignores MINIKUBE_* variables and minikube's global settings.
	IgnoresEnvironment bool
	// OnNodes marks an input of the node configuration. Such an input is compared only with the cluster, and never with
	// its old value: an old input that names a source file would be read with that file's present content.
	OnNodes bool
	// Resend marks a flag that minikube needs again on every start.
	Resend bool
	// Secret marks an input that is always secret, whether or not the program says so.
	Secret bool
	// Deprecated, unless empty, tells users what to do instead.
	Deprecated string
	// Doc is the description that users read in their editor and on the reference page, in Markdown.
	Doc string
}

// All holds every option, sorted by name.
var All = completeRows(slices.Concat(clusterRows, kubernetesRows, operationRows, machineRows, driverRows))

// completeRows fills in the fields that the table leaves out, and sorts the rows.
func completeRows(rows []Option) []*Option {
	var all []*Option
	for _, row := range rows {
		if row.Name == "" {
			row.Name = camelCase(row.Flag)
		}
		row.Why = whyReplaced(&row)
		all = append(all, &row)
	}
	slices.SortFunc(all, func(a, b *Option) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func camelCase(flag string) string {
	words := strings.Split(flag, "-")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}

// Named returns the option with that property name, or nil.
func Named(name string) *Option {
	compare := func(o *Option, name string) int { return strings.Compare(o.Name, name) }
	i, found := slices.BinarySearchFunc(All, name, compare)
	if !found {
		return nil
	}
	return All[i]
}

func allNames() []string {
	names := make([]string, len(All))
	for i, o := range All {
		names[i] = o.Name
	}
	return names
}

// UsedBy reports whether the option has an effect with the driver.
func (o *Option) UsedBy(driver string) bool {
	return o.Drivers == nil || slices.Contains(o.Drivers, driver)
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
		return v.String() // The value is a word, such as "max".
	case List:
		return []string(v)
	case ByAddon:
		return addonSettingsInput(v)
	case MountList:
		return mountsInput(v)
	}
	return v.String()
}

// Args returns the command-line arguments that give minikube the value.
func (o *Option) Args(v Value) []string {
	prefix := "--" + o.Flag + "="
	if o.Syntax.Type != List {
		return []string{prefix + v.String()}
	}
	if !o.Syntax.Repeated {
		return []string{prefix + csvLine(v)}
	}

	args := make([]string, len(v))
	for i, entry := range v {
		args[i] = prefix + entry
	}
	return args
}

func csvLine(fields []string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // A write to a Builder can't fail.
	return strings.TrimSuffix(line.String(), "\n")
}
