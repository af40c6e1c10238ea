package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// checkDriver checks that the driver is available, and can use the other inputs.
func (c checker) checkDriver() {
	driver := c.driver()
	if driver == "" {
		return
	}

	if c.Values[options.Gpus] != nil && driver != "docker" {
		c.Fail(options.Gpus, `needs driver: "docker"`)
	}
	if available := c.library.Drivers; available != nil && !slices.Contains(available, driver) {
		c.Fail(options.Driver, "%q is not available in this build for this system; use one of %s",
			driver, strings.Join(available, ", "))
	}

	c.Warnings = append(c.Warnings, UnusedBy(driver, c.Values)...)
	if c.Values[options.Vm].Bool() {
		c.Warn(options.Vm, "only narrows the automatic choice of a driver, and the driver is %s", driver)
	}

	for _, name := range []string{options.NoKubernetes, options.DryRun, options.DownloadOnly} {
		if driver == "none" && c.Values[name].Bool() {
			c.Fail(name, "does not work with the none driver; remove it, or use another driver")
		}
	}
	if driver == "podman" && c.known(options.Rootless).Bool() {
		c.Fail(options.Rootless, "does not work with the podman driver here; "+
			"set it to false and allow `sudo -n podman`, or use rootless Docker")
	}
	for _, name := range []string{options.Cpus, options.Memory} {
		if c.Values[name].String() == "no-limit" && c.hasNonContainerDriver() {
			c.Fail(name, `"no-limit" needs the docker or podman driver; give an amount, or "max"`)
		}
	}

	lacksAddress := c.known(options.SshIpAddress) == nil && !c.Unknown[options.SshIpAddress]
	if driver == "ssh" && lacksAddress {
		c.Fail(options.SshIpAddress, "is required by the ssh driver; give the machine's address")
	}
	name := c.Values[options.ClusterName].String()
	if driver == "none" && name != "" && name != "minikube" {
		c.Fail(options.ClusterName,
			`the none driver allows one cluster, with a fixed name; set clusterName: "minikube"`)
	}
}

// UnusedBy returns a warning for each of the values that the driver does not use.
func UnusedBy(driver string, values options.Values) []options.Problem {
	var p options.Parsed
	for _, o := range options.All {
		if values[o.Name] != nil && !o.UsedBy(driver) {
			p.Warn(o.Name, "has no effect with the %s driver; it is for %s", driver, strings.Join(o.Drivers, ", "))
		}
	}
	return p.Warnings
}

func (c checker) checkRegistries() {
	if c.Values[options.Registries] != nil && c.hasNonContainerDriver() {
		c.Fail(options.Registries, "%v", NeedsContainers(c.driver()))
	}
}

// NeedsContainers returns the error for a driver that can't have the option registries.
func NeedsContainers(driver string) error {
	return fmt.Errorf("needs the docker or podman driver: a node of the %s driver can't reach the host's loopback. "+
		"Use an Image, or insecureRegistry", driver)
}
