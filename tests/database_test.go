//go:build e2e

package tests

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

var postgresImage = cmp.Or(os.Getenv("POSTGRES_IMAGE"), "postgres:18")

// addPostgres adds a StatefulSet with a headless Service and a Forward. It returns the pod's template.
func (s *stack) addPostgres() (template object) {
	if !inLab {
		s.run("docker", "pull", postgresImage)
	}
	s.addImage("postgres", "${cluster.clusterName}", object{"name": postgresImage})
	labels := object{"app": "db"}
	template = object{"metadata": object{"labels": labels}, "spec": object{
		"securityContext": object{"runAsUser": 999, "runAsGroup": 999},
		"containers": []object{
			{
				"name":  "db",
				"image": "${postgres.ref}",
				"env": []object{
					{"name": "POSTGRES_PASSWORD", "value": "secret"},
					{"name": "PGDATA", "value": "/data/postgres"},
				},
				"readinessProbe": object{
					"exec":          object{"command": []string{"pg_isready", "--host=127.0.0.1"}},
					"periodSeconds": 1,
				},
				"volumeMounts": []object{{"name": "data", "mountPath": "/data"}},
			},
		},
	}}
	s.addObject("db", "kubernetes:apps/v1:StatefulSet", object{"spec": object{
		"serviceName": "sql", "selector": object{"matchLabels": labels}, "template": template,
		"volumeClaimTemplates": []object{
			{
				"metadata": object{"name": "data"},
				"spec": object{
					"accessModes": []string{"ReadWriteOnce"},
					"resources":   object{"requests": object{"storage": "1Gi"}},
				},
			},
		},
	}})
	s.addObject("sql", "kubernetes:core/v1:Service",
		object{"spec": object{"clusterIP": "None", "selector": labels, "ports": []object{{"port": 5432}}}})
	s.addForward("sql", 5432)
	return template
}

// query makes one connection, with no retry, and returns the first value of the answer. A connection that stalls fails.
func query(t *testing.T, address, statement string) (value string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), scaled(900*time.Millisecond))
	defer cancel()
	connection, err := pgx.Connect(ctx,
		"postgres://postgres:secret@"+address+"?sslmode=disable&default_query_exec_mode=simple_protocol")
	require.NoError(t, err)
	defer connection.Close(t.Context())
	require.NoError(t, connection.QueryRow(t.Context(), statement).Scan(&value))
	return value
}

func TestE2ECoreDatabase(t *testing.T) {
	const name = "e2e-database"
	h := newHost(t)
	inputs := object{"clusterName": name}
	s := h.clusterStack("database", inputs)
	s.addWorkloads()
	template := s.addPostgres()
	s.resources["edge"] = object{
		"type":       "minikube:IngressController",
		"properties": object{"clusterId": "${cluster.clusterId}", "domain": "shop.localhost"},
	}
	s.addBackend("shop.localhost")
	s.up()
	address, edge := s.state("to-sql").text("address"), s.edge("edge")
	h.kubectl(name, "rollout", "status", "statefulset/db")
	h.kubectl(name, "exec", "db-0", "--", "psql", "--username=postgres", "--command",
		"create table words (word text); insert into words values ('seed')")

	s.resources["rows"] = object{
		"type":    "minikube:Snapshot",
		"options": object{"dependsOn": []string{"${db}"}},
		"properties": object{
			"clusterId": "${cluster.clusterId}",
			"path":      "rows.snapshot",
			"claims":    []string{"data-db-0"},
			// The asset's path changes when the project moves, and its content does not.
			"triggers": []object{{"fn::fileAsset": "./seed.sql"}},
		},
	}
	require.NoError(t, os.WriteFile(filepath.Join(s.project, "seed.sql"), []byte("insert"), 0o644))
	round := 0
	raiseRound := func() {
		round++
		s.resources["reset"] = object{"type": "minikube:Restore", "properties": object{
			"clusterId": "${cluster.clusterId}", "path": "${rows.path}", "triggers": []int{round},
		}}
	}
	// requireSeed is what a test runner does the moment that up returns. It leaves the data spoilt.
	requireSeed := func(t *testing.T) {
		t.Helper()
		require.Equal(t, "seed spoilt", query(t, address, "update words set word = word || ' spoilt' returning word"))
	}

	h.step("the database answers after a save and after each reset", func(t *testing.T) {
		s.up()
		requireSeed(t)
		for range 6 {
			raiseRound()
			s.up()
			requireSeed(t)
		}
	})
	h.step("and so does a client, which has to connect again", func(t *testing.T) {
		const client = `until pg_isready --host=sql; do sleep 0.2; done; sleep 3; touch /tmp/up
			while pg_isready --host=sql --timeout=1; do sleep 0.05; done`
		h.kubectl(name, "run", "client", "--image", s.state("postgres").text("ref"), "--overrides", fmt.Sprintf(
			`{"spec": {"terminationGracePeriodSeconds": 0, "containers": [{"name": "client", "image": %q,
			"command": ["sh", "-c", %q],
			"readinessProbe": {"exec": {"command": ["ls", "/tmp/up"]}, "periodSeconds": 1}}]}}`,
			s.state("postgres").text("ref"), client))
		h.kubectl(name, "wait", "--for=condition=Ready", "pod/client")
		raiseRound()
		s.up()
		status := h.get(name, "pod/client", ".status.containerStatuses[0]['restartCount','ready']")
		require.Equal(t, "1 true", status)
		requireSeed(t)
		h.kubectl(name, "delete", "pod/client")
	})
	h.step("also when it rolls out in the same up", func(t *testing.T) {
		s.inputs("db")["metadata"].(object)["annotations"] = object{"pulumi.com/skipAwait": "true"}
		for range 2 {
			raiseRound()
			template["metadata"].(object)["annotations"] = object{"round": fmt.Sprint(round)}
			s.up()
			requireSeed(t)
			require.Equal(t, fmt.Sprint(round), h.get(name, "pod/db-0", ".metadata.annotations.round"))
		}
	})
	h.step("and when its pod starts just before the pause", func(t *testing.T) {
		for _, pause := range []string{"0.05", "0.2", "0.4"} {
			restart := fmt.Sprintf("kubectl --context %s delete pod db-0 >&2; sleep %s", name, pause)
			s.extraEnv = []string{h.dockerShim(`*' bash freeze') ` + restart + ` ;;`)}
			raiseRound()
			began := time.Now()
			require.NotContains(t, s.up(), "Not every workload")
			requireSeed(t)
			require.Less(t, time.Since(began), scaled(50*time.Second),
				"the kubelet finds a pod by itself only after a minute")
		}
		s.extraEnv = nil
	})
	h.step("the backup moves with its project, and a lost one is not replaced by later data", func(t *testing.T) {
		moved := s.project + "-moved"
		require.NoError(t, os.Rename(s.project, moved))
		require.NoError(t, os.Symlink(moved, s.project))
		s.extraEnv = []string{"PWD=" + moved, "PULUMI_STACK=test"}
		raiseRound()
		s.up()
		requireSeed(t)
		file := filepath.Join(moved, "rows.snapshot")
		require.Equal(t, file, s.state("rows").text("path"))

		require.NoError(t, os.Rename(file, file+".lost"))
		raiseRound()
		require.Contains(t, s.fails("up"), "is not the data that its Snapshot first saved")
		require.NoError(t, os.Rename(file+".lost", file))
		s.up()
		requireSeed(t)
	})
	h.step("the stack answers after a start, and a broken workload costs a warning", func(t *testing.T) {
		h.kubectl(name, "run", "broken-before", "--image", "minikube.invalid/missing")
		h.kubectl(name, "wait", "--for=jsonpath={.status.containerStatuses[0].state.waiting.reason}=ErrImagePull",
			"pod/broken-before", "--timeout=1m")
		restart := func() string {
			inputs["running"] = false
			s.up()
			inputs["running"] = true
			return s.up()
		}
		require.NotContains(t, restart(), "Not every workload")
		require.Equal(t, "served https://"+strings.TrimPrefix(edge.url(""), "https://"), edge.ask("", "/", nil))
		require.Equal(t, "seed spoilt", query(t, address, "select word from words"))

		h.kubectl(name, "exec", "db-0", "--", "sh", "-c", "echo 'no such setting' >>/data/postgres/postgresql.conf")
		printed := restart()
		require.Regexp(t, "Not every workload serves again: the pod db-0 .*(CrashLoopBackOff|status 1)", printed)
		require.NotContains(t, printed, "broken-before")
		raiseRound()
		s.up()
		requireSeed(t)
	})
	s.destroy()
}
