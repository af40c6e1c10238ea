package container

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/util"
)

// engineInfo guards the library's unsynchronised cache of what the container engine said.
var engineInfo sync.Mutex

// AskLibrary runs a library call that may question the container engine. Such a call can't be
// cancelled, and panics when the engine fails.
func AskLibrary[T any](ctx context.Context, call func() T) (T, error) {
	var answer, none T
	done := make(chan error, 1)
	go func() {
		engineInfo.Lock()
		defer engineInfo.Unlock()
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
		return none, context.Cause(ctx)
	}
}

// Capacity returns the CPUs and the megabytes of the engine's host.
func (c Client) Capacity(ctx context.Context) (cpus, megabytes int, err error) {
	var failure error
	info, err := AskLibrary(ctx, func() (info oci.SysInfo) {
		info, failure = oci.CachedDaemonInfo(c.Program)
		return info
	})
	if err != nil {
		return 0, 0, err
	}
	return info.CPUs, util.ConvertBytesToMB(info.TotalMemory), failure
}

// CheckCPULimit fails where the engine would refuse one, as rootless Docker does unless it was given the cpu controller.
func (c Client) CheckCPULimit(ctx context.Context) error {
	if c.Program != oci.Docker {
		return nil
	}
	if can, _ := c.query(ctx, "info", "--format", "{{.CPUCfsQuota}}"); can == "false" {
		return errors.New("this Docker can't limit CPUs, so a node can use all of them; " +
			"delegate the cpu controller to it, or remove cpus")
	}
	return nil
}

// CheckMemoryLimit fails where the engine would discard one.
func (c Client) CheckMemoryLimit(ctx context.Context) error {
	if c.Program != oci.Docker {
		return nil
	}
	if can, _ := c.query(ctx, "info", "--format", "{{.MemoryLimit}}"); can == "false" {
		return errors.New("this Docker can't limit memory, so a node can use all of it; " +
			"turn on the host's memory cgroup, or remove memory")
	}
	return nil
}
