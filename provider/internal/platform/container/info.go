package container

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/util"
)

// libraryCache guards the cache in which minikube's library keeps the engine's `info`. The library has no lock for it.
var libraryCache sync.Mutex

// AskLibrary calls a function of minikube's library that may query the container engine. Such a function can't be
// cancelled, and panics when the engine fails. AskLibrary stops waiting after QueryTimeout, and turns a panic into an
// error.
func AskLibrary[T any](ctx context.Context, call func() T) (T, error) {
	var answer T
	done := make(chan error, 1)
	go func() {
		libraryCache.Lock()
		defer libraryCache.Unlock()
		defer func() {
			if failure := recover(); failure != nil {
				done <- fmt.Errorf("asking the container engine about itself: %v", failure)
			}
		}()
		answer = call()
		done <- nil
	}()

	ctx, cancel := context.WithTimeoutCause(ctx, QueryTimeout, errors.New("the container engine gave no answer"))
	defer cancel()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		var zero T // the call may still write to answer
		return zero, context.Cause(ctx)
	}
}

// EngineID returns the ID that tells one Docker engine from another. It returns "" for Podman, and when Docker does
// not answer.
func (c Client) EngineID(ctx context.Context) string {
	if c.Program != oci.Docker {
		return ""
	}
	id, _ := c.query(ctx, "info", "--format", "{{.ID}}")
	return id
}

// DockerHost describes the machine that a Docker engine runs on.
type DockerHost struct {
	Name, OperatingSystem string
	Rootless              bool
}

// DockerHost asks Docker about its machine.
func (c Client) DockerHost(ctx context.Context) (DockerHost, error) {
	answer, err := c.query(ctx, "info", "--format", "{{.Name}}|{{.OperatingSystem}}|{{.SecurityOptions}}")
	name, rest, _ := strings.Cut(answer, "|")
	system, security, _ := strings.Cut(rest, "|")
	return DockerHost{Name: name, OperatingSystem: system, Rootless: strings.Contains(security, "name=rootless")}, err
}

// Capacity returns the CPUs and the memory of the engine's host.
func (c Client) Capacity(ctx context.Context) (cpus, megabytes int, err error) {
	var infoErr error
	info, err := AskLibrary(ctx, func() oci.SysInfo {
		var info oci.SysInfo
		info, infoErr = oci.CachedDaemonInfo(c.Program)
		return info
	})
	if err != nil {
		return 0, 0, err
	}
	return info.CPUs, util.ConvertBytesToMB(info.TotalMemory), infoErr
}

// CheckCPULimit fails if the engine would refuse a CPU limit. Rootless Docker does, unless it was given the cpu cgroup
// controller.
func (c Client) CheckCPULimit(ctx context.Context) error {
	if c.Program != oci.Docker {
		return nil
	}
	if supported, _ := c.query(ctx, "info", "--format", "{{.CPUCfsQuota}}"); supported == "false" {
		return errors.New("this Docker can't limit CPUs, so a node can use all of them; " +
			"delegate the cpu controller to it, or remove cpus")
	}
	return nil
}

// CheckMemoryLimit fails if the engine would ignore a memory limit.
func (c Client) CheckMemoryLimit(ctx context.Context) error {
	if c.Program != oci.Docker {
		return nil
	}
	if supported, _ := c.query(ctx, "info", "--format", "{{.MemoryLimit}}"); supported == "false" {
		return errors.New("this Docker can't limit memory, so a node can use all of it; " +
			"turn on the host's memory cgroup, or remove memory")
	}
	return nil
}
