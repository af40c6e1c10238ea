package kubeconfig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

const testServer = "https://192.0.2.1:8443"

func testEntries(name string) contextEntries {
	mark := &runtime.Unknown{Raw: []byte(`{"provider":"` + minikubeMark + `"}`)}
	return contextEntries{
		&api.Cluster{Server: testServer, Extensions: map[string]runtime.Object{"cluster_info": mark}},
		&api.AuthInfo{}, &api.Context{Cluster: name, AuthInfo: name},
	}
}

const workKubeconfig = `{apiVersion: v1, kind: Config, current-context: work,
 clusters: [{name: work, cluster: {server: "https://work.example.test"}}], contexts: [{name: work, context: {cluster: work}}]}`

func kubeconfigs(t *testing.T, contents ...string) userKubeconfig {
	var files userKubeconfig
	folder := filepath.Dir(newEngine(t).Home)
	for i, content := range contents {
		files = append(files, filepath.Join(folder, "kube", string(rune('a'+i))))
		if content != "" {
			require.NoError(t, writeFile(files[i], []byte(content), 0o640))
		}
	}
	return files
}

func mustRead(t *testing.T, path string) *api.Config {
	file, err := readKubeconfig(path)
	require.NoError(t, err)
	return file
}

func TestTheCurrentContextFollowsKeepContext(t *testing.T) {
	for _, c := range []struct {
		content     string
		keepContext options.Value
		want        string
	}{
		{"", nil, "dev"}, {"", options.Value{"true"}, ""},
		{workKubeconfig, nil, "work"}, {workKubeconfig, options.Value{"true"}, "work"}, {workKubeconfig, options.Value{"false"}, "dev"},
	} {
		files := kubeconfigs(t, c.content)
		require.NoError(t, files.merge("dev", "", testEntries("dev"), c.keepContext, false))
		require.Equal(t, c.want, mustRead(t, files[0]).CurrentContext)
		require.True(t, files.has("dev", testServer))

		require.NoError(t, files.remove("dev"))
		content, err := os.ReadFile(files[0])
		require.NoError(t, err)
		require.NotContains(t, string(content), "dev")
	}
}

func TestAListOfKubeconfigsIsHonoured(t *testing.T) {
	files := kubeconfigs(t, "", "{apiVersion: v1, kind: Config}", workKubeconfig)
	require.NoError(t, files.merge("dev", "", testEntries("dev"), nil, false))
	require.NoFileExists(t, files[0])
	require.Contains(t, mustRead(t, files[1]).Contexts, "dev", "the first file that exists")
	require.Empty(t, mustRead(t, files[1]).CurrentContext, "it would hide the later file's selection")

	require.NoError(t, userKubeconfig{files[2], files[1]}.merge("dev", "", testEntries("dev"), nil, false))
	untouched, err := os.ReadFile(files[2])
	require.NoError(t, err)
	require.Equal(t, workKubeconfig, string(untouched), "the entries stay in the file that has them")
}

func TestSomeoneElsesContextIsNeverTouched(t *testing.T) {
	files := kubeconfigs(t, workKubeconfig)
	require.ErrorContains(t, files.merge("work", "", testEntries("work"), nil, false), "is not minikube's")
	require.NoError(t, files.remove("work", testServer))
	content, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.Equal(t, workKubeconfig, string(content))

	require.NoError(t, files.remove("work", "https://work.example.test"), "our own server, though a tool dropped the mark")
	require.Empty(t, mustRead(t, files[0]).Contexts)
}

func TestALinkedKubeconfigKeepsItsLinkAndMode(t *testing.T) {
	files := kubeconfigs(t, workKubeconfig, "")
	require.NoError(t, os.Symlink(files[0], files[1]))
	require.NoError(t, files[1:].merge("dev", "", testEntries("dev"), nil, false))
	require.Contains(t, mustRead(t, files[0]).Contexts, "dev")
	info, err := os.Stat(files[0])
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o640), info.Mode())
}
