package provider

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	wire "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/instance"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func secretOf(value any) property.Value { return propertyOf(value).WithSecret(true) }

func secretNames(outputs property.Map) []string {
	var names []string
	for name, value := range outputs.AllStable {
		if value.Secret() {
			names = append(names, name)
		}
	}
	return names
}

// listen collects the provider's messages, which go to slog where there is no engine.
func listen(t *testing.T) *strings.Builder {
	said := &strings.Builder{}
	before := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(said, nil)))
	t.Cleanup(func() { slog.SetDefault(before) })
	return said
}

func TestEveryOutputSaysWhichInputsItIsDerivedFrom(t *testing.T) {
	require.Len(t, allResources(nil), len(publishedSchema(t).Resources))
	for _, r := range allResources(nil) {
		require.Empty(t, protocol.TagMistakes[instance.Config](r.Shape), r.Token)
	}

	type args struct {
		Name string `pulumi:"name"`
	}
	type state struct {
		Forgotten string `pulumi:"forgotten"`
		Misspelt  string `pulumi:"misspelt" from:"nmae,provider.minikubeHome"`
		Name      string `pulumi:"name" from:"-"`
	}
	mistakes := protocol.TagMistakes[instance.Config](protocol.ShapeOf[args, state]())
	const want = "^forgotten needs a tag.*\nmisspelt names nmae.*\nname does not name.*$"
	require.Regexp(t, want, strings.Join(mistakes, "\n"))
}

func TestOnlyProtocolUsesPulumisLogger(t *testing.T) {
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isExempt := filepath.Base(filepath.Dir(path)) == "protocol" || path == "secrets_test.go"
		if filepath.Ext(path) != ".go" || isExempt {
			return nil
		}

		source, err := os.ReadFile(path)
		usesLogger := strings.Contains(string(source), ".GetLogger(")
		require.False(t, usesLogger, "%s must use protocol.Log, which hides secrets", path)
		return err
	}))
}

func TestASecretDomainIsSecretInEveryOutputThatHoldsIt(t *testing.T) {
	plugin, home := newPlugin(t, "")
	want := []string{"caCertificate", "caKey", "domain", "gatewayName", "url"}
	resource := urn("dev", ingressToken, "edge")
	given := properties(inputs{
		"clusterId": unknown, "domain": secretOf("hidden.localhost"), "httpPort": 23456, "httpsPort": 23457,
	})
	created, err := plugin.Create(t.Context(), p.CreateRequest{Urn: resource, Properties: given, DryRun: true})
	require.NoError(t, err)
	require.Equal(t, want, secretNames(created.Properties))

	ca, err := ingress.NewCA("hidden.localhost", time.Now())
	require.NoError(t, err)
	state := properties(inputs{
		"clusterName": "dev", "clusterId": "old", "minikubeHome": home, "driverInUse": "docker",
		"url": "https://hidden.localhost:23457", "domain": "hidden.localhost", "httpPort": 23456, "httpsPort": 23457,
		"caCertificate": ca.Certificate, "caKey": ca.Key,
		"ingressClassName": "", "gatewayName": "ingress-hidden-localhost", "gatewayNamespace": "",
	})
	edge := stored{urn: resource, id: "token", inputs: given.Set("clusterId", property.New("old")), outputs: state}
	updated, err := plugin.Update(t.Context(), edge.previewUpdate(given))
	require.NoError(t, err)
	require.Equal(t, want, secretNames(updated.Properties))
	refreshed, err := plugin.Read(t.Context(), edge.refresh())
	require.NoError(t, err)
	require.Equal(t, want, secretNames(refreshed.Properties))
}

func TestASecretSettingOfTheProviderIsSecretInOutputs(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	config := properties(inputs{"minikubeHome": secretOf(t.TempDir())})
	require.NoError(t, plugin.Configure(t.Context(), p.ConfigureRequest{Args: config}))

	outputs, err := previewCreate(t, plugin, clusterToken, "dev", inputs{"clusterName": "dev"})
	require.NoError(t, err)
	require.True(t, outputs.Get("minikubeHome").Secret())
	require.False(t, outputs.Get("clusterName").Secret())
}

func TestAnEntryThatBecomesSecretBesideAnotherIsMarked(t *testing.T) {
	plugin, home := newPlugin(t, "")
	old := properties(inputs{
		"clusterName": "dev", "path": "dev.snapshot", "triggers": list(secretOf("first"), "second"),
	})
	state := properties(inputs{"clusterId": "id", "minikubeHome": home, "claims": list("a/b"), "digest": ""})
	for name, value := range old.All {
		state = state.Set(name, value)
	}
	reset := stored{urn: urn("dev", restoreToken, "reset"), id: "id", inputs: old, outputs: state}
	changes := func(next property.Map) bool {
		diff, err := plugin.Diff(t.Context(), reset.diff(next))
		require.NoError(t, err)
		return diff.HasChanges
	}
	require.False(t, changes(old))

	next := old.Set("triggers", propertyOf(list(secretOf("first"), secretOf("second"))))
	require.True(t, changes(next))
	updated, err := plugin.Update(t.Context(), reset.update(next))
	require.NoError(t, err, "a restore would fail on the missing file")
	require.Equal(t, []string{"triggers"}, secretNames(updated.Properties))
	reset.outputs = updated.Properties
	require.False(t, changes(next))
}

func TestNoMessageHasASpellingOfAnyResourcesSecret(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	said := listen(t)
	preview := func(token string, given inputs) {
		given["clusterName"] = "dev"
		resource := urn("dev", token, "it")
		checked, err := plugin.Check(t.Context(), p.CheckRequest{Urn: resource, Inputs: properties(given)})
		require.NoError(t, err)
		require.Empty(t, checked.Failures)
		_, err = plugin.Create(t.Context(), p.CreateRequest{Urn: resource, Properties: checked.Inputs, DryRun: true})
		require.NoError(t, err)
	}
	path := filepath.Join(t.TempDir(), "dev.snapshot")
	preview(snapshotToken, inputs{"path": path, "claims": list(secretOf(" Hidden-Space / Hidden-Claim "))})
	preview(restoreToken, inputs{"path": path})
	require.Contains(t, said.String(), "overwrites the data of the claims [secret]")

	// An engine's error may quote any of these.
	preview(ingressToken, inputs{"domain": secretOf("*.Hidden.Example.Test.")})
	preview(forwardToken, inputs{"service": secretOf("hidden-team/hidden-web"), "port": secretOf(18080)})
	preview(snapshotToken, inputs{"path": secretOf(filepath.Join(t.TempDir(), "hidden.snapshot"))})
	for _, spelling := range []string{
		"hidden.example.test", "ingress-hidden-example-test", `hidden\.example\.test`,
		"hidden-team", "hidden-web", "18080", ".hidden.snapshot.1.partial",
	} {
		refusal := failures(t, plugin, clusterToken, inputs{"nodes": 1, "driver": "x " + spelling})
		require.Contains(t, refusal, "[secret]", spelling)
		require.NotContains(t, refusal, "hidden", spelling)
	}
	require.NotContains(t, strings.ToLower(said.String()), "hidden")
}

func TestACredentialThatIsGivenToTheWrongResourceIsNotPrinted(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for token, misplaced := range map[string]string{clusterToken: "proxy", registryToken: "addonSettings"} {
		refusal := failures(t, plugin, token, inputs{misplaced: "hunter22"})
		require.Regexp(t, "^: "+misplaced+": ", refusal, "Pulumi would print a named property's value")
	}
}

func TestNoFailureHasPulumiPrintASecret(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	given := properties(inputs{
		"clusterName": "dev", "path": "a", "claims": secretOf("no list"), "typo": secretOf("text"),
	})
	resp, err := plugin.Check(t.Context(), p.CheckRequest{Urn: urn("dev", restoreToken, "it"), Inputs: given})
	require.NoError(t, err)
	require.Len(t, resp.Failures, 2)
	for _, failure := range resp.Failures {
		require.Empty(t, failure.Property)
	}

	config := resource.ToResourcePropertyMap(properties(inputs{"kubernetesVersion": secretOf("hidden")}))
	news, err := wire.MarshalProperties(config, wire.MarshalOptions{KeepSecrets: true})
	require.NoError(t, err)
	server, err := p.RawServer(Name, Version, plugin)(nil)
	require.NoError(t, err)
	request := &rpc.CheckRequest{Urn: string(urn("dev", "pulumi:providers:minikube", "it")), News: news}
	checked, err := server.CheckConfig(t.Context(), request)
	require.NoError(t, err)
	require.Len(t, checked.Failures, 1)
	require.Empty(t, checked.Failures[0].Property)
	require.NotContains(t, checked.Failures[0].Reason, "hidden")
}
