// Command pulumi-resource-minikube is the Pulumi plugin, and also the worker that the plugin starts.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/worker"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func main() {
	if job.InWorker() {
		worker.Run()
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func serve() error {
	plugin, err := provider.New()
	if err != nil {
		return err
	}
	ctx := context.Background()
	linked.PrepareProcess()
	container.FollowContext(ctx)
	go func() {
		// A Pulumi that was killed can't record anything in the stack's state, so we must not create anything more.
		job.AwaitOrphaned()
		_ = plugin.Cancel(ctx)
		// The operations need a moment to end their workers and release their locks.
		time.Sleep(time.Second)
		os.Exit(1)
	}()
	return protocol.Serve(ctx, provider.Name, provider.Version, plugin)
}
