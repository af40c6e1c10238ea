//go:build unix

package worker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/notify"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

func flagsSeen(t *testing.T, client job.Client, values options.Values) (seen parsedFlags) {
	result, err := client.Ask(t.Context(), startJob(values.Args(func(*options.Option) bool { return true })...))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(result), &seen))
	return seen
}

func TestEveryOptionReachesMinikubeIntact(t *testing.T) {
	const awkward = `-a, "b" 'c'=d`
	values := options.Values{}
	library := linked.Builtin()
	for _, o := range options.All {
		if o.Flag == "" || o.Deprecated != "" || o.Name == options.ClusterName {
			continue
		}
		values[o.Name] = map[string]options.Value{
			"bool": {fmt.Sprint(!library.BuiltinDefault(o).Bool())},
			"int":  {"7"}, "uint16": {"7"}, "duration": {"1h30m0s"},
			"string": {awkward + o.Name}, "stringSlice": {awkward, o.Name}, "stringArray": {awkward, o.Name},
			"ipSlice": {"192.0.2.1", "2001:db8::1"}, "ExtraOption": {"kubelet.a=" + awkward, "etcd.b=1,2"},
		}[linked.FlagTypes()[o.Flag]]
	}
	seen := flagsSeen(t, workers(t, "report flags"), values)
	require.Len(t, values, len(linked.FlagTypes())-7, "all but the name and six deprecated options")
	for name, value := range values {
		require.Equal(t, []string(value), seen.Changed[options.Named(name).Flag], name)
	}
	require.Equal(t, "7", seen.Settings["nodes"], "an input still decides a guarded setting")
}

func TestUnsetOptionsSendNothingAndDangerousSettingsHaveNoEffect(t *testing.T) {
	client := workers(t, "report flags")
	for _, name := range []string{"PROFILE", "DRY_RUN", "HA", "DELETE_ON_FAILURE", "INTERACTIVE"} {
		t.Setenv("MINIKUBE_"+name, "true")
	}
	t.Setenv("MINIKUBE_MEMORY", "5g")
	require.NoError(t, home.WriteJSON(filepath.Join(client.Store.Home.Dir, "config", "config.json"),
		map[string]any{"nodes": 3, "no-kubernetes": true, "download-only": true, "cpus": 3}))
	library := linked.Library(client.Store.Home.Dir)
	parsed := library.Parse(
		map[string]any{"driver": "qemu", "network": "socket_vmnet", "ports": []any{}, "subnet": " ", "vm": nil},
	)
	require.Empty(t, parsed.Failures)

	seen := flagsSeen(t, client, parsed.Values)
	require.Equal(t, map[string][]string{
		"driver":     {"qemu2"},
		"network":    {"socket_vmnet"},
		"profile":    {"ours"},
		"output":     {"json"},
		"skip-audit": {"true"},
	}, seen.Changed)
	require.Subset(t, seen.Settings, map[string]string{
		"profile": "ours", "dry-run": "false", "ha": "false", "delete-on-failure": "false", "interactive": "false",
		"nodes": "1", "no-kubernetes": "false", "download-only": "false", "memory": "5g", "cpus": "3",
	})
	require.Equal(t, options.Value{"5120mb"}, library.HostDefault(options.Named("memory")))
	require.Equal(t, options.Value{"3"}, library.HostDefault(options.Named("cpus")))
}

type messages struct {
	mutex sync.Mutex
	all   []string
}

func (m *messages) Status(message string) { m.Warning(message) }
func (m *messages) Info(message string)   { m.Warning(message) }
func (m *messages) Warning(message string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.all = append(m.all, message)
}

func TestAFailureGivesReasonAdviceAndARedactedLog(t *testing.T) {
	client := workers(t, "fail")
	report := &messages{}
	client.Log = oplog.New(t.TempDir(), "ours", []string{"PASSWORD=hunter22"}, report)
	err := client.Do(t.Context(), startJob(), nil)
	require.EqualError(t, err, "MK_USAGE: hunter22 is wrong\nAdvice: Try another.")
	require.Contains(t, report.all, "careful with [secret]")
	log, err := os.ReadFile(client.Log.Close())
	require.NoError(t, err)
	require.Contains(t, string(log), "config: [secret] [secret]")
	require.NotContains(t, string(log), "hunter22")
}

func TestAPanicInTheLibraryIsAnError(t *testing.T) {
	_, err := workers(t, "panic").Ask(t.Context(), startJob())
	require.ErrorContains(t, err, "panic: out of luck")
}

func TestOnlyUnaskedRequestsAreRefused(t *testing.T) {
	proxy := refuseUnaskedRequests(func(*http.Request) (*url.URL, error) { return nil, nil })
	for address, refused := range map[string]bool{
		"http://metadata.google.internal":                          true,
		notify.GithubMinikubeReleasesURL:                           true,
		notify.GithubMinikubeBetaReleasesURL:                       true,
		"https://storage.googleapis.com/minikube/iso/minikube.iso": false,
	} {
		request, err := http.NewRequest(http.MethodGet, address, nil) // never sent
		require.NoError(t, err)
		_, err = proxy(request)
		require.Equal(t, refused, err != nil, address)
	}
}

func TestDownloadsShowAsPercentages(t *testing.T) {
	const line = `{"type":"io.k8s.sigs.minikube.download.progress",` +
		`"data":{"artifact":"/cache/preload.tar.lz4","progress":"0.427"}}`
	e, ok := job.ParseEvent([]byte(line))
	require.True(t, ok)
	require.Equal(t, "Downloading preload.tar.lz4: 43%", e.StatusLine())
}
