package machines

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// Volumes has the operations on nodes that keep their data in a volume, so that their containers can be replaced.
// Each method can be repeated after an interruption. After a method that changes the machines, call Find again.
type Volumes struct{ remover }

// Capacity returns the most CPUs and memory that a node can get.
func (v *Volumes) Capacity(ctx context.Context) (job.Size, error) {
	cpus, megabytes, err := v.client.Capacity(ctx)
	return job.Size{CPUs: cpus, Memory: megabytes}, err
}

// Limit resizes a node's container in place, whether it runs or not. If that fails, only Recreate can resize the node.
func (v *Volumes) Limit(ctx context.Context, machine string, size job.Size) error {
	found := v.found[machine]
	if found == nil {
		return errors.New("its container is gone")
	}
	if size.CPUs > 0 && v.ignoresCPUs {
		if err := v.client.CheckCPULimit(ctx); err != nil {
			v.log.Warning(err.Error())
			size.CPUs = 0
		}
	}

	current := job.Size{CPUs: found.CPUs(), Memory: found.Megabytes()}
	if current == size {
		return nil
	}
	liftsCPULimit := size.CPUs == 0 && current.CPUs != 0
	liftsMemoryLimit := size.Memory == 0 && current.Memory != 0
	if !v.Traits().LiveLimits || liftsCPULimit || liftsMemoryLimit {
		return fmt.Errorf("%s can't make that change to a container that exists", v.client.Program)
	}
	return v.client.Limit(ctx, machine, size.CPUs, size.Memory)
}

// readVolume runs a script that reads a node's /var. It runs on the node if that is running, and otherwise in a
// temporary container.
func (v *Volumes) readVolume(ctx context.Context, machine, script string, args ...string) (string, error) {
	if v.State(machine) == job.Running {
		return v.Shell(ctx, machine, script, args...)
	}
	return v.client.Run(ctx, container.Task{
		Image:   v.KicBaseImage,
		Volumes: []string{machine + ":/var:ro"},
		Command: container.Bash(script, args...),
	})
}
