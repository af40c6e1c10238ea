//go:build e2e

package tests

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBenchIngress(t *testing.T) {
	h := newHost(t)
	s, record := h.clusterStack("bench", object{"clusterName": benchCluster}), samples{}
	controller := object{
		"type":       "minikube:IngressController",
		"properties": object{"clusterId": "${cluster.clusterId}"},
	}
	s.addBackend("edge.localhost")
	s.resources["edge"] = controller
	s.up()
	ours := s.edge("edge")
	s.awaitServed(ours, "")
	for range 500 {
		require.NoError(t, ours.fetch("", "/", nil, io.Discard))
	}
	ours.keepOpen = true // kubectl's forward can end when both sides close a connection at once
	theirs := ours
	theirs.address = h.portForward(benchCluster, "--namespace=kube-system", "service/"+ours.text("gatewayName"),
		fmt.Sprint(":", ours.Outputs["httpsPort"]))
	for run := -1; run < *benchRuns; run++ {
		if run == 0 {
			clear(record)
		}
		for side, e := range map[string]edge{"controller": ours, "kubectl": theirs} {
			record.add(side+" new HTTPS connection, us",
				medianMicroseconds(50, func() { require.NoError(t, e.fetch("", "/", nil, io.Discard), side) }))
			record.add(
				side+" 256 MB, ms",
				medianMicroseconds(1,
					func() { require.NoError(t, e.fetch("", "/megabytes/256", nil, io.Discard)) })/1000,
			)
		}
	}
	for run := range *benchRuns {
		record.add("200 Ingresses at once, s", s.timeManyIngresses(benchCluster, ours, run).Seconds())
		h.kubectl(
			benchCluster,
			"delete",
			"--raw",
			"/apis/networking.k8s.io/v1/namespaces/default/ingresses?labelSelector=many",
		)
	}
	record.add("what 200 Ingresses may take, s", 5)
	for range *benchRuns {
		s.pulumi("destroy", "--skip-preview", "--target", ours.URN)
		added, _ := h.measure(s.pulumiCommand("up", "--skip-preview"))
		idle, _ := h.measure(s.pulumiCommand("up", "--skip-preview"))
		record.add("what it adds to an up, s", added-idle)
	}
	record.add("what it may add, s", 8)
	s.destroy()
	record.report(
		t,
		"bench-ingress.json",
		comparison{
			"new HTTPS connection",
			"controller new HTTPS connection, us",
			"kubectl new HTTPS connection, us",
			1,
		},
		comparison{"added time", "what it adds to an up, s", "what it may add, s", 1},
		comparison{"200 Ingresses", "200 Ingresses at once, s", "what 200 Ingresses may take, s", 1},
		comparison{"256 MB", "controller 256 MB, ms", "kubectl 256 MB, ms", 0.5},
	)
}

// timeManyIngresses creates 200 Ingresses, half of them for nginx. It returns the time from the start of kubectl until
// all of them answer.
func (s *stack) timeManyIngresses(cluster string, e edge, round int) time.Duration {
	var names []string
	var items []object
	for i := range 200 {
		name := fmt.Sprintf("many-%d-%d", round, i)
		item := site{name: name, class: []string{"", "nginx"}[i%2], host: name + "." + e.text("domain")}.object()
		item["metadata"].(object)["labels"] = object{"many": "yes"}
		names = append(names, name)
		items = append(items, item)
	}
	file := s.writeList(items)

	// One connection serves all requests, so that 200 new ones do not count.
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	answers := func(name string) bool {
		request, err := http.NewRequest(http.MethodHead, fmt.Sprint("http://127.0.0.1:", e.Outputs["httpPort"]), nil)
		require.NoError(s.t, err)
		request.Host = name + "." + e.text("domain")
		response, err := client.Do(request)
		require.NoError(s.t, err)
		require.NoError(s.t, response.Body.Close())
		return response.StatusCode == http.StatusOK
	}

	start := time.Now()
	s.kubectl(cluster, "create", "--validate=false", "--filename", file)
	for _, name := range names {
		s.eventually(name+" answers", func() bool { return answers(name) })
	}
	return time.Since(start)
}
