//go:build unix

package provider

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

func previewCreate(t *testing.T, plugin p.Provider, token string, given inputs) error {
	given["clusterName"] = "dev"
	_, err := plugin.Create(t.Context(), p.CreateRequest{Urn: urn("dev", token, "it"), Properties: properties(given), DryRun: true})
	return err
}

func TestNoPathInputTakesAPipe(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	for name, value := range (inputs{"cni": pipe, "sshKey": pipe, "qemuFirmwarePath": pipe, "files": list(inputs{"path": "/etc/a", "source": pipe})}) {
		require.Regexp(t, name+": .*no (regular|plain) file", failures(t, plugin, clusterToken, inputs{name: value}))
	}
	require.ErrorContains(t, previewCreate(t, plugin, imageToken, inputs{"archive": pipe}), "no regular file")
	require.ErrorContains(t, previewCreate(t, plugin, snapshotToken, inputs{"path": pipe}), "is not a snapshot")
	require.ErrorContains(t, previewCreate(t, plugin, clusterToken, inputs{"fromSnapshot": pipe}), "is not a snapshot")
}

func TestARefusalIsShort(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	resp, err := plugin.Check(t.Context(), p.CheckRequest{
		Urn: urn("dev", clusterToken, "dev"), Inputs: properties(inputs{"addons": slices.Repeat(list(strings.Repeat("x", 4000)), 1000)}),
	})
	require.NoError(t, err)
	require.Less(t, len(fmt.Sprint(resp.Failures)), 25_000)
	for _, failure := range resp.Failures {
		require.Empty(t, failure.Property, "Pulumi would print the value")
	}
}

func TestNoPieceOfASecretShows(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	secret := func(text string) property.Value { return property.New(text).WithSecret(true) }
	for _, given := range []inputs{
		{"addons": list(secret("ingress, Hidden-One,hidden-two"))},
		{"files": list(inputs{"path": secret("/var/lib/minikube//./hidden/../hidden-file"), "content": ""})},
		{"files": list(inputs{"path": "/etc/a", "source": secret("~/./hidden-source")})},
		{"mountString": secret("/srv/app:/data/hidden-folder/")},
	} {
		refusal := failures(t, plugin, clusterToken, given)
		require.NotEmpty(t, refusal)
		require.NotContains(t, strings.ToLower(refusal), "hidden")
	}
	for token, name := range map[string]string{clusterToken: "fromSnapshot", imageToken: "archive"} {
		folder := t.TempDir()
		require.NoError(t, syscall.Mkfifo(filepath.Join(folder, "hidden-pipe"), 0o600))
		err := previewCreate(t, plugin, token, inputs{name: secret(folder + "/.//hidden-pipe")})
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hidden")
	}
}

func TestACreateChecksWhatAChangeDoes(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	held, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer held.Close()
	for want, given := range map[string]inputs{
		"mountString: the folder .* does not exist": {"mountString": filepath.Join(t.TempDir(), "missing") + ":/app"},
		"ports: the host's port .* is in use":       {"ports": list(held.Addr().String() + ":30080")},
		"memory: 16384 is more than":                {"memory": "16g"},
	} {
		require.Regexp(t, want, fmt.Sprint(previewCreate(t, plugin, clusterToken, given)))
	}
	require.NoError(t, previewCreate(t, plugin, clusterToken, inputs{"mountString": t.TempDir() + ":/app", "memory": "4g"}))
}

func TestOneMountHasOneSpelling(t *testing.T) {
	for _, spelling := range []string{"/srv/app/:/app", "/srv//app:/app/", "/srv/x/../app:/./app:rw"} {
		require.Equal(t, "/srv/app:/app", new(linked.Builtin()).Parse(inputs{"mountString": spelling}).Values["mountString"].String())
	}
}
