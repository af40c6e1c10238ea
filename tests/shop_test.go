//go:build e2e

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// shop is a copy of examples/shop, with a Forward too, whose program a test can edit.
type shop struct {
	*stack
	cluster string
	// rows are those that the database must hold, and edits counts the changes to the page.
	rows  []string
	edits int
	// notice is in the mounted folder, and bullet in the image.
	notice, bullet string
}

func (h *host) newShop(folder, cluster string) *shop {
	source := filepath.Join(root, "examples", "shop")
	require.NoError(h.t, os.CopyFS(filepath.Join(h.folder, folder), os.DirFS(source)))
	var program program
	require.NoError(h.t, yaml.Unmarshal([]byte(h.read(filepath.Join(source, "Pulumi.yaml"))), &program))
	s := &shop{stack: h.newStack(folder), cluster: cluster, rows: []string{"apples"}}
	s.resources = program.Resources
	s.config = program.Config
	s.variables = program.Variables
	s.outputs = program.Outputs
	s.inputs("dev")["clusterName"] = cluster
	s.resources["forward"] = object{
		"type":       "minikube:Forward",
		"properties": object{"clusterId": "${dev.clusterId}", "service": "${webService.id}", "port": 80},
	}
	s.set("image", webImage)
	s.notice, s.bullet = "In stock:", "-"
	s.buildAPI()
	h.t.Cleanup(func() { _, _ = h.try("docker", "rmi", "shop-api:dev") })
	return s
}

func (s *shop) buildAPI() { s.build("shop-api:dev", filepath.Join(s.project, "api")) }

func (s *shop) set(key, value string) { s.config[key].(object)["default"] = value }

func (s *shop) setting(key string) string { return s.config[key].(object)["default"].(string) }

// edit changes a Deployment of the program and one of its chart.
func (s *shop) edit() {
	s.edits++
	s.set("greeting", fmt.Sprint("Greeting ", s.cluster, " ", s.edits))
	s.set("banner", fmt.Sprint("Banner ", s.cluster, " ", s.edits))
}

// editDatabase changes the StatefulSet.
func (s *shop) editDatabase() {
	s.inputs("db")["spec"].(object)["template"].(object)["metadata"].(object)["annotations"] = object{
		"edit": s.setting("greeting"),
	}
}

// requireServes reads the page and the database's own file, and then adds a row through the page.
func (s *shop) requireServes() {
	s.t.Helper()
	url := s.state("forward").text("url")
	want := strings.Join(
		append([]string{s.setting("greeting") + "\n" + s.setting("banner") + "\n" + s.notice}, s.rows...),
		"\n"+s.bullet+" ",
	)
	e := s.edge("edge")
	s.eventually("the page is "+want, func() bool { return page(url) == want && e.ask("", "/", nil) == want })
	require.Equal(s.t, strings.Join(s.rows, "\n"),
		s.kubectl(s.cluster, "exec", "--namespace=shop", "db-0", "--", "sort", "-u", "/data/rows"))
	row := fmt.Sprintf("row%02d", len(s.rows))
	s.eventually("a row is added", func() bool { return strings.HasSuffix(page(url+"/?"+row), row) })
	s.rows = append(s.rows, row)
}

// startAPIOnHost runs the Node.js version of the API on that port, until the test ends.
func (s *shop) startAPIOnHost(t *testing.T, port int) {
	database := s.state("dbForward")
	api := s.command("node", filepath.Join(s.project, "api", "on-host.cjs"))
	api.Env = append(
		api.Env,
		fmt.Sprint(
			"PORT=",
			port,
		),
		"DB_HOST="+database.text("host"),
		fmt.Sprint("DB_PORT=", database.Outputs["hostPort"]),
	)
	require.NoError(t, api.Start())
	t.Cleanup(func() { _ = api.Process.Kill(); _ = api.Wait() })
}

// apply is a user's `pulumi up`, with its preview.
func (s *shop) apply(flags ...string) string {
	s.t.Helper()
	return s.pulumi(append([]string{"up"}, flags...)...)
}

// dishonestStatus matches a raw error on a row of ours, or a status that has outlived its step.
const dishonestStatus = `minikube:index:\w+ .*(connection refused|no route to host|` +
	`ated \(\S+\) +(Wait|Start|Stop|Writ|minikube))`

// TestE2ECoreShop follows docs/daily-development.md.
func TestE2ECoreShop(t *testing.T) {
	h, other := newHost(t), newHost(t)
	s, path := h.newShop("shop", "e2e-shop"), filepath.Join(h.folder, "shop.snapshot")

	h.step("up", func(t *testing.T) {
		require.NotRegexp(t, dishonestStatus, s.apply())
		s.requireServes()
	})
	h.step("edit", func(*testing.T) {
		s.edit()
		s.apply()
		s.requireServes()
	})
	h.step("edit a mounted file, and rebuild the image", func(*testing.T) {
		s.notice, s.bullet = "Fresh today:", "+"
		h.write("shop/web/notice.txt", s.notice+"\n")
		h.write("shop/api/format.sh", `sed "s/^/+ /"`)
		s.buildAPI()
		s.apply()
		s.requireServes()
	})
	apiPort := unusedPort(t)
	debugAPI := object{
		"type": "minikube:HostService",
		"properties": object{
			"clusterId": "${dev.clusterId}",
			"service":   "${apiService.id}",
			"port":      80,
			"hostPort":  apiPort,
		},
	}
	h.step("move the API to the host, and back", func(t *testing.T) {
		s.resources["debugApi"] = debugAPI
		s.resources["dbForward"] = object{
			"type":       "minikube:Forward",
			"properties": object{"clusterId": "${dev.clusterId}", "service": "${dbService.id}", "port": 80},
		}
		require.Contains(t, s.apply(), "Nothing listens")
		s.startAPIOnHost(t, apiPort)
		s.bullet = "*"
		s.requireServes()

		delete(s.resources, "debugApi")
		delete(s.resources, "dbForward")
		s.apply()
		require.Contains(t, s.edge("edge").ask("", "/", nil), "+ apples")
		s.bullet = "+"
	})
	h.step("save the database, and reset it", func(t *testing.T) {
		s.resources["rows"] = object{
			"type":    "minikube:Snapshot",
			"options": object{"dependsOn": []string{"${seed}"}},
			"properties": object{
				"clusterId": "${dev.clusterId}",
				"path":      "rows.snapshot",
				"claims":    []string{"shop/data-db-0"},
			},
		}
		s.resources["reset"] = object{
			"type": "minikube:Restore",
			"properties": object{
				"clusterId": "${dev.clusterId}",
				"path":      "${rows.path}",
				"triggers":  []string{"${round}"},
			},
		}
		require.Contains(t, s.apply(), "overwrites the data of the claims shop/data-db-0")
		seeded := slices.Clone(s.rows)
		s.requireServes()
		s.config["round"].(object)["default"], s.rows = 2, seeded
		s.edit()
		s.apply()
		s.requireServes()
	})
	h.step("other memory", func(t *testing.T) {
		s.inputs("dev")["memory"] = "1900mb"
		require.Equal(t, steps{"dev": "update"}, s.preview())
		s.up()
		require.Equal(t, fmt.Sprint(1900<<20), h.inspect(s.cluster, "{{.HostConfig.Memory}}"))
		s.requireServes()
	})
	h.step("running false is refused beside a chart, with the other way", func(t *testing.T) {
		s.inputs("dev")["running"] = false
		require.Contains(t, s.fails("up"), "docker stop "+s.cluster)
		delete(s.inputs("dev"), "running")
		require.Equal(t, "running", h.inspect(s.cluster, "{{.State.Status}}"))
	})
	h.step("stop, and up with a refresh", func(t *testing.T) {
		h.run("docker", "stop", s.cluster)
		printed := s.up("--refresh")
		require.NotRegexp(t, dishonestStatus, printed)
		require.NotRegexp(t, `\d+ (created|deleted|replaced)`, printed)
		s.requireServes()
	})
	h.step("edit after the refresh", func(*testing.T) {
		s.edit()
		s.editDatabase()
		s.up()
		s.requireServes()
	})
	saved := s.rows
	h.step("snapshot, while the API is routed to a process that does not run", func(t *testing.T) {
		s.resources["debugApi"] = debugAPI
		s.resources["saved"] = object{
			"type":       "minikube:Snapshot",
			"properties": object{"clusterId": "${dev.clusterId}", "path": path},
			"options": object{
				"retainOnDelete": true,
				"dependsOn": []string{
					"${seed}",
					"${api}",
					"${apiService}",
					"${web}",
					"${bannerChart}",
					"${site}",
					"${forward}",
					"${reset}",
					"${debugApi}",
				},
			},
		}
		printed := s.up()
		require.NotRegexp(t, dishonestStatus, printed)
		require.NotContains(t, printed, "Not every workload")
		delete(s.resources, "debugApi")
		delete(s.resources, "saved")
		s.up()
		s.requireServes()
		h.run("docker", "stop", s.cluster)
	})

	r := other.newShop("elsewhere", "e2e-restored-shop")
	other.step("restore in another stack and folder", func(*testing.T) {
		r.inputs("dev")["fromSnapshot"], r.inputs("k8s")["upsertExistingObjects"], r.rows = path, true, saved
		require.NotContains(other.t, r.apply(), "Not every workload")
		r.requireServes()
		require.Empty(other.t, other.hostServiceParts(r.cluster))
	})
	other.step("edit after the restore", func(t *testing.T) {
		r.edit()
		r.editDatabase()
		r.up()
		r.requireServes()
		require.Empty(t, r.preview())
	})
	h.step("destroy, running and stopped", func(*testing.T) {
		for _, each := range []*shop{r, s} {
			each.destroy()
			each.requireGone(each.cluster)
		}
	})
}

// addOthers adds what the shop lacks: a Helm release, and a workload that Pulumi names.
func (s *shop) addOthers() {
	s.addRelease()
	s.resource("release")["options"] = object{"parent": "${shop}"}
	s.resources["note"] = object{
		"type":    "kubernetes:core/v1:ConfigMap",
		"options": object{"parent": "${shop}"},
		"properties": object{
			"metadata": object{"namespace": "shop", "labels": object{"named": "by-pulumi"}},
			"data":     object{"text": "${greeting}"},
		},
	}
	s.inputs("release")["values"] = object{"text": "${greeting}"}
}

// editAll requires that an edit reaches every kind of workload, and that none is doubled.
func (s *shop) editAll(flags ...string) {
	s.t.Helper()
	s.edit()
	s.editDatabase()
	s.apply(flags...)
	s.requireServes()
	require.Equal(s.t, s.setting("greeting"), s.get(s.cluster, "configmap/charted", ".data.text"))
	require.Equal(s.t, s.setting("greeting"),
		s.get(s.cluster, "configmaps", ".items[*].data.text", "--namespace=shop", "--selector=named=by-pulumi"))
	require.Equal(s.t, s.setting("greeting"),
		s.get(s.cluster, "pod/db-0", ".metadata.annotations.edit", "--namespace=shop"))
}

// TestRecipeTable is `make e2e-recipe`: each thing that can happen to a cluster, by each command.
func TestRecipeTable(t *testing.T) {
	for _, event := range []struct {
		name string
		// movesPort is set when the API server's port must change.
		movesPort bool
		// erases is set when the cluster's data goes.
		erases bool
		happen func(s *shop)
	}{
		{name: "stopped", happen: func(s *shop) { s.run("docker", "stop", s.cluster) }},
		{name: "paused", happen: func(s *shop) { pausedByCLI.happen(s.host, s.cluster) }},
		{name: "moved", movesPort: true, happen: func(s *shop) { portMoved.happen(s.host, s.cluster) }},
		{name: "lost", erases: true, happen: func(s *shop) {
			s.run("docker", "rm", "--force", s.cluster)
			s.minikube(s.cluster, "delete")
		}},
		{name: "replaced", erases: true, happen: func(s *shop) {
			s.inputs("dev")["dnsDomain"] = fmt.Sprintf("edit%d.test", s.edits)
		}},
	} {
		t.Run(event.name, func(t *testing.T) {
			h := newHost(t)
			s := h.newShop("shop", "recipe")
			s.addOthers()
			s.up()
			if event.movesPort {
				s.useMovingPort()
			}
			s.requireServes()
			happen := func() {
				if event.happen(s); event.erases {
					s.rows = s.rows[:1]
				}
			}
			h.step("up", func(*testing.T) { happen(); s.editAll() })
			h.step("up --refresh", func(*testing.T) { happen(); s.editAll("--refresh") })
			h.step("refresh", func(t *testing.T) {
				happen()
				s.pulumi("refresh", "--skip-preview")
				for _, kept := range []string{"dev", "db", "release", "note", "bannerChart:shop/banner"} {
					require.NotNil(t, s.state(kept), kept)
				}
				s.editAll()
			})
			h.step("destroy", func(*testing.T) {
				happen()
				s.pulumi("destroy", "--skip-preview", "--refresh")
				h.requireGone(s.cluster)
			})
		})
	}
}

// The way out is that of docs/recovery.md.
func TestRecipeAfterDeleteUnreachable(t *testing.T) {
	h := newHost(t)
	s := h.newShop("shop", "recipe")
	provider := s.inputs("k8s")
	provider["deleteUnreachable"], provider["skipUpdateUnreachable"] = true, false
	s.up()
	s.requireServes()
	h.run("docker", "stop", s.cluster)
	require.Regexp(t, "already exists|conflict", s.upFails("--refresh"))

	provider["deleteUnreachable"], provider["skipUpdateUnreachable"] = false, true
	h.run("sh", "-c", `kubectl --context "$1" --namespace shop get all,configmaps,secrets,pvc --output json |
		jq '.items[] |= (.metadata.managedFields = [{manager: "none", operation: "Update", apiVersion,
			fieldsType: "FieldsV1", fieldsV1: {"f:metadata": {"f:name": {}}}}] | del(.metadata.resourceVersion))' |
		kubectl --context "$1" replace --filename -`, "sh", s.cluster)
	s.extraEnv = []string{"PULUMI_K8S_UPSERT_EXISTING_OBJECTS=true"}
	s.apply()
	s.extraEnv = nil
	s.edit()
	s.editDatabase()
	s.apply()
	s.requireServes()
	s.destroy()
	h.requireGone(s.cluster)
}
