//go:build e2e

package tests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	appImage      = "e2e-shop-api:dev"
	appPassphrase = "known to the team"
	// The example's first migration adds the seed rows.
	seedRows       = `{"id":1,"name":"apples"},{"id":2,"name":"pears"}`
	pricedSeedRows = `{"id":1,"name":"apples","price":5},{"id":2,"name":"pears","price":5}`
	sharedRows     = pricedSeedRows + `,{"id":3,"name":"cherries","price":5}`
)

var nodejsImage = cmp.Or(os.Getenv("NODEJS_IMAGE"), "node:26-slim")

// app is one person's checkout of examples/app, with one stack.
type app struct {
	*stack
	stackName string
	// inlineFrom is the process's folder if the program runs inline, and "" if Pulumi's language host runs it.
	inlineFrom string
}

// newApp copies the source of an installed example. The program runs inline only where the language host is missing.
func (h *host) newApp(source, stackName, password string) *app {
	a := &app{stack: &stack{host: h, project: filepath.Join(h.folder, stackName)}, stackName: stackName}
	h.copyExample(source, a.project)
	if _, err := exec.LookPath("pulumi-language-nodejs"); err != nil {
		a.inlineFrom = a.project
	}

	a.extraEnv = []string{"PULUMI_STACK=" + stackName}
	a.pulumi("stack", "init", stackName)
	a.pulumi("config", "set-all", "--secret", "databasePassword="+password,
		"--plaintext", "databaseImage="+postgresImage, "--plaintext", "apiImage="+appImage)
	return a
}

// copyExample copies a project without its stacks' files. The copy links to the installed packages.
func (h *host) copyExample(source, target string) {
	require.NotEmpty(h.t, os.Getenv("EXAMPLES"), "run this through make, which installs the examples")
	const script = `mkdir "$2" && cd "$1" &&
		tar -c --exclude=node_modules --exclude='*.snapshot' --exclude='Pulumi.*.yaml' . | tar -x -C "$2" &&
		find . -name node_modules -prune -exec ln -s "$1/{}" "$2/{}" \;`
	h.run("sh", "-c", script, "sh", source, target)
}

func (a *app) useSnapshot(path, passphrase string) {
	a.pulumi("config", "set-all", "--plaintext", "snapshot="+path, "--secret", "snapshotPassphrase="+passphrase)
}

// buildAPI uses no cache, so each build has another ID, as it has on another machine.
func (a *app) buildAPI() {
	a.t.Helper()
	if inLab {
		a.env = append(a.env, "DOCKER_BUILDKIT=0") // the lab's engine has no builder plugin
	}
	a.run("docker", "build", "--no-cache", "--build-arg", "BASE="+nodejsImage, "--tag", appImage,
		filepath.Join(a.project, "api"))
}

// operation returns the command for up, preview or destroy.
func (a *app) operation(name string) *exec.Cmd {
	command := a.pulumiCommand(name)
	if name != "preview" {
		command.Args = append(command.Args, "--skip-preview")
	}
	if a.inlineFrom == "" {
		return command
	}

	inline := exec.Command("node", "run.cjs", name, a.stackName, a.project)
	inline.Dir = a.inlineFrom
	inline.Env = command.Env
	return inline
}

func (a *app) perform(name string) string {
	a.t.Helper()
	printed, err := output(a.operation(name))
	require.NoError(a.t, err, "%s:\n%s", name, noise.ReplaceAllString(printed, ""))
	return printed
}

func (a *app) requireNoChanges() {
	a.t.Helper()
	require.NotRegexp(a.t, `to (create|update|replace|delete)|"(create|update|replace|delete)":`, a.perform("preview"))
}

func (a *app) reset(round string) {
	a.t.Helper()
	a.pulumi("config", "set", "round", round)
	a.perform("up")
}

// products makes one request with no retry, as a test does the moment that up returns. A name adds that product.
func (a *app) products(name string) string {
	a.t.Helper()
	var outputs struct{ URL, CAFile string }
	require.NoError(a.t, json.Unmarshal([]byte(a.pulumi("stack", "output", "--json")), &outputs))
	url := outputs.URL + "/products"
	curl := []string{"--silent", "--show-error", "--max-time", "10", "--cacert", outputs.CAFile, url}
	if name != "" {
		require.Contains(a.t, a.run("curl", append(curl, "--data", `{"name": "`+name+`"}`)...), name)
	}
	return strings.Trim(a.run("curl", curl...), "[]")
}

func (a *app) clusterName() string { return a.pulumi("stack", "output", "clusterName") }

func (a *app) deployedImage() string {
	return a.get(a.clusterName(), "deployment/api", ".spec.template.spec.containers[0].image", "--namespace=shop")
}

// login connects to the database through its Service, which asks for the password.
func (a *app) login(password string) (string, error) {
	return a.try("kubectl", "--context", a.clusterName(), "--namespace=shop", "exec", "db-0", "--",
		"env", "PGPASSWORD="+password, "psql", "--host=db", "--username=postgres", "--command=select 1")
}

// snapshots returns the digest of each snapshot in a folder, by its path.
func (h *host) snapshots(folder string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(folder, "*.snapshot"))
	require.NoError(h.t, err)
	digests := map[string]string{}
	for _, path := range paths {
		digests[path] = h.digestOf(path)
	}
	return digests
}

// explainFailure logs the pods of the host's cluster, before the host's own cleanup removes it.
func (h *host) explainFailure(t *testing.T) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		const script = `for profile in "$MINIKUBE_HOME"/profiles/*; do
			[ -d "$profile" ] || continue
			set -- --context "${profile##*/}" --request-timeout=5s --namespace=shop
			kubectl "$@" get pods,jobs,events
			kubectl "$@" get pods --output=name | xargs -r -n1 kubectl "$@" logs --tail=15 --prefix
		done 2>&1`
		printed, _ := h.try("sh", "-c", script)
		t.Log(printed)
	})
}

// One unedited program serves its author, a teammate and a test in CI.
func TestLongApp(t *testing.T) {
	h := newHost(t)
	h.explainFailure(t)
	t.Cleanup(func() { _, _ = h.try("docker", "rmi", appImage) })
	author := h.newApp(filepath.Join(os.Getenv("EXAMPLES"), "app"), "dev", "the author's")
	author.useSnapshot("team.snapshot", appPassphrase)
	teamFile := filepath.Join(author.project, "team.snapshot")

	h.step("the first up serves the seed rows, and restores nothing", func(t *testing.T) {
		author.buildAPI()
		author.perform("up")
		require.Equal(t, seedRows, author.products(""))
		require.Empty(t, author.state("reset").text("digest"))
		require.Equal(t, "999", h.kubectl(author.clusterName(), "exec", "--namespace=shop", "db-0", "--", "id", "-u"))
		author.requireNoChanges()
	})
	h.step("a migration keeps the rows, and a reset gives the seed rows in the new schema", func(t *testing.T) {
		author.products("plums")
		h.write("dev/api/migrations/002-price.sql", "ALTER TABLE products ADD price integer NOT NULL DEFAULT 5;")
		// The image's user is not the file's owner.
		require.NoError(t, os.Chmod(filepath.Join(author.project, "api/migrations/002-price.sql"), 0o644))
		author.buildAPI()
		author.perform("up")
		h.kubectl(author.clusterName(), "rollout", "status", "--namespace=shop", "deployment/api")
		require.Equal(t, pricedSeedRows+`,{"id":3,"name":"plums","price":5}`, author.products(""))

		author.reset("1")
		require.Equal(t, pricedSeedRows, author.products(""))
	})
	h.step("a setting points the program at a cluster that it does not manage", func(t *testing.T) {
		other := h.newApp(author.project, "staging", "another")
		other.pulumi("config", "set-all", "--plaintext", "context="+author.clusterName(),
			"--plaintext", "namespace=staging", "--plaintext", "host=staging.shop.localhost")
		other.perform("up")
		require.NotContains(t, other.pulumi("stack", "export"), "minikube:index:")
		edge := author.edge("edge")
		h.eventually("the other stack serves its own rows", func() bool {
			return strings.HasPrefix(edge.ask("staging.", "/products", nil), `[{"id":1,"name":"apples","price":5}`)
		})
		other.perform("destroy")
		require.Empty(t, h.get(author.clusterName(), "namespace/staging", ".kind"))
	})

	var authorsImage string
	h.step("the author saves the cluster for the team", func(t *testing.T) {
		author.products("cherries")
		author.pulumi("config", "set", "snapshotVersion", "1")
		author.perform("up")
		require.Equal(t, sharedRows, author.products(""))
		authorsImage = author.deployedImage()
		h.run("docker", "kill", author.clusterName()) // one node runs at a time
	})
	authorsFiles := h.snapshots(author.project)
	require.Len(t, authorsFiles, 2, "the seed and the team's snapshot")

	t.Run("a teammate has another build and another password", func(t *testing.T) {
		const password = `it's "new" $HOME \n`
		mate := newHost(t).newApp(author.project, "dev", password)
		mate.explainFailure(t)
		mate.run("cp", teamFile, mate.project)
		mate.useSnapshot("team.snapshot", appPassphrase)
		mate.buildAPI()
		mate.perform("up")
		cluster := mate.clusterName()
		assert.Equal(t, sharedRows, mate.products(""), "the restored rows")
		assert.NotEqual(t, authorsImage, mate.deployedImage())
		assert.Equal(t, "api", mate.get(cluster, "deployments", ".items[*].metadata.name", "--namespace=shop"))

		printed, err := mate.login(password)
		assert.NoError(t, err, printed)
		printed, _ = mate.login("the author's")
		assert.Contains(t, printed, "password authentication failed")

		mate.products("limes")
		mate.reset("1")
		assert.Equal(t, sharedRows, mate.products(""), "the rows that this cluster began with")
		mate.requireNoChanges()

		mate.perform("destroy")
		mate.requireGone(cluster)
		kept := map[string]string{filepath.Join(mate.project, "team.snapshot"): authorsFiles[teamFile]}
		assert.Equal(t, kept, mate.snapshots(mate.project))
	})

	t.Run("an inline program in the author's folder builds nothing", func(t *testing.T) {
		ci := newHost(t).newApp(author.project, "ci", "for CI")
		ci.explainFailure(t)
		ci.inlineFrom = author.project
		ci.run("docker", "rmi", appImage)

		// Only the process's folder has this file, so a refusal shows that a relative path starts there.
		ci.useSnapshot("team.snapshot", "wrong")
		ci.perform("preview")
		require.NoError(t, os.Remove(filepath.Join(ci.project, "Pulumi.yaml")))
		printed, err := output(ci.operation("preview"))
		assert.Error(t, err, "without a Pulumi.yaml in workDir, the path starts at the process's folder")
		assert.Contains(t, printed, "passphrase")

		// The example opens no file that its stack does not name.
		ci.pulumi("config", "rm", "snapshot")
		ci.perform("preview")

		cached := filepath.Join(ci.folder, "cached.snapshot")
		ci.run("cp", teamFile, cached)
		ci.useSnapshot(cached, appPassphrase)
		ci.perform("up")
		cluster := ci.clusterName()
		assert.Equal(t, sharedRows, ci.products(""))
		assert.Equal(t, authorsImage, ci.deployedImage())
		assert.NotContains(t, authorsFiles, ci.state("seed").text("path"))

		ci.perform("destroy")
		ci.requireGone(cluster)
		assert.Equal(t, authorsFiles, ci.snapshots(author.project))
	})

	cluster := author.clusterName()
	author.perform("destroy")
	h.requireGone(cluster)
	require.Equal(t, map[string]string{teamFile: authorsFiles[teamFile]}, h.snapshots(author.project))
}

// The program's reset also runs the migration Job, which `pulumi do` leaves out.
func TestBenchAppReset(t *testing.T) {
	h := newHost(t)
	h.explainFailure(t)
	record := samples{}
	t.Cleanup(func() { _, _ = h.try("docker", "rmi", appImage) })
	a := h.newApp(filepath.Join(os.Getenv("EXAMPLES"), "app"), "dev", "sesame")
	a.buildAPI()
	a.perform("up")
	cluster, seed := a.clusterName(), a.state("seed").text("path")

	timeReset := func(way string, reset func()) {
		a.products("plums")
		began := time.Now()
		reset()
		record.add(way, time.Since(began).Seconds())
		require.Equal(t, seedRows, a.products(""))
	}
	for round := range *benchRuns {
		timeReset("pulumi up", func() { a.reset(fmt.Sprint(round + 1)) })
		restore := a.restoreCommand(cluster, seed)
		timeReset("pulumi do", func() {
			printed, err := output(restore)
			require.NoError(t, err, printed)
		})
	}
	a.perform("destroy")
	record.report(t, "bench-app-reset.json", comparison{"reset", "pulumi do", "pulumi up", 0.6})
}
