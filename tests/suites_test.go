//go:build e2e

package tests

import (
	"bytes"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
)

// testSuite is one of the folders in examples/testing.
type testSuite struct {
	language string
	args     []string
	// passed matches the report of two tests that have passed.
	passed string
	// testFile gets the texts crashes and hangs. Their tests need no cluster, and create the file $STARTED first.
	testFile, crashes, hangs string
}

func testSuites() []testSuite {
	const (
		node = `import { writeFileSync } from "node:fs"; import { test } from "node:test";
			test("broken", async () => { writeFileSync(process.env.STARTED!, ""); `
		python = "import os, time, pytest\n@pytest.fixture\ndef reset(outputs): pass\n" +
			"def test_broken(): open(os.environ['STARTED'], 'w').close(); "
		golang = `package tests; import ("os"; "testing"; "time"); var _ time.Time
			func TestBroken(*testing.T) { os.Create(os.Getenv("STARTED")); `
	)
	pytest := filepath.Join(os.Getenv("EXAMPLES"), "python", "venv", "bin", "pytest")
	return []testSuite{
		{
			language: "typescript", args: []string{"npm", "test"}, passed: `pass 2\n. fail 0`,
			testFile: "notes.test.ts",
			crashes:  node + `throw new Error("broken"); });`,
			hangs:    node + `await new Promise((done) => setTimeout(done, 600_000)); });`,
		},
		{
			language: "python", args: []string{pytest}, passed: "= 2 passed",
			testFile: "test_notes.py",
			crashes:  python + "1 / 0\n",
			hangs:    python + "time.sleep(600)\n",
		},
		{
			language: "go",
			args:     []string{"go", "test", "-v", "-count=1", "."},
			passed:   `(?s)(PASS: TestAddsANote/.*){2}`,
			testFile: "notes_test.go",
			crashes:  golang + `panic("broken") }`,
			hangs:    golang + `time.Sleep(10 * time.Minute) }`,
		},
	}
}

// A registry takes seconds to create, and is left behind as surely as a cluster if a suite does not clean up.
const projectWithoutCluster = `
name: minikube-testing
runtime: yaml
resources:
  registry: {type: "minikube:Registry", properties: {name: ` + testRegistry + `}}
`

// suiteRun is a developer's copy of examples/testing, in which they have selected a stack of their own.
type suiteRun struct {
	*stack
	testSuite
	engineBefore string
}

func newSuiteRun(t *testing.T, suite testSuite, env ...string) *suiteRun {
	h := newHost(t, env...)
	r := &suiteRun{stack: &stack{host: h, project: filepath.Join(h.folder, "testing")}, testSuite: suite}
	h.copyExample(filepath.Join(os.Getenv("EXAMPLES"), "testing"), r.project)
	program := h.read(filepath.Join(r.project, "Pulumi.yaml"))
	h.write("testing/Pulumi.yaml", strings.Replace(program, "busybox:1.36", webImage, 1))
	r.pulumi("stack", "init", "dev")

	require.NoError(t, os.Mkdir(r.inHost("tmp"), 0o700))
	r.extraEnv = []string{"TMPDIR=" + r.inHost("tmp"), "STARTED=" + r.inHost("started")}
	r.engineBefore = r.engineObjects()
	return r
}

func (r *suiteRun) inHost(name string) string { return filepath.Join(r.folder, name) }

// runSuite presses Ctrl-C once interruptWhen holds, unless that is nil.
func (r *suiteRun) runSuite(interruptWhen func() bool) (string, error) {
	command := r.command(r.args[0], r.args[1:]...)
	command.Dir = filepath.Join(r.project, r.language)
	command.Env = r.pulumiCommand().Env
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var printed bytes.Buffer
	command.Stdout = &printed
	command.Stderr = &printed
	// A process that outlives the command must not delay the checks, since a user's prompt is back by then.
	command.WaitDelay = 100 * time.Millisecond
	require.NoError(r.t, command.Start())

	group := -command.Process.Pid
	watchdog := time.AfterFunc(scaled(4*time.Minute), func() { _ = syscall.Kill(group, syscall.SIGKILL) })
	defer watchdog.Stop()
	if interruptWhen != nil {
		r.t.Cleanup(func() { _ = command.Process.Kill() })
		r.eventually("it is time for Ctrl-C", interruptWhen)
		require.NoError(r.t, syscall.Kill(group, syscall.SIGINT))
		watchdog.Reset(scaled(time.Minute))
	}
	err := command.Wait()
	return printed.String(), err
}

// destroyBeginsSoon reports whether Pulumi locks the stack within a minute, after the tests have started. It polls
// fast, since the destroy of a registry is short.
func (r *suiteRun) destroyBeginsSoon() bool {
	destroying := func(context.Context) (bool, error) {
		locks, err := filepath.Glob(r.inHost("tmp/test-stack-*/.pulumi/locks/*/*/*/*.json"))
		return len(locks) > 0 && fileExists(r.inHost("started")), err
	}
	return wait.PollUntilContextTimeout(r.t.Context(), 5*time.Millisecond, time.Minute, true, destroying) == nil
}

func (r *suiteRun) assertNothingLeft(printed string) {
	r.t.Helper()
	assert.Equal(r.t, r.engineBefore, r.engineObjects(), printed)
	for _, pattern := range []string{
		"tmp/test-stack-*", "testing/*.snapshot*", "testing/Pulumi.test-*",
		".minikube/profiles/*", ".minikube/machines/*/*",
	} {
		left, err := filepath.Glob(r.inHost(pattern))
		require.NoError(r.t, err)
		assert.Empty(r.t, left)
	}
	assert.NotContains(r.t, r.read(r.kubeconfig), "cluster-")
	assert.Equal(r.t, "dev", r.pulumi("stack", "--show-name"), "the developer's stack is still selected")
}

func TestE2ESuites(t *testing.T) {
	// A shell's background job ignores SIGINT, and so would the suites. A handler here gives them the default back.
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}

	// `pulumi do` does not look on PATH, so the plugin is installed as a user has it.
	pulumiHome := "PULUMI_HOME=" + t.TempDir()
	newHost(t, pulumiHome).run("pulumi", "plugin", "install", "resource", "minikube", "0.0.1",
		"--file", filepath.Join(root, "bin", plugin))

	for _, suite := range testSuites() {
		t.Run(suite.language+" passes", func(t *testing.T) {
			r := newSuiteRun(t, suite, pulumiHome)
			printed, err := r.runSuite(nil)
			assert.NoError(t, err, printed)
			assert.Regexp(t, suite.passed, printed)
			r.assertNothingLeft(printed)
		})

		t.Run(suite.language+" is interrupted while its cluster starts", func(t *testing.T) {
			r := newSuiteRun(t, suite, pulumiHome)
			printed, err := r.runSuite(func() bool {
				return r.run("docker", "ps", "--quiet", "--filter", "name=^cluster-[0-9a-f]+$") != ""
			})
			assert.Error(t, err, printed)
			r.assertNothingLeft(printed)
		})

		t.Run(suite.language+" is interrupted while it cleans up", func(t *testing.T) {
			r := newSuiteRun(t, suite, pulumiHome)
			r.write("testing/Pulumi.yaml", projectWithoutCluster)
			r.write(filepath.Join("testing", suite.language, suite.testFile), suite.crashes)
			printed, _ := r.runSuite(r.destroyBeginsSoon) // The suite fails in any case, since its test crashes.
			r.assertNothingLeft(printed)
		})

		for name, text := range map[string]string{"crashes": suite.crashes, "is interrupted": suite.hangs} {
			t.Run(suite.language+" has a test that "+name, func(t *testing.T) {
				r := newSuiteRun(t, suite, pulumiHome)
				r.write("testing/Pulumi.yaml", projectWithoutCluster)
				r.write(filepath.Join("testing", suite.language, suite.testFile), text)
				var interruptWhen func() bool
				if text == suite.hangs {
					interruptWhen = func() bool { return fileExists(r.inHost("started")) }
				}

				printed, err := r.runSuite(interruptWhen)
				assert.Error(t, err, printed)
				assert.FileExists(t, r.inHost("started"), printed)
				r.assertNothingLeft(printed)
			})
		}
	}
}

var codeBlock = regexp.MustCompile("(?s)```(?:python|ts|go)\n(.*?)```")

// The page's first block is a whole program, and each of the others is taken from a suite.
func TestE2ESuitesInTheManual(t *testing.T) {
	h := newHost(t)
	blocks := codeBlock.FindAllStringSubmatch(h.read(filepath.Join(root, "docs", "testing.md")), -1)
	files := []string{"python/test_notes.py", "typescript/client.ts", "python/client.py", "go/client_test.go"}
	require.Len(t, blocks, 1+len(files))
	for i, file := range files {
		assert.Contains(t, h.read(filepath.Join(root, "examples", "testing", file)), blocks[1+i][1])
	}

	template := filepath.Join(os.Getenv("EXAMPLES"), "python")
	runner := []string{filepath.Join(template, "venv", "bin", "python"), filepath.Join(template, "run.py")}
	e := &example{&stack{host: h, project: filepath.Join(h.folder, "notes")}, runner}
	h.write("notes/Pulumi.yaml", h.read(filepath.Join(template, "Pulumi.yaml")))
	h.write("notes/__main__.py", blocks[0][1])
	e.pulumi("stack", "init", "dev")
	require.Equal(t, map[string]int{"create": 8}, e.perform("preview"))
}
