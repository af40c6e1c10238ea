package provider

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
)

func writeSnapshot(t *testing.T, path string, change func(*snapshot.Manifest)) snapshot.Written {
	m := snapshot.Manifest{
		Format:       1,
		Token:        "token",
		Architecture: runtime.GOARCH,
		Name:         "saved",
		Driver:       "docker",
		Settings: rules.Saved{Fixed: map[string]string{
			"apiserverPort":         "8443",
			"cni":                   "bridge",
			"containerRuntime":      "containerd",
			"disableOptimizations":  "false",
			"dnsDomain":             "saved.test",
			"kubernetesVersion":     "v1.33.4",
			"serviceClusterIpRange": "10.96.0.0/12",
		}},
	}
	if change != nil {
		change(&m)
	}
	written, err := snapshot.Write(snapshot.Ref{Path: path}, path+".partial", m, func(io.Writer) error { return nil })
	require.NoError(t, err)
	return written
}

func TestWhatARestoreRefusesAtPreview(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	for _, c := range []struct {
		given inputs
		saved func(*snapshot.Manifest)
		want  string
	}{
		{given: inputs{}},
		{given: inputs{
			"dnsDomain":         " Saved.Test ",
			"containerRuntime":  "Containerd",
			"kubernetesVersion": "1.34",
			"memory":            "8g",
			"subnet":            "192.168.60.0/24",
			"driver":            "podman",
		}},
		{given: inputs{"dnsDomain": unknown, "kubernetesVersion": unknown, "driver": unknown}},
		{given: inputs{"fromSnapshot": unknown, "nodes": 2}},
		{given: inputs{"fromSnapshot": path + ".missing"}, want: "^fromSnapshot: .*no such file"},
		{given: inputs{"fromSnapshot": path + ".missing", "fromSnapshotOptional": true, "dnsDomain": "other.test"}},
		{given: inputs{"fromSnapshotOptional": true, "dnsDomain": "other.test"}, want: "^dnsDomain: "},
		{given: inputs{"fromSnapshot": filepath.Dir(path)}, want: "^fromSnapshot: .*is a folder"},
		{
			given: inputs{"dnsDomain": "other.test", "containerRuntime": "docker"},
			want:  `^containerRuntime: is "docker".*\ndnsDomain: is "other.test"`,
		},
		{given: inputs{"cni": "calico"}, want: "^cni: "},
		{given: inputs{"serviceClusterIpRange": "10.0.0.0/16"}, want: "^serviceClusterIpRange: "},
		{given: inputs{"imageRepository": "mirror.test"}, want: "^imageRepository: "},
		{given: inputs{"kubernetesVersion": "1.32"}, want: "^kubernetesVersion: .*can't be lowered"},
		{given: inputs{"kubernetesVersion": "1.35"}, want: "^kubernetesVersion: .*skip a minor"},
		{
			given: inputs{"extraConfig": []any{"kubeadm.pod-network-cidr=10.10.0.0/16"}},
			want:  "^extraConfig: .*pod-network-cidr",
		},
		{given: inputs{"driver": "ssh"}, want: "^driver: "},
		{given: inputs{"nodes": 2}, want: "^nodes: "},
		{given: inputs{"ha": true}, want: "^ha: "},
		{given: inputs{"noKubernetes": true}, want: "^noKubernetes: "},
		{saved: func(m *snapshot.Manifest) { m.Format = snapshot.ClaimsFormat }, want: "holds only claims"},
		{saved: func(m *snapshot.Manifest) { m.Format = snapshot.ClaimsFormat + 1 }, want: "upgrade the provider"},
		{saved: func(m *snapshot.Manifest) { m.Architecture = "other" }, want: `saved on "other"`},
		{saved: func(m *snapshot.Manifest) { m.Settings.Encrypted = true }, want: "^extraConfig: .*encrypted"},
		{saved: func(m *snapshot.Manifest) { m.Settings.Fixed["cni"] = "a manifest" }, want: "^cni: must be the path"},
		{saved: func(m *snapshot.Manifest) { m.Settings.Fixed["cni"] = "/etc/passwd" }, want: "cni that is not valid"},
		{
			saved: func(m *snapshot.Manifest) { m.Settings.Fixed["dnsDomain"] = "a;b" },
			want:  "dnsDomain that is not valid",
		},
		{saved: func(m *snapshot.Manifest) { m.Driver = "none" }, want: "^driver: "},
		{saved: func(m *snapshot.Manifest) { m.Name = "../other" }, want: "name that is not valid"},
	} {
		writeSnapshot(t, path, c.saved)
		given := inputs{"clusterName": "dev", "fromSnapshot": path}
		maps.Copy(given, c.given)
		_, err := previewCreate(t, plugin, clusterToken, "dev", given)
		if c.want == "" {
			require.NoError(t, err, c.given)
		} else {
			require.Error(t, err, c.want)
			require.Regexp(t, c.want, err.Error())
		}
	}
}

func TestWhatASnapshotRefusesAtPreview(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "notes")
	require.NoError(t, os.WriteFile(notes, []byte("a user's"), 0o600))
	for _, c := range []struct {
		cluster    inputs
		pool       bool
		path, want string
	}{
		{cluster: inputs{"driver": "docker"}},
		{cluster: inputs{"driver": "ssh"}, want: "needs the docker or podman driver"},
		{cluster: inputs{"nodes": 2}, want: "one node"},
		{cluster: inputs{"cni": "kindnet"}, pool: true, want: "one node"},
		{cluster: inputs{"noKubernetes": true}, want: "needs Kubernetes"},
		{cluster: inputs{}, path: notes, want: "is not overwritten"},
		{
			cluster: inputs{},
			path:    filepath.Join(filepath.Dir(notes), strings.Repeat("n", 240)),
			want:    "can't be written",
		},
	} {
		plugin, _ := newPlugin(t, "")
		require.NoError(t, previewOnDev(t, plugin, clusterToken, c.cluster))
		if c.pool {
			require.NoError(t, previewOnDev(t, plugin, nodePoolToken, inputs{"name": "pool", "nodeCount": 1}))
		}
		err := previewOnDev(t, plugin, snapshotToken, inputs{"path": cmp.Or(c.path, notes+".new")})
		if c.want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, c.want)
		}
	}
}

func snapshotState(home, path string, written snapshot.Written) property.Map {
	return properties(inputs{
		"clusterName": "dev", "clusterId": "id", "minikubeHome": home,
		"path": path, "digest": written.Digest, "sizeBytes": float64(written.Size),
	})
}

func TestASnapshotFollowsItsFile(t *testing.T) {
	plugin, home := newPlugin(t, "")
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	resource := urn("dev", snapshotToken, "dev")
	written := writeSnapshot(t, path, nil)
	old := properties(inputs{"clusterName": "dev", "path": path})
	saved := stored{urn: resource, id: "token", inputs: old, outputs: snapshotState(home, path, written)}
	diff := func(name string, value any) map[string]p.PropertyDiff {
		resp, err := plugin.Diff(t.Context(), saved.diff(old.Set(name, propertyOf(value))))
		require.NoError(t, err)
		return resp.DetailedDiff
	}
	require.Empty(t, diff("triggers", []any{}))
	require.Empty(t, diff("path", " "+filepath.Dir(path)+"/./dev.snapshot "))
	require.Equal(t, p.Add, diff("triggers", []any{1})["triggers"].Kind)
	require.Empty(t, diff("clusterId", "another"), "a new cluster is no reason to save")
	require.Empty(t, diff("clusterId", unknown))
	require.Equal(t, p.UpdateReplace, diff("path", path+"2")["path"].Kind)
	require.Equal(t, p.Update, diff("path", unknown)["path"].Kind)

	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	whole[len(whole)-1]++
	require.NoError(t, os.WriteFile(path, whole, 0o600))
	refreshed, err := plugin.Read(t.Context(), saved.refresh())
	require.NoError(t, err)
	saved.outputs = refreshed.Properties
	require.Contains(t, diff("path", path), "digest")
	_, err = plugin.Update(t.Context(), saved.update(old))
	require.ErrorContains(t, err, "is cut or altered, and is not overwritten")

	theirs := writeSnapshot(t, path, func(m *snapshot.Manifest) { m.Token = "a teammate's" })
	taken, err := plugin.Update(t.Context(), saved.update(old))
	require.NoError(t, err)
	require.Equal(t, theirs.Digest, taken.Properties.Get("digest").AsString())

	remove := func(id string, outputs property.Map) {
		require.NoError(t, plugin.Delete(t.Context(), p.DeleteRequest{Urn: resource, ID: id, Properties: outputs}))
	}
	remove("token", taken.Properties)
	require.FileExists(t, path)

	writeSnapshot(t, path, nil)
	remove("another resource's", saved.outputs)
	require.FileExists(t, path)
	for range 2 {
		remove("token", saved.outputs)
		require.NoFileExists(t, path)
	}
}

func TestOnePathHasOneSnapshot(t *testing.T) {
	plugin, home := newPlugin(t, "")
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	check := func(name, path string) []p.CheckFailure {
		given := properties(inputs{"clusterName": "dev", "path": path})
		resp, err := plugin.Check(t.Context(), p.CheckRequest{Urn: urn("dev", snapshotToken, name), Inputs: given})
		require.NoError(t, err)
		return resp.Failures
	}
	require.Empty(t, check("renamed", path))
	require.Empty(t, check("renamed", path))
	require.Contains(t, check("second", filepath.Dir(path)+"/./dev.snapshot")[0].Reason, `the Snapshot "renamed"`)

	written := writeSnapshot(t, path, nil)
	state := snapshotState(home, path, written)
	request := p.DeleteRequest{Urn: urn("dev", snapshotToken, "former"), ID: "token", Properties: state}
	require.NoError(t, plugin.Delete(t.Context(), request))
	require.FileExists(t, path, "the resource that has taken it over")
}
