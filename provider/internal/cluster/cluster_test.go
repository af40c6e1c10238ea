package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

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
	e := newEngine(t)
	require.NoError(t, writeJSON(e.profilePath("other", profileFile), inputs{}))
	for _, name := range []string{"", ".", "..", "-p", "--all", "other-m02", "a/../other", "bridge", "delete", "Other"} {
		ref, request := Ref{Name: name, ID: "1"}, Request{Values: options.Values{"clusterName": {name}}, Report: &messages{}}
		_, createErr := e.Create(t.Context(), "", request)
		_, updateErr := e.Update(t.Context(), ref, nil, request)
		_, observeErr := e.Observe(t.Context(), ref)
		for _, err := range []error{
			createErr, updateErr, observeErr, e.Delete(t.Context(), ref, request),
			e.DeletePool(t.Context(), ref, "pool", request), e.UnloadImage(t.Context(), ref, "token", request),
		} {
			require.ErrorContains(t, err, "the cluster name", name)
		}
	}
	require.FileExists(t, e.profilePath("other", profileFile))
}

func TestUnsureIsNeverGone(t *testing.T) {
	e := newEngine(t)
	ref := Ref{Name: "ours", ID: digest("abc"), Driver: "docker"}
	fakeDocker(t, e, "echo 'Cannot connect to the Docker daemon' >&2; exit 1")
	_, err := e.Observe(t.Context(), ref)
	require.ErrorContains(t, err, "Cannot connect")
	require.Error(t, e.Delete(t.Context(), ref, Request{Report: &messages{}}))

	require.NoError(t, writeJSON(e.profilePath("ours", recordFile), record{Format: 1, ID: ref.ID, Built: true, Daemon: "first"}))
	fakeDocker(t, e, `[ "$1" != info ] || echo second`)
	_, err = e.Observe(t.Context(), ref)
	require.ErrorContains(t, err, "another Docker engine")
}

func TestOnlyItsOwnerResumesAnUnfinishedCreate(t *testing.T) {
	t.Setenv("STAND_IN", "panic")
	for name, c := range map[string]struct {
		left record
		want string
	}{
		"its own":           {record{Owner: digest("me")}, "out of luck"},
		"another's":         {record{Owner: digest("you")}, "the name is taken"},
		"its own, in state": {record{Owner: digest("me"), Built: true, Tracked: true}, "To make it anew, destroy it first"},
	} {
		e := newEngine(t)
		c.left.Format, c.left.ID = recordFormat, "left"
		require.NoError(t, writeJSON(e.profilePath("ours", recordFile), c.left))
		_, err := e.Create(t.Context(), "", Request{Owner: "me", Values: options.Values{"clusterName": {"ours"}}, Report: &messages{}})
		require.ErrorContains(t, err, c.want, name)
	}
}

func TestAKilledReplacementIsStillItsStacks(t *testing.T) {
	e := newEngine(t)
	fakeDocker(t, e, dockerWith("new"))
	left := record{Format: recordFormat, ID: digest("new"), Predecessor: "old", Built: true}
	require.NoError(t, writeJSON(e.profilePath("ours", recordFile), left))
	c, err := e.Observe(t.Context(), Ref{Name: "ours", ID: "old", Driver: "docker"})
	require.NoError(t, err)
	require.Equal(t, HalfBuilt, c.Presence)

	left.Tracked = true
	require.NoError(t, writeJSON(e.profilePath("ours", recordFile), left))
	require.ErrorIs(t, e.Delete(t.Context(), Ref{Name: "ours", ID: "old", Driver: "docker"}, Request{Report: &messages{}}), ErrForeign)
	require.DirExists(t, e.profilePath("ours"))
}

func TestARecordFromANewerReleaseIsRefused(t *testing.T) {
	e := newEngine(t)
	require.NoError(t, os.MkdirAll(e.profilePath("ours"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(e.profilePath("ours"), recordFile), []byte(`{"format": 2, "id": []}`), 0o600))
	_, err := e.Observe(t.Context(), Ref{Name: "ours"})
	require.ErrorContains(t, err, "upgrade the provider")
}

func TestRedactionCoversTheFormsThatMinikubePrints(t *testing.T) {
	redact := Redactor([]string{`PROXY=http://u:p%40"s@h`, "DEBUG=1"})
	require.Equal(t, `[secret] {Value:[secret]} "[secret]" [secret] [secret] 1`,
		redact(`PROXY=http://u:p%40"s@h {Value:http://u:p%40"s@h} "http://u:p%40\"s@h" http://u:p%%40"s@h DEBUG=1 1`))
}
