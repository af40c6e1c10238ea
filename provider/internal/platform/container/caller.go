package container

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/drivers/kic/oci"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// Caller is the engine's own container from which this process calls it, through a mounted socket. Such a process
// has other paths than the engine's host, and usually another loopback.
//
// A nil Caller stands for a process outside the engine's containers, and has all the methods too.
type Caller struct {
	// networkOwner is the container whose network the process has. That is its own, unless it has joined another's.
	networkOwner *Container
	mounts       []Mount
}

// Caller returns nil unless this process runs in one of the engine's containers, and has the engine's socket.
func (c Client) Caller(ctx context.Context) (*Caller, error) {
	enclosure := c.Enclosure
	if enclosure == nil || enclosure.NetworkOwner == "" {
		return nil, nil
	}
	if c.Program != oci.Docker || oci.IsExternalDaemonHost(c.Program) {
		return nil, nil
	}

	enclosure.mutex.Lock()
	defer enclosure.mutex.Unlock()
	if !enclosure.identified {
		running, err := c.findContainers(ctx, "status=running")
		if err != nil {
			return nil, err
		}
		enclosure.caller = identifyCaller(enclosure, running)
		enclosure.identified = true
	}
	return enclosure.caller, nil
}

// identifyCaller finds the enclosure among the engine's containers, or returns nil. Several containers can share one
// network, as a dev container does with its database in Compose. Only their mounts tell those apart.
func identifyCaller(enclosure *Enclosure, running map[string]*Container) *Caller {
	var caller Caller
	for _, name := range slices.Sorted(maps.Keys(running)) {
		candidate := running[name]
		ownsNetwork := candidate.ID == enclosure.NetworkOwner
		if ownsNetwork {
			caller.networkOwner = candidate
		}

		sharesNetwork := candidate.HostConfig.NetworkMode == "container:"+enclosure.NetworkOwner
		hasMoreMounts := len(candidate.Mounts) > len(caller.mounts)
		if (ownsNetwork || sharesNetwork) && hasMoreMounts && enclosure.hasAll(candidate.Mounts) {
			caller.mounts = candidate.Mounts
		}
	}
	if caller.networkOwner == nil {
		return nil
	}
	return &caller
}

// hasAll reports whether something is mounted at the destination of each of the mounts. The table of mounts has no
// symbolic links, and a destination such as /var/run/docker.sock may have one.
func (e *Enclosure) hasAll(mounts []Mount) bool {
	isMissing := func(mount Mount) bool { return !slices.Contains(e.MountPoints, resolveLinks(mount.Destination)) }
	return !slices.ContainsFunc(mounts, isMissing)
}

// resolveLinks returns a path without symbolic links. It returns a path that does not exist unchanged.
func resolveLinks(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	return filepath.ToSlash(resolved)
}

// HasOwnNetwork reports whether the process has another loopback than the engine's host.
func (c *Caller) HasOwnNetwork() bool {
	return c != nil && c.networkOwner.HostConfig.NetworkMode != "host"
}

// LoopbackNetwork returns the value of --network that gives a container the loopback of this process, provided that
// the engine runs on this machine.
func (c *Caller) LoopbackNetwork() string {
	if !c.HasOwnNetwork() {
		return "host"
	}
	return "container:" + c.networkOwner.ID
}

//go:embed with_caller.sh
var withCallerScript string

// UntilStop wraps the command of a container on LoopbackNetwork, so that it ends when the caller's container stops. The
// image must have bash and ip.
func (c *Caller) UntilStop(command []string) []string {
	if !c.HasOwnNetwork() {
		return command
	}
	return Bash(withCallerScript, command...)
}

// NetworkIdentity changes whenever the caller gets a new network, which happens at each start of its container. It is
// "" without a network of its own.
func (c *Caller) NetworkIdentity() string {
	if !c.HasOwnNetwork() {
		return ""
	}
	return c.networkOwner.runIdentity()
}

// EnginePath returns the path by which the engine's host knows a file or a folder of this process.
func (c *Caller) EnginePath(ownPath string) (string, error) {
	if c == nil {
		return ownPath, nil
	}

	resolved := resolveLinks(ownPath)
	var innermost Mount
	for _, mount := range c.mounts {
		mount.Destination = resolveLinks(mount.Destination)
		if options.Within(resolved, mount.Destination) && len(mount.Destination) > len(innermost.Destination) {
			innermost = mount
		}
	}
	if innermost.Source == "" {
		return "", fmt.Errorf("%s exists only inside the container that Pulumi runs in, where Docker can't reach it; "+
			"mount it into that container from the host or from a volume, or use files or an Image", ownPath)
	}
	return path.Join(innermost.Source, strings.TrimPrefix(resolved, innermost.Destination)), nil
}

// OwnPath is the reverse of EnginePath. It returns a path that this process can't see unchanged.
func (c *Caller) OwnPath(enginePath string) string {
	if c == nil {
		return enginePath
	}

	var innermost Mount
	for _, mount := range c.mounts {
		if len(mount.Source) > len(innermost.Source) && options.Within(enginePath, mount.Source) {
			innermost = mount
		}
	}
	if innermost.Source == "" {
		return enginePath
	}
	return path.Join(innermost.Destination, strings.TrimPrefix(enginePath, innermost.Source))
}

// SharesPaths reports whether the engine finds each file of this process under the same path. In doubt, it says no.
func (c Client) SharesPaths(ctx context.Context) bool {
	caller, err := c.Caller(ctx)
	return err == nil && caller == nil && !oci.IsExternalDaemonHost(c.Program)
}
