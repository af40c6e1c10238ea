package provider

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/cluster"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// restore copies a fixture beside the home, as if that release had run there.
func restore(t *testing.T, fixture, folder string) {
	require.NoError(t, fs.WalkDir(os.DirFS(fixture), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return cmp.Or(err, os.MkdirAll(filepath.Join(folder, path), 0o700))
		}
		content, err := os.ReadFile(filepath.Join(fixture, path))
		return cmp.Or(err, os.WriteFile(filepath.Join(folder, path), []byte(strings.NewReplacer("{{FOLDER}}", folder, "{{LOCATION}}", cluster.Here()).Replace(string(content))), 0o600))
	}))
}

// exported reads properties as `pulumi stack export --show-secrets` writes them.
func exported(t *testing.T, fields inputs) (all property.Map) {
	for name, value := range fields {
		secret, _ := value.(inputs)
		plaintext, isSecret := secret["plaintext"].(string)
		if isSecret {
			value = nil
			require.NoError(t, json.Unmarshal([]byte(plaintext), &value))
		}
		all = all.Set(name, protocol.FromPlain(value).WithSecret(isSecret))
	}
	return all
}

func namesUnder(t *testing.T, folder string) (names []string) {
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

// Each folder of testdata/stored is what one release left on a real machine; `make fixture` adds one.
func TestWhatEarlierReleasesStoredOpensUnchanged(t *testing.T) {
	fixtures, err := filepath.Glob("testdata/stored/*")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		plugin, home := newPlugin(t, `cd "$(dirname "$0")"; case $1 in
  ps) echo any ;;
  container) cat containers.json 2>/dev/null || echo "[{\"Id\": \"$(cat container-id)\", \"Name\": \"/stored\"}]" ;;
  image) sed -n 's/.*"imageId": "\(.*\)".*/[{"Id": "\1"}]/p' stack.json ;;
  info) sed -n 's/.*"daemon": "\(.*\)".*/\1/p' .minikube/profiles/stored/pulumi.json ;;
esac`)
		folder := filepath.Dir(home)
		restore(t, fixture, folder)
		require.NoError(t, os.WriteFile(filepath.Join(folder, "cni.yaml"), nil, 0o600))
		var stack struct {
			Deployment struct {
				Resources []struct {
					URN             resource.URN
					ID              string
					Inputs, Outputs inputs
				}
			}
		}
		content, err := os.ReadFile(filepath.Join(folder, "stack.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(content, &stack))

		opened := 0
		for _, r := range stack.Deployment.Resources {
			if !strings.HasPrefix(string(r.URN.Type()), Name+":") {
				continue
			}
			opened++
			old, state := exported(t, r.Inputs), exported(t, r.Outputs)
			checked, err := plugin.Check(t.Context(), p.CheckRequest{Urn: r.URN, State: old, Inputs: old})
			require.NoError(t, err, r.URN)
			require.Empty(t, checked.Failures, r.URN)
			diff, err := plugin.Diff(t.Context(), p.DiffRequest{Urn: r.URN, ID: r.ID, State: state, OldInputs: old, Inputs: checked.Inputs})
			require.NoError(t, err, r.URN)
			require.Empty(t, diff.DetailedDiff, r.URN)
			read, err := plugin.Read(t.Context(), p.ReadRequest{Urn: r.URN, ID: r.ID, Properties: state, Inputs: old})
			require.NoError(t, err, r.URN)
			require.Equal(t, r.ID, read.ID)
			require.Subset(t, protocol.PlainMap(read.Properties), protocol.PlainMap(state), r.URN)
		}
		require.GreaterOrEqual(t, opened, 4, fixture)

		for _, kept := range namesUnder(t, filepath.Join(home, "set-aside")) {
			read, err := plugin.Read(t.Context(), p.ReadRequest{Urn: urn("again", clusterToken, "kept"), ID: strings.Replace(kept, "-", "@", 1)})
			require.NoError(t, err, kept)
			require.Contains(t, kept, read.Properties.Get("clusterId").AsString()[:12])
			require.Equal(t, property.New([]property.Value{property.New("metrics-server")}), read.Inputs.Get("addons"))
		}
		for _, name := range namesUnder(t, folder) {
			if filepath.Ext(name) == ".snapshot" {
				restoring := properties(inputs{"clusterName": "again", "fromSnapshot": filepath.Join(folder, name), "cni": filepath.Join(folder, "cni.yaml")})
				_, err := plugin.Create(t.Context(), p.CreateRequest{Urn: urn("again", clusterToken, "restored"), Properties: restoring, DryRun: true})
				require.NoError(t, err, name)
			}
			if filepath.Ext(name) == ".claims" {
				requireRestorable(t, filepath.Join(folder, name))
			}
		}
	}
}

// requireRestorable does all that a Restore does with a file of claims before it reaches a cluster.
func requireRestorable(t *testing.T, path string) {
	file, err := snapshot.Open(path)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Verify(t.Context())
	require.NoError(t, err)
	members, err := file.Members(nil)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"default/data-db-0": "default/data-db-0"}, members)
}
