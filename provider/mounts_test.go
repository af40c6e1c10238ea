package provider

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mitchellh/go-homedir"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

func mount(hostPath, nodePath string) inputs {
	return inputs{"hostPath": hostPath, "nodePath": nodePath}
}

func TestEverySpellingOfMountsMeansTheSame(t *testing.T) {
	const odd = "a b,c:d"
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	source := filepath.Join(folder, odd)
	require.NoError(t, os.Mkdir(source, 0o700))
	require.NoError(t, os.Symlink(source, filepath.Join(folder, "link")))
	t.Chdir(folder)
	t.Setenv("HOME", folder)
	homedir.Reset()
	t.Cleanup(homedir.Reset)
	library := linked.Builtin()
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(choices ...any) any { return choices[random.IntN(len(choices))] }
	for range 200 {
		entries := []any{
			inputs{
				"hostPath": pick(odd, "./"+odd+"/", " ~/"+odd, source, "link", "x/../link/"),
				"nodePath": pick("/src/a", "/src//a/", " /src/./a\n"),
				"readOnly": pick(true, "True"),
			},
			inputs{
				"hostPath": pick(".", "~", folder+"/"),
				"nodePath": "/src/" + odd,
				"readOnly": pick(false, nil, "false"),
			},
		}
		if random.IntN(2) == 0 {
			slices.Reverse(entries)
		}
		parsed := library.Parse(inputs{"mounts": entries})
		require.Empty(t, parsed.Failures)
		want := []options.HostMount{
			{HostPath: source, NodePath: "/src/a", ReadOnly: true},
			{HostPath: folder, NodePath: "/src/" + odd},
		}
		require.Equal(t, want, parsed.Values[options.Mounts].Mounts())

		imported := options.Named(options.Mounts).Input(parsed.Values[options.Mounts])
		require.Equal(t, parsed.Values, library.Parse(inputs{"mounts": imported}).Values, "as an import prints them")
	}
}

func TestMountsThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	check := func(more inputs, entries ...any) string {
		more["mounts"] = entries
		return failures(t, plugin, clusterToken, more)
	}
	for _, target := range []string{
		"/", "/etc", "/tmp", "/var", "/usr/bin/ctr", "/data/app", "/var/lib/kubelet/x",
		"/etc/kubernetes/manifests", "/proc/x", "/tmp/hostpath-provisioner",
	} {
		refusal := check(inputs{}, mount(".", target))
		require.Contains(t, refusal, "entry 0 has the nodePath "+target+", but the node needs its own")
	}
	for _, target := range []string{
		"/src", "/tmp/app", "/usr/src/app", "/var/www", "/etc/app.conf", "/home/docker/app",
	} {
		require.Empty(t, check(inputs{}, mount(".", target)))
	}

	withFile := inputs{"files": list(inputs{"path": "/src/a", "content": ""})}
	for want, got := range map[string]string{
		"missing, for /src, can't be found": check(inputs{}, mount("missing", "/src")),
		"entry 1 has the nodePath /src/a":   check(inputs{}, mount(".", "/src"), mount("..", "/src/a")),
		"must be an absolute path":          check(inputs{}, mount(".", "src")),
		"needs a hostPath":                  check(inputs{}, inputs{"nodePath": "/src"}),
		`"readOnly"`:                        check(inputs{}, inputs{"readonly": true}),
		"the limit is 100":                  check(inputs{}, slices.Repeat(list(inputs{}), 101)...),
		"the folder of mountString":         check(inputs{"mountString": "/srv:/src"}, mount(".", "/src/a")),
		"would be written into the host's":  check(withFile, mount(".", "/src")),
	} {
		require.Contains(t, got, want)
	}
}
