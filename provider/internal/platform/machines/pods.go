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

// MaxGrace caps the seconds that a container gets to end by itself, its preStop hook included.
const MaxGrace = 30

// PodContainer is a running container of a pod, as the node's runtime lists it.
type PodContainer struct {
	ID, PodUID string

	namespace, name string
	grace           int
	// preStop is the container's hook, in the words that stop.sh takes. It is nil for a container without one.
	preStop []string
}

// listedContainer is an entry of `crictl ps --output json`. The kubelet notes in its annotations all that it needs to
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
			grace = MaxGrace
		}
		running = append(running, PodContainer{
			ID:        listed.ID,
			PodUID:    listed.Labels["io.kubernetes.pod.uid"],
			namespace: listed.Labels["io.kubernetes.pod.namespace"],
			name:      listed.Labels["io.kubernetes.container.name"],
			grace:     min(grace, MaxGrace),
			preStop:   listed.preStop(),
		})
	}
	return running, nil
}

func (c listedContainer) preStop() []string {
	var hook corev1.LifecycleHandler
	if json.Unmarshal([]byte(c.Annotations["io.kubernetes.container.preStopHandler"]), &hook) != nil {
		return nil
	}
	switch {
	case hook.Exec != nil:
		return append([]string{"exec"}, hook.Exec.Command...)
	case hook.Sleep != nil:
		return []string{"sleep", strconv.FormatInt(hook.Sleep.Seconds, 10)}
	case hook.HTTPGet != nil:
		get := hook.HTTPGet
		scheme := strings.ToLower(string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)))
		words := []string{"get", c.PodSandboxID, scheme, get.Host, c.portNumber(get.Port), strings.TrimPrefix(get.Path, "/")}
		for _, header := range get.HTTPHeaders {
			words = append(words, "--header", header.Name+": "+header.Value)
		}
		return words
	}
	return nil
}

// portNumber looks a named port up among the container's own.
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

// StopPodContainers stops containers as the kubelet would: the preStop hook, then SIGTERM, then SIGKILL. Those of one
// wave stop at the same time.
func StopPodContainers(ctx context.Context, nodes Machines, machine string, waves ...[]PodContainer) error {
	_, err := nodes.Shell(ctx, machine, stopScript, stopArgs(waves)...)
	return err
}

func stopArgs(waves [][]PodContainer) (args []string) {
	for _, wave := range waves {
		for _, one := range wave {
			args = append(args, one.ID, strconv.Itoa(one.grace), strconv.Itoa(len(one.preStop)))
			args = append(args, one.preStop...)
		}
		args = append(args, "wait")
	}
	return args
}
