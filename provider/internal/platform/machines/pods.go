package machines

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// MaxGraceSeconds is the most seconds that a container gets to exit by itself, its preStop hook included.
const MaxGraceSeconds = 30

// PodContainer is a running container of a pod, as the node's runtime lists it.
type PodContainer struct {
	ID, PodUID string

	namespace, name string
	// grace is how many seconds the container gets to exit.
	grace int
	// preStop is the container's preStop hook, as arguments for stop.sh. It is nil if the container has none.
	preStop []string
}

// listedContainer is an entry of `crictl ps --output json`. The kubelet stores in its annotations all that is needed to
// stop the container without the API server.
type listedContainer struct {
	ID, PodSandboxID    string
	Labels, Annotations map[string]string
}

// ParsePodContainers reads the output of `crictl ps --output json`.
func ParsePodContainers(listing string) ([]PodContainer, error) {
	var parsed struct{ Containers []listedContainer }
	if err := json.Unmarshal([]byte(listing), &parsed); err != nil {
		return nil, fmt.Errorf("reading the node's list of containers: %w", err)
	}

	var running []PodContainer
	for _, listed := range parsed.Containers {
		grace, err := strconv.Atoi(listed.Annotations["io.kubernetes.pod.terminationGracePeriod"])
		if err != nil {
			grace = MaxGraceSeconds
		}
		running = append(running, PodContainer{
			ID:        listed.ID,
			PodUID:    listed.Labels["io.kubernetes.pod.uid"],
			namespace: listed.Labels["io.kubernetes.pod.namespace"],
			name:      listed.Labels["io.kubernetes.container.name"],
			grace:     min(grace, MaxGraceSeconds),
			preStop:   listed.preStop(),
		})
	}
	return running, nil
}

// preStop returns the container's preStop hook as arguments for run_hook in stop.sh, or nil if it has none.
func (c listedContainer) preStop() []string {
	var hook corev1.LifecycleHandler
	if err := json.Unmarshal([]byte(c.Annotations["io.kubernetes.container.preStopHandler"]), &hook); err != nil {
		return nil
	}

	switch {
	case hook.Exec != nil:
		return append([]string{"exec"}, hook.Exec.Command...)
	case hook.Sleep != nil:
		return []string{"sleep", strconv.FormatInt(hook.Sleep.Seconds, 10)}
	case hook.HTTPGet != nil:
		return c.httpGetArgs(hook.HTTPGet)
	}
	return nil
}

func (c listedContainer) httpGetArgs(get *corev1.HTTPGetAction) []string {
	scheme := strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)))
	path := strings.TrimPrefix(get.Path, "/")
	args := []string{"get", c.PodSandboxID, scheme, get.Host, c.portNumber(get.Port), path}
	for _, header := range get.HTTPHeaders {
		args = append(args, "--header", header.Name+": "+header.Value)
	}
	return args
}

// portNumber returns a port's number. It looks a named port up among those that the container declares.
func (c listedContainer) portNumber(port intstr.IntOrString) string {
	var ports []corev1.ContainerPort
	_ = json.Unmarshal([]byte(c.Annotations["io.kubernetes.container.ports"]), &ports) // it may declare none
	for _, declared := range ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return strconv.Itoa(int(declared.ContainerPort))
		}
	}
	return port.String()
}

//go:embed stop.sh
var stopScript string

// StopPodContainers stops containers as the kubelet would: the preStop hook, then SIGTERM, then SIGKILL. The waves
// stop one after another, and the containers of one wave at the same time.
func StopPodContainers(ctx context.Context, nodes Machines, machine string, waves ...[]PodContainer) error {
	_, err := nodes.Shell(ctx, machine, stopScript, stopArgs(waves)...)
	return err
}

// stopArgs returns the arguments for stop.sh.
func stopArgs(waves [][]PodContainer) []string {
	var args []string
	for _, wave := range waves {
		for _, one := range wave {
			args = append(args, one.ID, strconv.Itoa(one.grace), strconv.Itoa(len(one.preStop)))
			args = append(args, one.preStop...)
		}
		args = append(args, "wait")
	}
	return args
}
