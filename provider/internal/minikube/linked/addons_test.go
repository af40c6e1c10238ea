package linked

import (
	"go/ast"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/assets"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

func TestEachAddonThatMinikubeConfiguresHasSettings(t *testing.T) {
	var prompted []string
	for _, clause := range all[*ast.CaseClause](parse(t, inModule(t, "cmd/minikube/cmd/config/configure.go"))) {
		for _, addon := range clause.List {
			prompted = append(prompted, stringOf(addon))
		}
	}
	declared := map[string]bool{}
	for _, setting := range options.Settings {
		declared[setting.Addon] = true
	}
	require.ElementsMatch(t, prompted, slices.Collect(maps.Keys(declared)))
}

func TestTheCredentialSecretsHoldEachSettingWhereTheAddonReads(t *testing.T) {
	settings := map[string]string{}
	for _, setting := range options.Settings {
		if setting.Addon == options.CredentialsAddon {
			settings[setting.Key()] = setting.Name
		}
	}
	secrets := CredentialSecrets(settings)
	manifest := use{file: "../deploy/addons/registry-creds/registry-creds-rc.yaml.tmpl"}.source(t)
	read := map[string]bool{}
	secretAndKey := regexp.MustCompile(`ame: (registry-creds-\w+)\s+(?:items:\s+- )?key: "?([\w.-]+)`)
	for _, found := range secretAndKey.FindAllStringSubmatch(manifest, -1) {
		read[secrets[found[1]][found[2]]] = true
	}
	require.ElementsMatch(t, slices.Collect(maps.Values(settings)), slices.Collect(maps.Keys(read)))
}

// With no flag that names another address, the controller gives each Ingress that of its node.
func TestAnIngressIsServedAtItsNodesAddress(t *testing.T) {
	manifest := use{file: "../deploy/addons/ingress/ingress-deploy.yaml.tmpl"}.source(t)
	require.NotRegexp(t, `--publish-|--update-status`, manifest)
	require.Regexp(t, `(?s)hostPort: 80\n.*hostPort: 443\n`, manifest)
}

func TestFixedImagesAreThoseWhoseManifestsIgnoreARegistry(t *testing.T) {
	var ignoring []string
	for addon, images := range Builtin().AddonImages {
		var manifests string
		for _, file := range assets.Addons[addon].Assets {
			manifests += use{file: "../deploy/addons/" + file.GetSourcePath()}.source(t)
		}
		for _, image := range images {
			if !regexp.MustCompile(`\.CustomRegistries\.` + image + `\b`).MatchString(manifests) {
				ignoring = append(ignoring, addon+"."+image)
			}
		}
	}
	require.ElementsMatch(t, fixedImages, ignoring)
}
