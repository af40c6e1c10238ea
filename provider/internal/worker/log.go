package worker

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/faststart"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// logReader receives minikube's log. minikube logs just before it acts and waits for the line to be
// written, so the reader can act ahead of it.
type logReader struct {
	node      nodeAtHand
	shortcuts *faststart.Worker
	// store is nil unless the node has been used.
	store           *usedStore
	abort           func(message string)
	reconfiguration *reconfiguration
	// restores is set when the plugin, and not the preload, fills a new volume.
	restores bool
	skip     linked.PreloadSkip
}

func newLogReader(j job.Job, guard *eventGuard) *logReader {
	node := nodeAtHand{profile: j.Profile, machine: guard.startingMachine}
	l := &logReader{node: node, store: usedStoreOf(j), abort: guard.abort, reconfiguration: reconfigurationOf(j, node.Run), restores: j.Restores != nil}
	l.shortcuts = &faststart.Worker{Node: node, Mounts: j.Mounts.Mounts(), SkipPreload: l.skip.Begin}
	return l
}

func (l *logReader) Write(data []byte) (int, error) {
	line := string(data)
	switch {
	// The first holds the whole environment, and the second the key of a node's Docker daemon.
	case strings.Contains(line, linked.LogDumpsCommand) || strings.Contains(line, "PRIVATE KEY-----"):
		return len(data), nil
	case l.restores && strings.Contains(line, "] "+linked.LogVolumeReady):
		l.skip.Begin()
		_ = job.Emit(os.Stdout, job.EventVolume, "", "") // failing that, it is filled during the hold
		return os.Stderr.Write(data)
	case l.store != nil && strings.Contains(line, "] "+linked.LogUnpacksNext):
		if refusal := l.store.supplyFirst(l.node.profile); refusal != "" {
			l.abort(refusal)
		}
		l.skip.Begin()
	case l.store != nil && strings.HasSuffix(line, linked.LogAsksRuntime+"\n") && l.node.Machine() != l.node.profile:
		l.store.supplyFurther(l.node.Machine())
	}
	l.reconfiguration.Read(line)
	l.skip.Read(line)
	l.shortcuts.Read(line)
	return os.Stderr.Write(data)
}

// nodeAtHand is the machine that minikube is starting. Its methods must not call into the library,
// which would log while its log is locked.
type nodeAtHand struct {
	profile string
	machine func() string
}

func (n nodeAtHand) Machine() string { return n.machine() }

func (n nodeAtHand) Container() (program string, found bool) {
	saved, err := loadProfile(n.profile)
	if err != nil || n.machine() == "" || !driver.IsKIC(saved.Driver) {
		return "", false
	}
	return saved.Driver, true
}

func (n nodeAtHand) Run(script string, args ...string) error {
	program, found := n.Container()
	if !found {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	client := container.Client{Program: program, Rootless: forcedRootless()}
	_, err := client.Exec(ctx, n.machine(), append([]string{"timeout", "10"}, container.Bash(script, args...)...)...)
	if err != nil {
		fmt.Fprintf(os.Stderr, "running %q on %s: %v\n", script, n.machine(), err)
	}
	return err
}

func forcedRootless() bool { return os.Getenv(constants.MinikubeRootlessEnv) == "true" }
