package container

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

// A container's ports are published on the engine's host, whose loopback a Caller with a network of its own can't
// reach. A tunnel makes the same ports answer on the caller's loopback, so that every address means the same in both.
//
// A tunnel is two containers. The entry is in the caller's network namespace, and the exit is in that of the target:
// the container that publishes the ports. They pass connections through Unix sockets, so the caller joins no network,
// and no port is opened to others. Both remove themselves when the target or the caller stops.

//go:embed tunnel.sh
var tunnelScript string

const (
	tunnelTimeout = 20 * time.Second
	exitSuffix    = "_exit"
)

type tunnel struct {
	engine Client
	caller *Caller
	target *Container
	// ports maps each published TCP port of the host to the target's port.
	ports map[int]string
}

// tunnelTo returns nil if no tunnel is needed.
func (c Client) tunnelTo(ctx context.Context, targetName string) (*tunnel, error) {
	caller, err := c.Caller(ctx)
	if err != nil || !caller.HasOwnNetwork() {
		return nil, err
	}
	found, err := c.Named(ctx, regexp.QuoteMeta(targetName))
	if err != nil {
		return nil, err
	}
	target := found[targetName]
	if target == nil || !target.IsRunning() {
		return nil, nil
	}
	return &tunnel{engine: c, caller: caller, target: target, ports: target.publishedTCPPorts()}, nil
}

// LacksTunnel reports whether OpenTunnel has work to do.
func (c Client) LacksTunnel(ctx context.Context, targetName string) (bool, error) {
	t, err := c.tunnelTo(ctx, targetName)
	if t == nil {
		return false, err
	}
	ends, err := t.findEnds(ctx)
	return !t.isOpen(ends), err
}

// OpenTunnel makes the published ports of a running container answer on this process's loopback. It does nothing unless
// this process is a Caller with a network of its own. The image must have bash, socat and ip, as a node's image does.
// For "", the target's own image is used.
//
// A port that is in use on this loopback is skipped, unless it is requiredPort. Pass 0 to require none.
func (c Client) OpenTunnel(ctx context.Context, targetName, image string, requiredPort int) error {
	t, err := c.tunnelTo(ctx, targetName)
	if t == nil {
		return err
	}
	if image == "" {
		image = t.target.Image
	}

	// The plugin and its worker may both need the tunnel at the same moment.
	release, err := home.Lock(ctx, "_tunnel_"+targetName, func() {})
	if err != nil {
		return err
	}
	defer release()

	if err := t.open(ctx, image, requiredPort); err != nil {
		return fmt.Errorf("forwarding the ports of %s into the container that Pulumi runs in: %w", targetName, err)
	}
	return nil
}

// entryName differs for each start of the target and of the caller, so it is never that of a tunnel that is ending.
func (t *tunnel) entryName() string {
	digest := home.Digest(t.target.runIdentity() + t.caller.NetworkIdentity())
	return strings.TrimPrefix(t.target.Name, "/") + "_tunnel_" + digest[:8]
}

func (t *tunnel) exitName() string { return t.entryName() + exitSuffix }

func (t *tunnel) findEnds(ctx context.Context) (map[string]*Container, error) {
	return t.engine.Named(ctx, regexp.QuoteMeta(t.entryName())+"("+exitSuffix+")?")
}

func (t *tunnel) isOpen(ends map[string]*Container) bool {
	entry, exit := ends[t.entryName()], ends[t.exitName()]
	return entry != nil && entry.IsRunning() && exit != nil && exit.IsRunning()
}

func (t *tunnel) open(ctx context.Context, image string, requiredPort int) error {
	ends, err := t.findEnds(ctx)
	if err != nil || t.isOpen(ends) {
		return err
	}
	if err := t.removeRemains(ctx, ends); err != nil {
		return err
	}
	if err := t.dropBusyPorts(ctx, requiredPort); err != nil {
		return err
	}

	// The exit shares the target's processes, so the kernel ends it when the target stops.
	inTarget := "container:" + t.target.ID
	err = t.startEnd(ctx, "exit", image, "--name", t.exitName(),
		"--network", inTarget, "--pid", inTarget, "--ipc", "shareable")
	if err != nil {
		return err
	}
	err = t.startEnd(ctx, "entry", image, "--name", t.entryName(),
		"--network", t.caller.LoopbackNetwork(), "--ipc", "container:"+t.exitName())
	if err != nil {
		return err
	}

	for port := range t.ports {
		if err := AwaitPort(ctx, Loopback, port); err != nil {
			return err
		}
	}
	return nil
}

// removeRemains removes the ends of a broken tunnel. They may be removing themselves, which fails the command.
func (t *tunnel) removeRemains(ctx context.Context, ends map[string]*Container) error {
	areGone := func(ctx context.Context) (bool, error) {
		if len(ends) == 0 {
			return true, nil
		}
		_ = t.engine.Remove(ctx, Removal{Containers: slices.Collect(maps.Keys(ends))}, func(string) {})
		var err error
		ends, err = t.findEnds(ctx)
		return false, err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, tunnelTimeout, true, areGone)
}

// dropBusyPorts first gives the entry of an earlier tunnel the time to end.
func (t *tunnel) dropBusyPorts(ctx context.Context, requiredPort int) error {
	allAreFree := func(context.Context) error {
		for port := range t.ports {
			if err := CheckLoopbackPort(port); err != nil {
				return err
			}
		}
		return nil
	}
	if AwaitRelease(ctx, allAreFree) == nil {
		return nil
	}

	for port := range t.ports {
		err := CheckLoopbackPort(port)
		if err != nil && port == requiredPort {
			return err
		}
		if err != nil {
			delete(t.ports, port)
		}
	}
	return nil
}

func (t *tunnel) startEnd(ctx context.Context, end, image string, flags ...string) error {
	scriptArgs := []string{end, t.target.primaryAddress()}
	for _, hostPort := range slices.Sorted(maps.Keys(t.ports)) {
		scriptArgs = append(scriptArgs, strconv.Itoa(hostPort)+":"+t.ports[hostPort])
	}
	command := Bash(tunnelScript, scriptArgs...)
	if end == "entry" {
		command = t.caller.UntilStop(command)
	}

	common := []string{
		"run", "--detach", "--rm", "--log-driver", "none", "--stop-signal", "SIGKILL",
		"--cap-drop", "ALL", "--cap-add", "NET_BIND_SERVICE",
		// SELinux and a remapped user namespace would each keep the two ends from their sockets.
		"--security-opt", "label=disable", "--userns=host",
	}
	args := slices.Concat(common, flags, []string{"--entrypoint", command[0], image}, command[1:])
	_, err := t.engine.run(ctx, args...)
	return err
}
