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

func TestNoPathInputTakesAPipe(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	pathInputs := inputs{
		"cni":              pipe,
		"sshKey":           pipe,
		"qemuFirmwarePath": pipe,
		"files":            list(inputs{"path": "/etc/a", "source": pipe}),
	}
	for name, value := range pathInputs {
		require.Regexp(t, name+": .*no (regular|plain) file", failures(t, plugin, clusterToken, inputs{name: value}))
	}
	require.ErrorContains(t, previewOnDev(t, plugin, imageToken, inputs{"archive": pipe}), "no regular file")
	require.ErrorContains(t, previewOnDev(t, plugin, snapshotToken, inputs{"path": pipe}), "is not a snapshot")
	require.ErrorContains(t, previewOnDev(t, plugin, clusterToken, inputs{"fromSnapshot": pipe}), "is not a snapshot")
}

func TestARefusalIsShort(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	resp, err := plugin.Check(t.Context(), p.CheckRequest{
		Urn:    urn("dev", clusterToken, "dev"),
		Inputs: properties(inputs{"addons": slices.Repeat(list(strings.Repeat("x", 4000)), 1000)}),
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
		err := previewOnDev(t, plugin, token, inputs{name: secret(folder + "/.//hidden-pipe")})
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
		require.Regexp(t, want, fmt.Sprint(previewOnDev(t, plugin, clusterToken, given)))
	}
	valid := inputs{"mountString": t.TempDir() + ":/app", "memory": "4g"}
	require.NoError(t, previewOnDev(t, plugin, clusterToken, valid))
}

func TestOneMountHasOneSpelling(t *testing.T) {
	library := linked.Builtin()
	for _, spelling := range []string{"/srv/app/:/app", "/srv//app:/app/", "/srv/x/../app:/./app:rw"} {
		parsed := library.Parse(inputs{"mountString": spelling})
		require.Equal(t, "/srv/app:/app", parsed.Values["mountString"].String())
	}
}
