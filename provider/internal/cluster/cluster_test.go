package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/oplog"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// dockerWith answers for one stopped node container.
func dockerWith(id string) string {
	return `case $1 in
  ps) echo ` + id + ` ;;
  container) echo '[{"Id":"` + id + `","Name":"/ours"}]' ;;
esac`
}

func TestHostileNamesReachNoFile(t *testing.T) {
	m := newManager(t)
	require.NoError(t, home.WriteJSON(m.Home.ProfilePath("other", home.ConfigFile), inputs{}))
	for _, name := range []string{"", ".", "..", "-p", "--all", "other-m02", "a/../other", "bridge", "delete", "Other"} {
		ref, request := Ref{Name: name, ID: "1"}, Request{Values: options.Values{"clusterName": {name}}, Report: &messages{}}
		_, createErr := m.Create(t.Context(), Lineage{}, request)
		_, updateErr := m.Update(t.Context(), ref, nil, request)
		_, observeErr := m.Observe(t.Context(), ref)
		for _, err := range []error{
			createErr, updateErr, observeErr, m.Delete(t.Context(), ref, request),
			m.DeletePool(t.Context(), ref, "pool", request), m.UnloadImage(t.Context(), ref, "token", request),
		} {
			require.ErrorContains(t, err, "the cluster name", name)
		}
	}
	require.FileExists(t, m.Home.ProfilePath("other", home.ConfigFile))
}

func TestUnsureIsNeverGone(t *testing.T) {
	m := newManager(t)
	ref := Ref{Name: "ours", ID: home.Digest("abc"), Driver: "docker"}
	scriptDocker(t, m, "echo 'Cannot connect to the Docker daemon' >&2; exit 1")
	_, err := m.Observe(t.Context(), ref)
	require.ErrorContains(t, err, "Cannot connect")
	require.Error(t, m.Delete(t.Context(), ref, Request{Report: &messages{}}))

	require.NoError(t, home.WriteJSON(m.Home.ProfilePath("ours", home.RecordFile), home.Record{Format: 1, ID: ref.ID, Built: true, Daemon: "first"}))
	scriptDocker(t, m, `[ "$1" != info ] || echo second`)
	_, err = m.Observe(t.Context(), ref)
	require.ErrorContains(t, err, "another Docker engine")
}

func TestOnlyItsOwnerResumesAnUnfinishedCreate(t *testing.T) {
	for name, c := range map[string]struct {
		left home.Record
		want string
	}{
		"its own":             {home.Record{Owner: home.Digest("me")}, errNoWorker.Error()},
		"another's":           {home.Record{Owner: home.Digest("you")}, "the name is taken"},
		"another's, in state": {home.Record{Owner: home.Digest("you"), Built: true, Tracked: true}, "the name is taken"},
	} {
		m := newManager(t)
		c.left.Format, c.left.ID = home.RecordFormat, "left"
		require.NoError(t, home.WriteJSON(m.Home.ProfilePath("ours", home.RecordFile), c.left))
		_, err := m.Create(t.Context(), Lineage{}, Request{Owner: "me", Values: options.Values{"clusterName": {"ours"}}, Report: &messages{}})
		require.ErrorContains(t, err, c.want, name)
	}
}

func TestAKilledReplacementIsStillItsStacks(t *testing.T) {
	m := newManager(t)
	scriptDocker(t, m, dockerWith("new"))
	left := home.Record{Format: home.RecordFormat, ID: home.Digest("new"), Predecessor: "old", Built: true}
	require.NoError(t, home.WriteJSON(m.Home.ProfilePath("ours", home.RecordFile), left))
	c, err := m.Observe(t.Context(), Ref{Name: "ours", ID: "old", Driver: "docker"})
	require.NoError(t, err)
	require.Equal(t, HalfBuilt, c.Presence)

	left.Tracked = true
	require.NoError(t, home.WriteJSON(m.Home.ProfilePath("ours", home.RecordFile), left))
	require.ErrorIs(t, m.Delete(t.Context(), Ref{Name: "ours", ID: "old", Driver: "docker"}, Request{Report: &messages{}}), ErrForeign)
	require.DirExists(t, m.Home.ProfilePath("ours"))
}

func TestARecordFromANewerReleaseIsRefused(t *testing.T) {
	m := newManager(t)
	require.NoError(t, os.MkdirAll(m.Home.ProfilePath("ours"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(m.Home.ProfilePath("ours"), home.RecordFile), []byte(`{"format": 2, "id": []}`), 0o600))
	_, err := m.Observe(t.Context(), Ref{Name: "ours"})
	require.ErrorContains(t, err, "upgrade the provider")
}

func TestRedactionCoversTheFormsThatMinikubePrints(t *testing.T) {
	redact := oplog.Redactor([]string{`PROXY=http://u:p%40"s@h`, "DEBUG=1"})
	require.Equal(t, `[secret] {Value:[secret]} "[secret]" [secret] [secret] 1`,
		redact(`PROXY=http://u:p%40"s@h {Value:http://u:p%40"s@h} "http://u:p%40\"s@h" http://u:p%%40"s@h DEBUG=1 1`))
}
