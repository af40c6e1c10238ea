package provider

import (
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

// copyFixture copies a fixture into the folder that has the minikube home, as if its release had run there.
func copyFixture(t *testing.T, fixture, folder string) {
	placeholders := strings.NewReplacer("{{FOLDER}}", folder, "{{LOCATION}}", cluster.Here())
	copyEntry := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(folder, path)
		if entry.IsDir() {
			return os.MkdirAll(target, 0o700)
		}

		content, err := os.ReadFile(filepath.Join(fixture, path))
		if err != nil {
			return err
		}
		return os.WriteFile(target, []byte(placeholders.Replace(string(content))), 0o600)
	}
	require.NoError(t, fs.WalkDir(os.DirFS(fixture), ".", copyEntry))
}

// exported reads properties as `pulumi stack export --show-secrets` writes them.
func exported(t *testing.T, fields inputs) property.Map {
	var all property.Map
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

func namesUnder(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	var names []string
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

// fixtureDocker is a script that answers in Docker's place, from the files of a fixture.
const fixtureDocker = `cd "$(dirname "$0")"; case $1 in
  ps) echo any ;;
  container) cat containers.json 2>/dev/null || echo "[{\"Id\": \"$(cat container-id)\", \"Name\": \"/stored\"}]" ;;
  image) sed -n 's/.*"imageId": "\(.*\)".*/[{"Id": "\1"}]/p' stack.json ;;
  info) sed -n 's/.*"daemon": "\(.*\)".*/\1/p' .minikube/profiles/stored/pulumi.json ;;
esac`

// Each folder of testdata/stored is what one release left on a real machine; `make fixture` adds one.
func TestWhatEarlierReleasesStoredOpensUnchanged(t *testing.T) {
	fixtures, err := filepath.Glob("testdata/stored/*")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)

	for _, fixture := range fixtures {
		plugin, home := newPlugin(t, fixtureDocker)
		folder := filepath.Dir(home)
		copyFixture(t, fixture, folder)
		require.NoError(t, os.WriteFile(filepath.Join(folder, "cni.yaml"), nil, 0o600))

		resources := storedResources(t, filepath.Join(folder, "stack.json"))
		require.GreaterOrEqual(t, len(resources), 4, fixture)
		for _, r := range resources {
			requireNoChange(t, plugin, withNewImageOutputs(t, plugin, r))
		}
		for _, name := range namesUnder(t, filepath.Join(home, "set-aside")) {
			requireImportable(t, plugin, name)
		}
		for _, name := range namesUnder(t, folder) {
			switch filepath.Ext(name) {
			case ".snapshot":
				_, err := previewCreate(t, plugin, clusterToken, "restored", inputs{
					"clusterName":  "again",
					"fromSnapshot": filepath.Join(folder, name),
					"cni":          filepath.Join(folder, "cni.yaml"),
				})
				require.NoError(t, err, name)
			case ".claims":
				requireRestorable(t, filepath.Join(folder, name))
			}
		}
	}
}

// storedResources returns this provider's resources in an exported stack.
func storedResources(t *testing.T, path string) []stored {
	var stack struct {
		Deployment struct {
			Resources []struct {
				URN             resource.URN
				ID              string
				Inputs, Outputs inputs
			}
		}
	}
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, &stack))

	var ours []stored
	for _, r := range stack.Deployment.Resources {
		if strings.HasPrefix(string(r.URN.Type()), Name+":") {
			ours = append(ours, stored{
				urn:     r.URN,
				id:      r.ID,
				inputs:  exported(t, r.Inputs),
				outputs: exported(t, r.Outputs),
			})
		}
	}
	return ours
}

// requireNoChange requires that a resource's inputs still pass, and that neither a preview nor a refresh changes it.
func requireNoChange(t *testing.T, plugin p.Provider, r stored) {
	checked, err := plugin.Check(t.Context(), p.CheckRequest{Urn: r.urn, State: r.inputs, Inputs: r.inputs})
	require.NoError(t, err, r.urn)
	require.Empty(t, checked.Failures, r.urn)

	diff, err := plugin.Diff(t.Context(), r.diff(checked.Inputs))
	require.NoError(t, err, r.urn)
	require.Empty(t, diff.DetailedDiff, r.urn)

	read, err := plugin.Read(t.Context(), r.refresh())
	require.NoError(t, err, r.urn)
	require.Equal(t, r.id, read.ID)
	require.Subset(t, protocol.PlainMap(read.Properties), protocol.PlainMap(r.outputs), r.urn)
}

// requireImportable imports the cluster that is set aside in the folder NAME-TAG.
func requireImportable(t *testing.T, plugin p.Provider, folderName string) {
	id := strings.Replace(folderName, "-", "@", 1)
	read, err := plugin.Read(t.Context(), p.ReadRequest{Urn: urn("again", clusterToken, "kept"), ID: id})
	require.NoError(t, err, folderName)
	require.Contains(t, folderName, read.Properties.Get("clusterId").AsString()[:12])
	require.Equal(t, property.New([]property.Value{property.New("metrics-server")}), read.Inputs.Get("addons"))
}

// requireRestorable does all that a Restore does with a file of claims before it reaches a cluster.
func requireRestorable(t *testing.T, path string) {
	file, err := snapshot.Open(snapshot.Ref{Path: path})
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Verify(t.Context())
	require.NoError(t, err)
	members, err := file.Members(nil)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"default/data-db-0": "default/data-db-0"}, members)
}
