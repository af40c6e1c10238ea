//go:build e2e

package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// From nothing until examples/app answers a query. Pulumi starts from the team's snapshot. The script applies the
// objects that Pulumi made for the author, and has no HTTPS and no seed to reset to.
func TestBenchAppFromSnapshot(t *testing.T) {
	h := newHost(t)
	h.explainFailure(t)
	t.Cleanup(func() { _, _ = h.try("docker", "rmi", appImage) })
	a, record := h.newApp(filepath.Join(os.Getenv("EXAMPLES"), "app"), "dev", "sesame"), samples{}
	a.useSnapshot("team.snapshot", appPassphrase)
	a.buildAPI()
	a.perform("up")

	plainNames := strings.NewReplacer(a.deployedImage(), appImage, a.state("postgres").text("ref"), postgresImage)
	manifestFile := func(name, manifests string) string { return h.write(name, plainNames.Replace(manifests)) }
	secretName := h.get(a.clusterName(), "secrets", ".items[0].metadata.name", "--namespace=shop")
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: " + secretName + "}, " +
		"stringData: {password: sesame}}\n---\n"
	database := manifestFile("database.yaml", a.manifestOf("shop")+secret+a.manifestOf("db"))
	api := manifestFile("api.yaml", a.manifestOf("migrate")+a.manifestOf("api"))
	a.perform("destroy")

	// `up` must not return before the API answers, so one request decides.
	withPulumi := func() {
		seconds, _ := h.measure(a.operation("up"))
		record.add("pulumi app", seconds)
		require.Equal(t, seedRows, a.products(""))
		a.perform("destroy")
	}
	withScript := func() {
		began := time.Now()
		kubectl := func(args ...string) { h.kubectl(benchCluster, append(args, "--namespace=shop")...) }
		h.minikube(benchCluster, "start", sameRuntime)
		h.minikube(benchCluster, "image", "load", postgresImage, appImage)
		kubectl("apply", "--filename", database)
		kubectl("rollout", "status", "statefulset/db", "--request-timeout=0")
		kubectl("apply", "--filename", api)
		kubectl("expose", "service/api", "--name=outside", "--type=NodePort", "--target-port=3000")

		port := h.get(benchCluster, "service/outside", ".spec.ports[0].nodePort", "--namespace=shop")
		url := "http://" + h.minikube(benchCluster, "ip") + ":" + port + "/products"
		for ; !strings.Contains(page(url), seedRows); time.Sleep(100 * time.Millisecond) {
			require.Less(t, time.Since(began), 5*time.Minute)
		}
		record.add("cli app", time.Since(began).Seconds())
		h.run("docker", "rm", "--force", benchCluster) // the CLI would wait for the pods
		h.minikube(benchCluster, "delete")
	}

	contenders := []func(){withPulumi, withScript}
	for range *benchRuns {
		for _, run := range contenders {
			run()
		}
		slices.Reverse(contenders)
	}
	record.report(t, "bench-app.json", sides("app", 0.3))
}
