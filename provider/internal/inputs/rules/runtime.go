package rules

import "github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"

// resolveRuntime returns the container runtime that the cluster has or will get, or "" if that is not known yet.
func (c checker) resolveRuntime(inheritedRuntime func(options.Values) string) string {
	if c.isOmitted(options.ContainerRuntime) {
		if inherited := inheritedRuntime(c.Values); inherited != "" {
			return inherited
		}
	}
	// A restored cluster gets the runtime of its snapshot.
	if c.Values[options.ContainerRuntime] == nil && c.Unknown[options.FromSnapshot] {
		return ""
	}
	return c.known(options.ContainerRuntime).String()
}

// hasNonDockerRuntime reports whether the runtime is known, and is not docker.
func (c checker) hasNonDockerRuntime() bool {
	return c.Runtime != "" && c.Runtime != options.DockerRuntime
}

// checkRuntime reports the values that only the docker runtime can use, when the cluster has another.
func (c checker) checkRuntime() {
	if !c.hasNonDockerRuntime() {
		return
	}
	for _, name := range options.IgnoredBy(c.Runtime, c.Values) {
		if name == options.Gpus {
			c.Fail(name, `needs containerRuntime: "docker", and the cluster's is %s; `+
				"a change of that replaces a cluster", c.Runtime)
			continue
		}
		c.Warn(name, "has a value for the docker runtime, which %s ignores; %s", c.Runtime, options.Instead(name))
	}
}
