//go:build unix

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/notify"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

func flagsSeen(t *testing.T, e *Engine, args []string) (seen parsedFlags) {
	t.Setenv("STAND_IN", "report flags")
	result, err := e.ask(t.Context(), job{Kind: jobCommand, Profile: "ours", Args: args})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(result), &seen))
	return seen
}

func TestEveryOptionReachesMinikubeIntact(t *testing.T) {
	const awkward = `-a, "b" 'c'=d`
	values, library := options.Values{}, Builtin()
	for _, o := range options.All {
		if o.Flag == "" || o.Deprecated != "" || o.Name == "clusterName" {
			continue
		}
		values[o.Name] = map[string]options.Value{
			"bool": {fmt.Sprint(!library.Builtin(o).Bool())}, "int": {"7"}, "uint16": {"7"}, "duration": {"1h30m0s"},
			"string": {awkward + o.Name}, "stringSlice": {awkward, o.Name}, "stringArray": {awkward, o.Name},
			"ipSlice": {"192.0.2.1", "2001:db8::1"}, "ExtraOption": {"kubelet.a=" + awkward, "etcd.b=1,2"},
		}[FlagTypes()[o.Flag]]
	}
	seen := flagsSeen(t, newEngine(t), append([]string{"start"}, values.Args(func(*options.Option) bool { return true })...))
	require.Len(t, values, len(FlagTypes())-7, "all but the name and six deprecated options")
	for name, value := range values {
		require.Equal(t, []string(value), seen.Changed[options.Named(name).Flag], name)
	}
	require.Equal(t, "7", seen.Settings["nodes"], "an input still decides a guarded setting")
}

func TestUnsetOptionsSendNothingAndDangerousSettingsHaveNoEffect(t *testing.T) {
	e := newEngine(t)
	for _, name := range []string{"PROFILE", "DRY_RUN", "HA", "DELETE_ON_FAILURE", "INTERACTIVE"} {
		t.Setenv("MINIKUBE_"+name, "true")
	}
	t.Setenv("MINIKUBE_MEMORY", "5g")
	require.NoError(t, writeJSON(filepath.Join(e.Home, "config", "config.json"), inputs{"nodes": 3, "no-kubernetes": true, "download-only": true, "cpus": 3}))
	values := parse(t, e, inputs{"driver": "qemu", "network": "socket_vmnet", "ports": []any{}, "subnet": " ", "vm": nil}).Values

	seen := flagsSeen(t, e, e.createArgs(values))
	require.Equal(t, map[string][]string{
		"driver": {"qemu2"}, "network": {"socket_vmnet"}, "profile": {"ours"}, "output": {"json"}, "skip-audit": {"true"},
	}, seen.Changed)
	require.Subset(t, seen.Settings, map[string]string{
		"profile": "ours", "dry-run": "false", "ha": "false", "delete-on-failure": "false", "interactive": "false",
		"nodes": "1", "no-kubernetes": "false", "download-only": "false", "memory": "5g", "cpus": "3",
	})
	require.Equal(t, options.Value{"5120mb"}, e.Library.Unset(options.Named("memory")))
	require.Equal(t, options.Value{"3"}, e.Library.Unset(options.Named("cpus")))
}

func TestAFailureGivesReasonAdviceAndARedactedLog(t *testing.T) {
	e, report := newEngine(t), &messages{}
	t.Setenv("STAND_IN", "fail")
	c, err := e.Create(t.Context(), "", Request{Values: options.Values{"clusterName": {"ours"}}, Secrets: []string{"PASSWORD=hunter22"}, Report: report})
	require.Nil(t, c, "nothing was built, so nothing is tracked")
	require.NoDirExists(t, e.profilePath("ours"))
	require.ErrorContains(t, err, "MK_USAGE: [secret] is wrong\nAdvice: Try another.\nLog: "+e.Home)
	require.Contains(t, report.all, "careful with [secret]")
	_, path, _ := strings.Cut(err.Error(), "Log: ")
	log, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(log), "config: [secret] [secret]")
	require.NotContains(t, string(log), "hunter22")
}

func TestAPanicInTheLibraryIsAnError(t *testing.T) {
	t.Setenv("STAND_IN", "panic")
	_, err := newEngine(t).ask(t.Context(), job{Kind: jobCommand, Profile: "ours", Args: []string{"start"}})
	require.ErrorContains(t, err, "panic: out of luck")
}

func TestTheWorkerEndsBeforeAReset(t *testing.T) {
	t.Setenv("STAND_IN", "reset")
	result, err := newEngine(t).ask(t.Context(), job{Kind: jobCommand, Profile: "ours", Args: []string{"start"}, Protect: true})
	require.ErrorContains(t, err, "about to wipe a node, and was stopped")
	require.Empty(t, result)
}

func requireEnded(t *testing.T, processes string) {
	require.Len(t, strings.Fields(processes), 2)
	require.Eventually(t, func() bool {
		states, _ := exec.Command("ps", "-o", "stat=", "-p", strings.ReplaceAll(processes, " ", ",")).Output()
		return !strings.ContainsAny(string(states), "RSD")
	}, time.Minute, 20*time.Millisecond)
}

func TestCancellingEndsTheWorkerAndItsChildren(t *testing.T) {
	t.Setenv("STAND_IN", "hang")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var processes string
	err := newEngine(t).spawn(ctx, job{Kind: jobCommand, Profile: "ours", Args: []string{"start"}}, func(e event) {
		processes = e.Data.Message
		cancel()
	}, func(string) {})
	require.ErrorIs(t, err, context.Canceled)
	requireEnded(t, processes)
}

func TestAWorkerEndsWithItsParent(t *testing.T) {
	e := newEngine(t)
	t.Setenv("STAND_IN", "hang")
	printed, _ := helper("die beside a worker", e.Home).Output()
	requireEnded(t, string(printed))
}

func TestOnlyUnaskedRequestsAreRefused(t *testing.T) {
	proxy := refuseUnasked(func(*http.Request) (*url.URL, error) { return nil, nil })
	for address, refused := range map[string]bool{
		"http://metadata.google.internal": true, notify.GithubMinikubeReleasesURL: true, notify.GithubMinikubeBetaReleasesURL: true,
		"https://storage.googleapis.com/minikube/iso/minikube.iso": false,
	} {
		request, err := http.NewRequest(http.MethodGet, address, nil) // never sent
		require.NoError(t, err)
		_, err = proxy(request)
		require.Equal(t, refused, err != nil, address)
	}
}

func TestDownloadsShowAsPercentages(t *testing.T) {
	e, ok := parseEvent([]byte(`{"type":"io.k8s.sigs.minikube.download.progress","data":{"artifact":"/cache/preload.tar.lz4","progress":"0.427"}}`))
	require.True(t, ok)
	require.Equal(t, "Downloading preload.tar.lz4: 43%", e.statusLine())
}

func TestVersionsAreThoseOfMinikubesOwnBuild(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", "k8s.io/minikube").Output()
	require.NoError(t, err)
	version, folder, _ := strings.Cut(strings.TrimSpace(string(module)), " ")
	makefile, err := os.ReadFile(filepath.Join(folder, "Makefile"))
	require.NoError(t, err)
	require.Equal(t, version, LinkedCapabilities().Version)

	// Both are read while the library initialises, so they also show that we were in time.
	_, tag, _ := strings.Cut(assets.Addons[provisioner].Images["StorageProvisioner"], ":")
	require.Contains(t, string(makefile), "STORAGE_PROVISIONER_TAG ?= "+tag+"\n")
	iso := filepath.Base(startFlags()["iso-url"].Default[0])
	require.Contains(t, string(makefile), "ISO_VERSION ?= "+strings.Split(iso, "-")[1]+"\n")
}
