//go:build linux

// Package action tests the GitHub Action without a cluster, with stand-ins for the programs that its script runs. The
// script needs a Linux runner.
package action

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// runner is a job's machine, with a project in its folder.
type runner struct {
	t      *testing.T
	folder string
}

func newRunner(t *testing.T) runner {
	r := runner{t: t, folder: t.TempDir()}
	r.write("Pulumi.yaml", "name: shop\n")
	r.write("pulumi", "#!/bin/sh\n[ \"$1\" != up ]\n") // only `pulumi up` fails
	r.write("kubectl", "#!/bin/sh\n")
	r.write("make", `#!/bin/bash
plugin=${!#}
install -D /bin/true "${plugin#PLUGIN=}"`)
	return r
}

func (r runner) write(name, content string) {
	require.NoError(r.t, os.WriteFile(filepath.Join(r.folder, name), []byte(content), 0o700))
}

// step runs a command of the Action's script, and returns the step's outputs.
func (r runner) step(command string, variables ...string) (outputs map[string]string, printed string, err error) {
	script, err := filepath.Abs("../../scripts/action")
	require.NoError(r.t, err)
	r.write("outputs", "")

	step := exec.Command(script, command)
	step.Dir = r.folder
	step.Env = append([]string{
		"PATH=" + r.folder + ":" + os.Getenv("PATH"),
		"HOME=" + r.folder,
		"RUNNER_TEMP=" + r.folder,
		"GITHUB_OUTPUT=" + filepath.Join(r.folder, "outputs"),
		"GITHUB_ENV=" + filepath.Join(r.folder, "variables"),
		"INPUT_WORK_DIR=.",
	}, variables...)
	combined, stepErr := step.CombinedOutput()

	written, err := os.ReadFile(filepath.Join(r.folder, "outputs"))
	require.NoError(r.t, err)
	outputs = map[string]string{}
	for line := range strings.Lines(string(written)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return outputs, string(combined), stepErr
}

type actionStep struct {
	ID, Uses string
	With     struct{ Name, Path, Key string }
}

func actionSteps(t *testing.T) []actionStep {
	text, err := os.ReadFile("../../action.yml")
	require.NoError(t, err)
	var action struct{ Runs struct{ Steps []actionStep } }
	require.NoError(t, yaml.Unmarshal(text, &action))
	return action.Runs.Steps
}

// GitHub finds a cache by its key and its path together.
func TestEachCacheIsSavedBeforeTheUsersSteps(t *testing.T) {
	restored, saved := map[string]string{}, map[string]string{}
	for _, step := range actionSteps(t) {
		name, _, _ := strings.Cut(step.Uses, "@")
		switch name {
		case "actions/cache":
			t.Errorf("%s would be saved only if the whole job succeeds", step.With.Path)
		case "actions/cache/restore":
			restored["${{ steps."+step.ID+".outputs.cache-primary-key }}"] = step.With.Path
		case "actions/cache/save":
			require.Contains(t, restored, step.With.Key)
			saved[step.With.Key] = step.With.Path
		}
	}
	require.NotEmpty(t, restored)
	require.Equal(t, restored, saved)
}

func TestOnlyANewBuildOfThePluginIsCached(t *testing.T) {
	r := newRunner(t)
	identity, printed, err := r.step("identify")
	require.NoError(t, err, printed)
	built := func(ref string) string {
		outputs, printed, err := r.step("install", "ACTION_REF="+ref, "ACTION_REPOSITORY=team/provider")
		require.NoError(t, err, printed)
		return outputs["built"]
	}

	require.Empty(t, built("v"+identity["version"]), "a release is downloaded")
	require.Equal(t, "true", built("main"))
	require.Empty(t, built("main"), "the cache had the plugin")
}

func TestTheArtifactOfAQualifiedStackHasNoSlashInItsName(t *testing.T) {
	outputs, printed, err := newRunner(t).step("up", "INPUT_STACK=organization/shop/ci")
	require.Error(t, err)
	require.DirExists(t, outputs["logs"], printed)
	require.Equal(t, "organization-shop-ci", outputs["artifact-suffix"])

	steps := actionSteps(t)
	upload := steps[len(steps)-1]
	require.Contains(t, upload.With.Name, "steps.run.outputs.artifact-suffix")
	require.NotContains(t, upload.With.Name, "inputs.")
}

func TestTheSettingsOfAQualifiedStackAreFound(t *testing.T) {
	r := newRunner(t)
	r.write("Pulumi.ci.yaml", "encryptionsalt: v1:abc\n")
	_, printed, err := r.step("up", "INPUT_STACK=organization/shop/ci")
	require.Error(t, err)
	require.Contains(t, printed, "Pulumi.ci.yaml has an encryptionsalt")
}

func TestWithAPassphraseOnlyAnEncryptedSnapshotIsAccepted(t *testing.T) {
	const passphrase = "-open $(sesame)"
	r := newRunner(t)
	r.write("pulumi", "#!/bin/sh\n[ \"$*\" != 'config set --secret snapshotPassphrase' ] || cat >stored\n")
	r.write("jq", "#!/bin/sh\n")
	up := func(passphrase string) (string, error) {
		_, printed, err := r.step("up", "INPUT_STACK=ci", "INPUT_CACHE_KEY=1", "INPUT_SNAPSHOT=dev.snapshot",
			"INPUT_SNAPSHOT_PASSPHRASE="+passphrase)
		return printed, err
	}

	r.write("dev.snapshot", "P*M\x18\x00pulumi-minikube snapshot")
	printed, err := up("")
	require.NoError(t, err, printed)
	require.NoFileExists(t, filepath.Join(r.folder, "stored"))

	printed, err = up(passphrase)
	require.Error(t, err)
	require.Contains(t, printed, "the snapshot is not encrypted")
	require.NotContains(t, printed, passphrase)

	r.write("dev.snapshot", "age-encryption.org/v1\n-> scrypt ")
	printed, err = up(passphrase)
	require.NoError(t, err, printed)
	stored, err := os.ReadFile(filepath.Join(r.folder, "stored"))
	require.NoError(t, err)
	require.Equal(t, passphrase, string(stored))
}
