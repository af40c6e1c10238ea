//go:build e2e

package tests

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// From a build with one small new layer on 500 MB, until the new pod answers. The registry and the CLI roll out with
// kubectl, and the Image with `pulumi up`.
func TestBenchInnerLoop(t *testing.T) {
	h := newHost(t, "DOCKER_BUILDKIT=0")
	s, record := h.clusterStack("bench",
		object{"clusterName": benchCluster, "registries": []string{"${own.name}"}}), samples{}
	s.addRegistry("own", object{})
	s.up()
	h.run("sh", "-ec", `mkdir "$1"; head -c 500M /dev/urandom >"$1/noise"`, "sh", filepath.Join(h.folder, "large"))
	h.run("docker", "build", "--quiet", "--tag", "bench-large",
		filepath.Dir(h.write("large/Dockerfile", "FROM "+exampleImage()+"\nCOPY noise /\n")))
	t.Cleanup(func() {
		_, _ = h.try("sh", "-c", `docker images --format '{{.Repository}}:{{.Tag}}' | grep bench-l | xargs docker rmi`)
	})
	h.kubectl(benchCluster, "create", "deployment", "web", "--image", webImage)
	h.run("docker", "tag", "bench-large", "bench-loop:own")
	app := h.newStack("app")
	app.addImage("image", benchCluster, object{"name": "bench-loop:own"})
	app.resources["own"] = object{
		"type":    "kubernetes:apps/v1:Deployment",
		"options": object{"provider": "${k8s}"},
		"properties": object{
			"metadata": object{"name": "own", "namespace": "default"}, "spec": object{
				"selector": object{"matchLabels": object{"app": "own"}},
				"template": object{
					"metadata": object{"labels": object{"app": "own"}},
					"spec": object{
						"terminationGracePeriodSeconds": 1,
						"containers":                    []object{{"name": "own", "image": "${image.ref}"}},
					},
				},
			},
		},
	}
	app.resources["k8s"] = object{"type": "pulumi:providers:kubernetes", "properties": object{"context": benchCluster}}
	app.up()
	h.kubectl(benchCluster, "expose", "deployment/own", "--port=80")
	s.resources["to-own"] = object{
		"type":       "minikube:Forward",
		"properties": object{"clusterName": benchCluster, "service": "own", "port": 80},
	}
	h.kubectl(benchCluster, "expose", "deployment/web", "--port=80")
	s.resources["to-web"] = object{
		"type":       "minikube:Forward",
		"properties": object{"clusterName": benchCluster, "service": "web", "port": 80},
	}
	s.up()
	url, address := s.url("web"), s.state("own").text("address")

	for run := -1; run < *benchRuns; run++ {
		if run == 0 {
			clear(record)
		}
		h.write("loop/index.html", fmt.Sprint("own", run))
		h.run("docker", "build", "--quiet", "--tag", "bench-loop:own",
			filepath.Dir(h.write("loop/Dockerfile", "FROM bench-large\nCOPY index.html /www/\n")))
		h.run("sync")
		ownURL, answered := s.url("own"), make(chan float64, 1)
		go func(began time.Time) {
			for page(ownURL) != fmt.Sprint("own", run) && time.Since(began) < 10*time.Minute {
				time.Sleep(50 * time.Millisecond)
			}
			answered <- time.Since(began).Seconds()
		}(time.Now())
		_, peaks := h.measure(app.pulumiCommand("up"))
		record.add("image inner loop", <-answered)
		record.add("peak MB, plugin", peaks["plugin"])

		for _, side := range []string{"registry", "cli"} {
			build := fmt.Sprint(side, run)
			image, deliver := address+"/bench-loop:"+build, []string{"docker", "push"}
			if side == "cli" {
				image, deliver = "bench-loop:"+build, []string{"minikube", "--profile", benchCluster, "image", "load"}
			}
			h.write("loop/index.html", build)
			h.run("docker", "build", "--quiet", "--tag", image,
				filepath.Dir(h.write("loop/Dockerfile", "FROM bench-large\nCOPY index.html /www/\n")))
			h.run("sync")
			began := time.Now()
			h.run(deliver[0], append(deliver[1:], image)...)
			h.kubectl(benchCluster, "set", "image", "deployment/web", "*="+image)
			for ; page(url) != build; time.Sleep(50 * time.Millisecond) {
				require.Less(t, time.Since(began), 10*time.Minute)
			}
			record.add(side+" inner loop", time.Since(began).Seconds())
			h.kubectl(benchCluster, "rollout", "status", "deployment/web", "--request-timeout=0")
		}
	}
	s.destroy()
	record.report(t, "bench-loop.json", comparison{"inner loop", "registry inner loop", "cli inner loop", 0.3},
		comparison{"inner loop with an Image", "image inner loop", "cli inner loop", 0.15})
}
