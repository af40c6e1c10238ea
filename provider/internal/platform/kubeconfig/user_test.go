package kubeconfig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

const testServer = "https://192.0.2.1:8443"

func testEntries(name string) Entries {
	extension := &runtime.Unknown{Raw: []byte(`{"provider":"` + linked.KubeconfigMark + `"}`)}
	extensions := map[string]runtime.Object{linked.KubeconfigExtension: extension}
	return Entries{
		Cluster: &api.Cluster{Server: testServer, Extensions: extensions},
		User:    &api.AuthInfo{},
		Context: &api.Context{Cluster: name, AuthInfo: name},
	}
}

const workKubeconfig = `{apiVersion: v1, kind: Config, current-context: work,
 clusters: [{name: work, cluster: {server: "https://work.example.test"}}],
 contexts: [{name: work, context: {cluster: work}}]}`

func kubeconfigs(t *testing.T, contents ...string) Files {
	var files Files
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder) // for the locks
	for i, content := range contents {
		files = append(files, filepath.Join(folder, "kube", string(rune('a'+i))))
		if content != "" {
			require.NoError(t, home.WriteFile(files[i], []byte(content), 0o640))
		}
	}
	return files
}

func mustRead(t *testing.T, path string) *api.Config {
	file, err := read(path)
	require.NoError(t, err)
	return file
}

func TestTheCurrentContextFollowsKeepContext(t *testing.T) {
	for _, c := range []struct {
		content     string
		keepContext options.Value
		want        string
	}{
		{"", nil, "dev"},
		{"", options.Value{"true"}, ""},
		{workKubeconfig, nil, "work"},
		{workKubeconfig, options.Value{"true"}, "work"},
		{workKubeconfig, options.Value{"false"}, "dev"},
	} {
		files := kubeconfigs(t, c.content)
		require.NoError(t, files.Merge("dev", "", testEntries("dev"), c.keepContext, false))
		require.Equal(t, c.want, mustRead(t, files[0]).CurrentContext)
		require.True(t, files.Has("dev", testServer))

		require.NoError(t, files.Remove("dev"))
		content, err := os.ReadFile(files[0])
		require.NoError(t, err)
		require.NotContains(t, string(content), "dev")
	}
}

func TestAListOfKubeconfigsIsHonoured(t *testing.T) {
	files := kubeconfigs(t, "", "{apiVersion: v1, kind: Config}", workKubeconfig)
	require.NoError(t, files.Merge("dev", "", testEntries("dev"), nil, false))
	require.NoFileExists(t, files[0])
	require.Contains(t, mustRead(t, files[1]).Contexts, "dev", "the first file that exists")
	require.Empty(t, mustRead(t, files[1]).CurrentContext, "it would hide the later file's selection")

	require.NoError(t, Files{files[2], files[1]}.Merge("dev", "", testEntries("dev"), nil, false))
	untouched, err := os.ReadFile(files[2])
	require.NoError(t, err)
	require.Equal(t, workKubeconfig, string(untouched), "the entries stay in the file that has them")
}

func TestSomeoneElsesContextIsNeverTouched(t *testing.T) {
	files := kubeconfigs(t, workKubeconfig)
	require.ErrorContains(t, files.Merge("work", "", testEntries("work"), nil, false), "is not minikube's")
	require.NoError(t, files.Remove("work", testServer))
	content, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.Equal(t, workKubeconfig, string(content))

	err = files.Remove("work", "https://work.example.test")
	require.NoError(t, err, "our own server, though a tool dropped minikube's extension")
	require.Empty(t, mustRead(t, files[0]).Contexts)
}

func TestALinkedKubeconfigKeepsItsLinkAndMode(t *testing.T) {
	files := kubeconfigs(t, workKubeconfig, "")
	require.NoError(t, os.Symlink(files[0], files[1]))
	require.NoError(t, files[1:].Merge("dev", "", testEntries("dev"), nil, false))
	require.Contains(t, mustRead(t, files[0]).Contexts, "dev")
	info, err := os.Stat(files[0])
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o640), info.Mode())
}

func TestALinkWhoseTargetIsMissingStaysAndGetsItsTarget(t *testing.T) {
	for name, c := range map[string]struct {
		links  map[string]string
		target string
	}{
		"absolute": {map[string]string{"kube/config": "{{FOLDER}}/real"}, "real"},
		"relative": {map[string]string{"kube/config": "../real"}, "real"},
		"a chain": {
			map[string]string{"kube/config": "../a/next", "a/next": "last", "a/last": "real"}, "a/real",
		},
		"a missing folder": {map[string]string{"kube/config": "../dotfiles/kube/real"}, "dotfiles/kube/real"},
		"a linked folder":  {map[string]string{"kube": "dotfiles/kube"}, "dotfiles/kube/config"},
		"up from a link":   {map[string]string{"kube": "a/b", "a/b/config": "../real"}, "a/real"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			t.Setenv("TMPDIR", folder) // for the locks
			for link, target := range c.links {
				link = filepath.Join(folder, link)
				require.NoError(t, os.MkdirAll(filepath.Dir(link), 0o700))
				require.NoError(t, os.Symlink(strings.Replace(target, "{{FOLDER}}", folder, 1), link))
			}
			files := Files{filepath.Join(folder, "kube", "config")}
			target := filepath.Join(folder, c.target)

			require.NoError(t, files.Remove("dev"))
			require.NoFileExists(t, target, "there was nothing to remove")
			require.True(t, files.NeedsMerge("dev", testServer))
			require.NoError(t, files.Merge("dev", "", testEntries("dev"), nil, false))
			require.True(t, files.Has("dev", testServer))
			info, err := os.Lstat(target)
			require.NoError(t, err)
			require.Equal(t, os.FileMode(0o600), info.Mode())

			require.NoError(t, files.Remove("dev"))
			require.Empty(t, mustRead(t, target).Contexts)
			for link, want := range c.links {
				found, err := os.Readlink(filepath.Join(folder, link))
				require.NoError(t, err)
				require.Equal(t, strings.Replace(want, "{{FOLDER}}", folder, 1), found)
			}
		})
	}
}

func TestAFileThatExistsComesBeforeALinkWithoutATarget(t *testing.T) {
	files := kubeconfigs(t, "", workKubeconfig, "")
	require.NoError(t, os.Symlink(files[2], files[0]))
	require.NoError(t, files[:2].Merge("dev", "", testEntries("dev"), nil, false))
	require.Contains(t, mustRead(t, files[1]).Contexts, "dev")
	require.NoFileExists(t, files[2])
}

func TestALoopOfLinksIsRefusedByTheCheck(t *testing.T) {
	files := kubeconfigs(t, "", "", workKubeconfig)
	require.NoError(t, os.Symlink(files[0], files[1]))
	require.NoError(t, os.Symlink(files[1], files[0]))
	require.ErrorContains(t, files[:1].Check("dev"), "can't use the kubeconfig "+files[0])
}

func TestMergesFromSeveralProcessesLoseNothing(t *testing.T) {
	if shared := os.Getenv("MERGE_INTO"); shared != "" {
		for i := range 5 {
			name := fmt.Sprint("cluster-", os.Getpid(), "-", i)
			require.NoError(t, Files{shared}.Merge(name, "", testEntries(name), nil, false))
		}
		return
	}
	path := kubeconfigs(t, "")[0]
	t.Setenv("MERGE_INTO", path)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	var processes sync.WaitGroup
	for range 3 {
		processes.Go(func() {
			printed, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
			assert.NoError(t, err, "%s", printed)
		})
	}
	processes.Wait()
	require.Len(t, mustRead(t, path).Contexts, 15)
	require.True(t, strings.HasPrefix(mustRead(t, path).CurrentContext, "cluster-"))
}

func TestTheFirstFileThatCanBeWrittenGetsTheContext(t *testing.T) {
	files := kubeconfigs(t, workKubeconfig, "", workKubeconfig)
	readOnly, usable := files[0], files[2]
	folder := filepath.Dir(readOnly)
	require.NoError(t, os.Chmod(readOnly, 0o400))
	files = Files{folder, os.DevNull, filepath.Join(readOnly, "below"), readOnly, files[1], usable}
	require.True(t, files.NeedsMerge("dev", testServer))
	require.NoError(t, files.Merge("dev", "", testEntries("dev"), nil, true))
	require.Contains(t, mustRead(t, usable).Contexts, "dev")
	require.False(t, files.NeedsMerge("dev", testServer))
	require.NoError(t, files.Remove("dev"))
	require.NotContains(t, mustRead(t, usable).Contexts, "dev")
}

func TestAReadOnlyFileIsLeftAsItIs(t *testing.T) {
	files := kubeconfigs(t, workKubeconfig)
	require.NoError(t, files.Merge("old", "", testEntries("old"), nil, true))
	require.NoError(t, os.Chmod(files[0], 0o400))
	before := mustRead(t, files[0])
	require.ErrorIs(t, files.Merge("dev", "", testEntries("dev"), nil, true), ErrReadOnly)
	require.False(t, files.NeedsMerge("dev", testServer), "no update could fix it")
	require.NoError(t, files.Remove("dev"))
	require.ErrorIs(t, files.Remove("old"), ErrReadOnly)
	require.Equal(t, before, mustRead(t, files[0]))
}
