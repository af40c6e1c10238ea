//go:build linux

package nodefiles

import (
	"bytes"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// node runs the real scripts on a folder, with programs that only record how they were called.
type node struct {
	t            *testing.T
	folder, root string
}

const dockerSettings = `{"exec-opts":["a"]}`

func newNode(t *testing.T) node {
	n := node{t: t, folder: t.TempDir()}
	n.root = n.folder + "/root"
	recordCall := "#!/bin/sh\necho \"$*\" >>" + n.folder + "/calls"
	files := map[string]string{
		"root/etc/ssl/certs/ca-certificates.crt": "public\n",
		"root/etc/motd":                          "original",
		"root/etc/docker/daemon.json":            dockerSettings,
		"bin/systemctl":                          recordCall,
		"bin/crictl":                             recordCall,
	}
	for name, content := range files {
		require.NoError(t, home.WriteFile(filepath.Join(n.folder, name), []byte(content), 0o755))
	}
	return n
}

func (n node) run(body string, input []byte, args ...string) (string, error) {
	script := strings.Replace(withPrelude(body), linked.NodeStore, n.folder+"/store", 1)
	command := exec.Command("bash", append([]string{"-c", script, "bash"}, args...)...)
	command.Env = []string{"root=" + n.root, "PATH=" + n.folder + "/bin:" + os.Getenv("PATH")}
	command.Stdin = bytes.NewReader(input)
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (n node) has(b *bundle) bool {
	verdict, err := n.run(verifyScript, nil, b.digest())
	require.NoError(n.t, err, verdict)
	return verdict == "whole"
}

// install installs a bundle, and returns the calls of systemctl and crictl.
func (n node) install(b *bundle) string {
	var archive bytes.Buffer
	require.NoError(n.t, b.writeArchive(&archive, []string{"/src"}))
	output, err := n.run(installScript, archive.Bytes())
	require.NoError(n.t, err, output)
	require.True(n.t, n.has(b))
	calls, _ := os.ReadFile(n.folder + "/calls")
	require.NoError(n.t, os.RemoveAll(n.folder+"/calls"))
	return string(calls)
}

func (n node) tree() map[string]string {
	tree := map[string]string{}
	require.NoError(n.t, filepath.WalkDir(n.root, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		tree[strings.TrimPrefix(path, n.root)] = string(content)
		return err
	}))
	return tree
}

// bundleOf returns the bundle for a node configuration with these files, given as a path, its content, and so on.
func bundleOf(t *testing.T, runtime string, nodeConfig home.NodeConfig, pathsAndContents ...string) *bundle {
	var files []any
	for i := 0; i < len(pathsAndContents); i += 2 {
		file := map[string]any{"path": pathsAndContents[i], "content": pathsAndContents[i+1], "mode": "0600"}
		files = append(files, file)
	}
	library := linked.Builtin()
	parsed := library.Parse(map[string]any{"files": files})
	require.Empty(t, parsed.Failures)
	nodeConfig.Files = parsed.Values["files"]

	p := &home.Profile{Config: &home.Config{}}
	p.KubernetesConfig.ContainerRuntime = runtime
	const flag = "apiserver.admission-control-config-file=/etc/admission/config"
	require.NoError(t, p.KubernetesConfig.ExtraOptions.Set(flag))
	return newBundle(p, &nodeConfig)
}

func TestFilesComeAndGoAndRestartOnlyTheirReaders(t *testing.T) {
	const awkward = "/opt/a b/$(reboot) *;'x"
	n := newNode(t)
	before := n.tree()
	with := func(webhook, motd string) *bundle {
		return bundleOf(t, "containerd", home.NodeConfig{},
			"/etc/admission/config", "see /etc/admission/webhook",
			"/etc/admission/webhook", webhook,
			"/etc/motd", motd,
			awkward, "\x00\r\n ",
			"/top", "",
		)
	}
	n.install(with("1", "first"))
	require.Subset(t, n.tree(), map[string]string{"/etc/motd": "first", awkward: "\x00\r\n ", "/top": ""})
	require.False(t, n.has(with("1", "second")))
	require.Empty(t, n.install(with("1", "second")))
	require.Equal(t, "--timeout 1m ps -aq --name ^kube-apiserver$\n", n.install(with("2", "second")))

	require.NoError(t, os.Chmod(n.root+"/etc/motd", 0o644))
	require.False(t, n.has(with("2", "second")))
	n.install(with("2", "second"))

	n.install(bundleOf(t, "containerd", home.NodeConfig{}, "/top/now-a-folder", "x"))
	n.install(bundleOf(t, "containerd", home.NodeConfig{}))
	require.Equal(t, before, n.tree())
}

func TestAFolderIsNeverOverwritten(t *testing.T) {
	var archive bytes.Buffer
	require.NoError(t, bundleOf(t, "containerd", home.NodeConfig{}, "/opt", "x").writeArchive(&archive, nil))
	n := newNode(t)
	require.NoError(t, os.Mkdir(n.root+"/opt", 0o755))
	output, err := n.run(installScript, archive.Bytes())
	require.Error(t, err)
	require.Contains(t, output, "/opt is a folder")
}

func TestTheHostsFilesAreNeitherRemovedNorOverwritten(t *testing.T) {
	n := newNode(t)
	ours := bundleOf(t, "containerd", home.NodeConfig{}, "/src/empty/a", "ours", "/src/b", "ours")
	var archive bytes.Buffer
	require.NoError(t, ours.writeArchive(&archive, nil))
	output, err := n.run(installScript, archive.Bytes())
	require.NoError(t, err, output)

	// From here on, /src is a folder of the host.
	require.NoError(t, os.Remove(n.root+"/src/empty/a"))
	require.NoError(t, os.WriteFile(n.root+"/src/b", []byte("the host's"), 0o600))
	require.NoError(t, os.Symlink("src", n.root+"/link"))
	before := n.tree()
	n.install(bundleOf(t, "containerd", home.NodeConfig{}))
	require.Equal(t, before, n.tree())

	archive.Reset()
	throughLink := bundleOf(t, "containerd", home.NodeConfig{}, "/link/b", "ours")
	require.NoError(t, throughLink.writeArchive(&archive, []string{"/src"}))
	output, err = n.run(installScript, archive.Bytes())
	require.Error(t, err)
	require.Contains(t, output, "/link/b lies in a folder of the host")
	require.Equal(t, before, n.tree())
}

func TestCACertificatesJoinTheTrustStoreAndLeaveIt(t *testing.T) {
	n := newNode(t)
	ours := bundleOf(t, "crio", home.NodeConfig{CACertificates: []string{"one\n", "two\n"}})
	require.Contains(t, n.install(ours), "restart crio")
	require.Regexp(t, "^public\n#.*\none\ntwo\n#.*\n$", n.tree()["/etc/ssl/certs/ca-certificates.crt"])
	require.Empty(t, n.install(ours))
	require.Contains(t, n.install(bundleOf(t, "crio", home.NodeConfig{})), "restart crio")
	require.Equal(t, "public\n", n.tree()["/etc/ssl/certs/ca-certificates.crt"])
}

var withRegistries = home.NodeConfig{Registries: []home.RegistryAccess{
	{Name: "own", HostPort: 5001, Address: netip.MustParseAddr("192.0.2.1")},
	{Name: "hub", HostPort: 5002, Address: netip.MustParseAddr("192.0.2.2"), Remote: options.DockerHub},
	{Name: "hub2", HostPort: 5003, Address: netip.MustParseAddr("192.0.2.3"), Remote: options.DockerHub},
	{Name: "not-joined-yet"},
}}

func TestEachRuntimeIsToldOfTheRegistries(t *testing.T) {
	settings := func(runtime, file string) map[string]any {
		var read map[string]any
		require.NoError(t, toml.Unmarshal(bundleOf(t, runtime, withRegistries).files[file].Content, &read))
		return read
	}
	hosts := func(registry string) map[string]any {
		return settings("containerd", "/etc/containerd/certs.d/"+registry+"/hosts.toml")
	}
	require.Equal(t, "http://192.0.2.1:5000", hosts("localhost:5001")["server"])
	require.Equal(t, "http://192.0.2.1:5000", hosts("own:5000")["server"])
	hub := hosts("docker.io")
	require.Equal(t, options.DockerHub, hub["server"])
	require.Len(t, hub["host"], 2)

	crio := settings("crio", "/etc/containers/registries.conf.d/pulumi-minikube.conf")["registry"].([]map[string]any)
	require.Len(t, crio, 13)
	first := map[string]any{"prefix": "localhost:5001", "location": "192.0.2.1:5000", "insecure": true}
	require.Equal(t, first, crio[0])
	require.Equal(t, "docker.io", crio[8]["location"])
	require.Len(t, crio[8]["mirror"], 2)

	n := newNode(t)
	before := n.tree()
	calls := n.install(bundleOf(t, "docker", withRegistries))
	require.Regexp(t, "(?s)restart pulumi-minikube-registry-5001.service.*reload docker", calls)
	const withMirrors = `{"exec-opts":["a"],"registry-mirrors":["http://localhost:5002","http://localhost:5003"]}`
	require.JSONEq(t, withMirrors, n.tree()["/etc/docker/daemon.json"])

	calls = n.install(bundleOf(t, "docker", home.NodeConfig{}))
	require.Contains(t, calls, "stop pulumi-minikube-registry-5001.service")
	require.Equal(t, before, n.tree())
}
