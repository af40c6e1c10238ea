//go:build e2e

package tests

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// peer has one tool's commands for a cluster of one node.
type peer struct {
	name, context, node               string
	create, stop, start, load, remove func() *exec.Cmd
}

// awaitLookup returns once a pod has got an answer from DNS since that moment. It makes the pod if there is none.
func (h *host) awaitLookup(cluster string, since time.Time) {
	const script = `trap exit TERM
		until timeout 1 nslookup -type=a kubernetes.default.svc.cluster.local. >/dev/null 2>&1; do sleep 0.1; done
		echo resolved; sleep 1d & wait`
	pod := &corev1.Pod{
		Name: "lookup",
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "lookup", Image: webImage, Command: []string{"sh", "-c", script}}},
		},
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	pods := h.client(cluster).CoreV1().Pods("default")
	for exists := false; ; time.Sleep(100 * time.Millisecond) {
		require.Less(h.t, time.Since(since), 3*time.Minute)
		if !exists {
			_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
			exists = err == nil || strings.Contains(err.Error(), "already exists")
			continue
		}
		log, _ := pods.GetLogs(pod.Name, &corev1.PodLogOptions{SinceTime: &metav1.Time{Time: since}}).DoRaw(ctx)
		if strings.HasPrefix(string(log), "resolved") {
			return
		}
	}
}

func (h *host) kindPeer(image string) peer {
	// The name is unique, so that the cleanup never deletes a cluster of the user's.
	name := fmt.Sprint("bench-", time.Now().Unix())
	node := name + "-control-plane"
	kind := func(args ...string) func() *exec.Cmd {
		return func() *exec.Cmd { return h.command("kind", append(args, "--name", name)...) }
	}
	create := kind("create", "cluster")
	if inLab {
		create = kind("create", "cluster", "--image", "lab/kind:1")
	}
	_, noNetwork := h.try("docker", "network", "inspect", "kind")
	h.t.Cleanup(func() {
		_, _ = output(kind("delete", "cluster")())
		if noNetwork != nil {
			_, _ = h.try("docker", "network", "rm", "kind")
		}
	})
	return peer{
		name:    "kind",
		context: "kind-" + name,
		node:    node,
		create:  create,
		// kind has no commands of its own for these two.
		stop:   func() *exec.Cmd { return h.command("docker", "stop", node) },
		start:  func() *exec.Cmd { return h.command("docker", "start", node) },
		load:   kind("load", "docker-image", image),
		remove: kind("delete", "cluster"),
	}
}

func (h *host) pulumiPeer(image string) peer {
	inputs := object{"clusterName": benchCluster}
	s := h.clusterStack("bench", inputs)
	up := func(running bool) func() *exec.Cmd {
		return func() *exec.Cmd {
			inputs["running"] = running
			return s.pulumiCommand("up", "--yes")
		}
	}
	return peer{
		name:    "pulumi",
		context: benchCluster,
		node:    benchCluster,
		create:  up(true),
		stop:    up(false),
		start:   up(true),
		load: func() *exec.Cmd {
			s.addImage("image", "${cluster.clusterName}", object{"name": image})
			return s.pulumiCommand("up", "--yes")
		},
		remove: func() *exec.Cmd {
			delete(s.resources, "image")
			return s.pulumiCommand("destroy", "--yes")
		},
	}
}

func TestBenchKind(t *testing.T) {
	const image = "bench-large:1"
	h := newHost(t)
	h.importLargeImage(image, "500")
	peers, record := []peer{h.pulumiPeer(image), h.kindPeer(image)}, samples{}

	// The first run is a warm-up.
	for run := -1; run < *benchRuns; run++ {
		if run == 0 {
			clear(record)
		}
		for _, p := range peers {
			timed := func(step string, command *exec.Cmd, untilLookup bool) {
				began := time.Now()
				h.measure(command)
				if untilLookup {
					h.awaitLookup(p.context, began)
				}
				record.add(p.name+" "+step, time.Since(began).Seconds())
			}
			timed("create", p.create(), true)
			timed("stop", p.stop(), false)
			timed("start again", p.start(), true)
			timed("load 500 MB", p.load(), false)
			require.Contains(t, h.nodeImages(p.node), "bench-large")
			timed("destroy", p.remove(), false)
		}
		slices.Reverse(peers)
	}

	// Where no other target is set, the goal is half of the peer's time.
	versus := func(step string, target float64) comparison {
		return comparison{step, "pulumi " + step, "kind " + step, target}
	}
	record.report(t, "bench-kind.json", versus("create", 0.6), versus("start again", 0.5), versus("load 500 MB", 0.5))
}
