package worker

import (
	"context"
	"fmt"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

const (
	// sshStartTimeout is how long a node's SSH server may take to start. A slower one is left to minikube's retries.
	sshStartTimeout = 10 * time.Second
	// sshPortTimeout is how long the published port of a server that runs may take to answer.
	sshPortTimeout = 15 * time.Second
)

// awaitSSH holds minikube back until the SSH server of a node's container answers. minikube would dial once, too early,
// and then sleep. awaitSSH fails if the server runs and can't be reached, which minikube would retry for minutes.
//
// It may call functions that log, since the line that it acts on comes from the machine layer's log, which has no lock.
func awaitSSH(engine container.Client, machine string) error {
	ctx := context.Background()
	if err := engine.OpenTunnel(ctx, machine, "", 0); err != nil {
		return err
	}
	port, err := oci.ForwardedPort(engine.Program, machine, constants.SSHPort)
	if err != nil {
		return nil //nolint:nilerr // The container has stopped, and minikube says why.
	}

	address := container.JoinHostPort(oci.DaemonHost(engine.Program), port)
	if awaitBanner(ctx, address, sshStartTimeout) || !runsSSHServer(ctx, engine, machine) {
		return nil
	}
	if awaitBanner(ctx, address, sshPortTimeout) {
		return nil
	}
	return fmt.Errorf("the node %s runs, but its published port %s does not answer on this machine. "+
		"Let this machine reach the ports that %s publishes, or run Pulumi on the engine's host",
		machine, address, engine.Program)
}

func runsSSHServer(ctx context.Context, engine container.Client, machine string) bool {
	ctx, cancel := context.WithTimeout(ctx, container.QueryTimeout)
	defer cancel()
	_, err := engine.Exec(ctx, machine, container.Bash(`read -r -t 2 </dev/tcp/127.0.0.1/22`)...)
	return err == nil
}

func awaitBanner(ctx context.Context, address string, timeout time.Duration) bool {
	answers := func(context.Context) (bool, error) { return sendsBanner(address), nil }
	return wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, timeout, true, answers) == nil
}

// sendsBanner reports whether a server at the address accepts a connection and sends a first byte, as SSH does.
func sendsBanner(address string) bool {
	const timeout = 3 * time.Second
	connection, err := net.DialTimeout("tcp", address, timeout)
	if err != nil {
		return false
	}
	defer connection.Close()

	_ = connection.SetReadDeadline(time.Now().Add(timeout))
	_, err = connection.Read(make([]byte, 1))
	return err == nil
}
