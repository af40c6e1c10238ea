// Package rules checks a Cluster's inputs against each other, against this machine, and against a snapshot. The package
// options has already checked each input by itself.
package rules

import (
	"slices"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Check parses the inputs of a new cluster and applies the rules. A rule is skipped if it needs a value that a preview
// does not know yet.
func Check(l *options.Library, inputs map[string]any) *options.Parsed {
	noRuntimeYet := func(options.Values) string { return "" }
	return CheckFor(l, inputs, noRuntimeYet)
}

// CheckFor is like Check, for a cluster that may exist. If the inputs name no container runtime, the rules assume the
// one that inheritedRuntime returns for the parsed values. It returns "" if the cluster inherits none.
func CheckFor(l *options.Library, inputs map[string]any, inheritedRuntime func(options.Values) string) *options.Parsed {
	c := checker{library: l, Parsed: l.Parse(inputs)}
	c.Runtime = c.resolveRuntime(inheritedRuntime)

	c.checkRuntime()
	c.checkMinimums()
	c.checkNodes()
	c.checkCNI()
	c.checkSubnet()
	c.checkKubernetes()
	c.checkDriver()
	c.checkMountString()
	c.checkMounts()
	c.checkHostFiles()
	c.checkLoadBalancer()
	c.checkAddonSettings()
	c.checkFiles()
	c.checkRegistries()
	return c.Parsed
}

// checker has a method for each rule. A rule adds its failures and warnings to Parsed.
type checker struct {
	library *options.Library
	*options.Parsed
}

// known returns the value that the cluster will get for an option, given or not. It is nil if that is not known yet.
func (c checker) known(name string) options.Value { return c.library.Known(c.Parsed, name) }

// isOmitted reports whether the program is known to give no value for the option.
func (c checker) isOmitted(name string) bool { return c.Values[name] == nil && !c.Unknown[name] }

// driver returns the cluster's driver. It is "" if that is not known yet, or is left to minikube.
func (c checker) driver() string { return c.known(options.Driver).String() }

// hasNonContainerDriver reports whether the driver is known, and is neither docker nor podman.
func (c checker) hasNonContainerDriver() bool {
	driver := c.driver()
	return driver != "" && !slices.Contains(options.ContainerDrivers, driver)
}

// mayBeForced reports whether force is set, or may turn out to be.
func (c checker) mayBeForced() bool { return c.Unknown[options.Force] || c.known(options.Force).Bool() }
