//go:build linux

package logins

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/nodetest"
)

// testNode runs the real scripts on a node whose kubelet is active.
type testNode struct {
	machines.Machines
	*nodetest.Node
	t *testing.T
}

func newTestNode(t *testing.T) testNode {
	n := testNode{Node: nodetest.New(t), t: t}
	n.Write("/usr/local/bin/systemctl", "#!/bin/bash\n"+`echo "$*" >>/run/calls; [[ ! -e /run/fail-$1 ]]`)
	return n
}

func (n testNode) Shell(_ context.Context, _, script string, args ...string) (string, error) {
	output, err := n.Run(script, nil, args...)
	return strings.TrimSpace(output), err
}

func (n testNode) Feed(
	_ context.Context, _ []string, script string, write func(io.Writer) error, args ...string,
) error {
	var input bytes.Buffer
	require.NoError(n.t, write(&input))
	_, err := n.Run(script, &input, args...)
	return err
}

// requireInstalls installs the logins, and requires that the kubelet is restarted, or that it is not.
func (n testNode) requireInstalls(logins map[string]login, wantsRestart bool) {
	n.t.Helper()
	n.Write("/run/calls", "")
	b, err := newBundle(logins)
	require.NoError(n.t, err)
	restarted, err := b.install(n.t.Context(), n, "node")
	require.NoError(n.t, err)
	require.Equal(n.t, wantsRestart, restarted)
	require.Equal(n.t, wantsRestart, strings.Contains(n.Sh("cat /run/calls"), "restart kubelet"))

	found, err := digestsOn(n.t.Context(), n, "node")
	require.NoError(n.t, err)
	require.Equal(n.t, b.digests(), found)
}

// provided returns the logins that the kubelet would get.
func (n testNode) provided() map[string]login {
	var response struct{ Auth map[string]login }
	require.NoError(n.t, json.Unmarshal([]byte(n.Sh(`echo '{}' | "$1/provider"`, nodeFolder)), &response))
	return response.Auth
}

func TestOnlyAChangeOfRegistriesRestartsTheKubelet(t *testing.T) {
	n := newTestNode(t)
	n.requireInstalls(map[string]login{"a.test": {"me", "first"}}, true)
	require.Equal(t, "700", n.Sh(`stat -c %a "$1"`, nodeFolder))

	awkward := map[string]login{"a.test": {"me", "$(x) 'a' \"b\" \\ \n é"}}
	n.requireInstalls(awkward, false)
	require.Equal(t, awkward, n.provided())

	n.requireInstalls(map[string]login{"docker.io": {"me", "hub"}}, true)
	require.NotContains(t, n.provided(), "a.test")
	require.Equal(t, login{"me", "hub"}, n.provided()["registry-1.docker.io"])

	n.requireInstalls(nil, true)
	n.Sh(`[[ ! -e $1 && ! -e $2 ]]`, nodeFolder, generatorPath)
	n.requireInstalls(nil, false)
}

func TestARestartThatFailedIsMadeByTheNextRun(t *testing.T) {
	n := newTestNode(t)
	for _, logins := range []map[string]login{{"a.test": {"me", "first"}}, nil} {
		n.Write("/run/fail-restart", "")
		b, err := newBundle(logins)
		require.NoError(t, err)
		_, err = b.install(t.Context(), n, "node")
		require.Error(t, err)

		n.Sh("rm /run/fail-restart")
		n.requireInstalls(logins, true)
	}
}

func TestTheGeneratorExtendsMinikubesCommandLine(t *testing.T) {
	const command = `ExecStart=/bin/kubelet --eviction-hard=memory.available<5%% --node-labels="a=b c" --v=$V`
	n := newTestNode(t)
	n.requireInstalls(map[string]login{"a.test": {"me", "first"}}, true)
	generate := func() string {
		return n.Sh(`out=$(mktemp -d); "$1" "$out"; find "$out" -type f -exec cat {} +`, generatorPath)
	}
	require.Empty(t, generate(), "minikube has not written its unit yet")

	n.Write(bsutil.KubeletSystemdConfFile, "[Service]\nExecStart=\n"+command+"\n\n[Install]\n")
	require.Contains(t, generate(), "ExecStart=\n"+command+" --image-credential-provider-config="+nodeFolder)

	n.Sh(`rm "$1/config.json"`, nodeFolder)
	require.Empty(t, generate(), "the kubelet must still start")
}
