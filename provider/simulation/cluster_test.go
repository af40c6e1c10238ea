package simulation

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/replace"
)

// dockerWith answers for one stopped node container.
func dockerWith(id string) string {
	return `case $1 in
  ps) echo ` + id + ` ;;
  container) echo '[{"Id":"` + id + `","Name":"/ours"}]' ;;
esac`
}

func TestHostileNamesReachNoFile(t *testing.T) {
	m := newSite(t)
	require.NoError(t, home.WriteJSON(m.Home.ProfilePath("other", home.ConfigFile), inputs{}))
	for _, name := range []string{
		"", ".", "..", "-p", "--all", "other-m02", "a/../other", "bridge", "delete", "Other",
	} {
		ref, request := observe.Ref{Name: name, ID: "1"}, operation.Request{Report: &messages{}}
		_, createErr := workflow.Create(
			t.Context(),
			m,
			replace.Lineage{},
			options.Values{"clusterName": {name}},
			request,
		)
		_, updateErr := workflow.Update(t.Context(), m, ref, loops.Inputs{}, request)
		_, observeErr := m.Observe(t.Context(), ref)
		_, otherErr := operation.Run(t.Context(), m, "image", ref, request, nil)
		for _, err := range []error{
			createErr, updateErr, observeErr, otherErr,
			workflow.Delete(t.Context(), m, ref, request),
			workflow.DeletePool(t.Context(), m, ref, "pool", request),
		} {
			require.ErrorContains(t, err, "the cluster name", name)
		}
	}
	require.FileExists(t, m.Home.ProfilePath("other", home.ConfigFile))
}

func TestUnsureIsNeverGone(t *testing.T) {
	m := newSite(t)
	ref := observe.Ref{Name: "ours", ID: home.Digest("abc"), Driver: "docker"}
	scriptDocker(t, m, "echo 'Cannot connect to the Docker daemon' >&2; exit 1")
	_, err := m.Observe(t.Context(), ref)
	require.ErrorContains(t, err, "Cannot connect")
	require.Error(t, workflow.Delete(t.Context(), m, ref, operation.Request{Report: &messages{}}))

	require.NoError(
		t,
		home.WriteJSON(
			m.Home.ProfilePath("ours", home.RecordFile),
			home.Record{Format: 1, ID: ref.ID, Built: true, EngineID: "first"},
		),
	)
	scriptDocker(t, m, `[ "$1" != info ] || echo second`)
	_, err = m.Observe(t.Context(), ref)
	require.ErrorContains(t, err, "another Docker engine")
}

func TestOnlyItsOwnerResumesAnUnfinishedCreate(t *testing.T) {
	for name, c := range map[string]struct {
		left home.Record
		want string
	}{
		"its own":   {home.Record{Owner: home.Digest("me")}, errNoWorker.Error()},
		"another's": {home.Record{Owner: home.Digest("you")}, "the name is taken"},
		"another's, in state": {
			home.Record{Owner: home.Digest("you"), Built: true, Tracked: true}, "the name is taken",
		},
	} {
		m := newSite(t)
		c.left.Format, c.left.ID = home.RecordFormat, "left"
		require.NoError(t, home.WriteJSON(m.Home.ProfilePath("ours", home.RecordFile), c.left))
		_, err := workflow.Create(
			t.Context(),
			m,
			replace.Lineage{},
			options.Values{"clusterName": {"ours"}},
			operation.Request{Owner: "me", Report: &messages{}},
		)
		require.ErrorContains(t, err, c.want, name)
	}
}

func TestAKilledReplacementIsStillItsStacks(t *testing.T) {
	m := newSite(t)
	scriptDocker(t, m, dockerWith("new"))
	left := home.Record{Format: home.RecordFormat, ID: home.Digest("new"), Predecessor: "old", Built: true}
	require.NoError(t, home.WriteJSON(m.Home.ProfilePath("ours", home.RecordFile), left))
	c, err := m.Observe(t.Context(), observe.Ref{Name: "ours", ID: "old", Driver: "docker"})
	require.NoError(t, err)
	require.Equal(t, observe.HalfBuilt, c.Presence)

	left.Tracked = true
	require.NoError(t, home.WriteJSON(m.Home.ProfilePath("ours", home.RecordFile), left))
	require.ErrorIs(
		t,
		workflow.Delete(
			t.Context(),
			m,
			observe.Ref{Name: "ours", ID: "old", Driver: "docker"},
			operation.Request{Report: &messages{}},
		),
		observe.ErrForeign,
	)
	require.DirExists(t, m.Home.ProfilePath("ours"))
}

func TestARecordFromANewerReleaseIsRefused(t *testing.T) {
	m := newSite(t)
	require.NoError(t, os.MkdirAll(m.Home.ProfilePath("ours"), 0o700))
	require.NoError(
		t,
		os.WriteFile(
			filepath.Join(m.Home.ProfilePath("ours"), home.RecordFile),
			[]byte(`{"format": 3, "id": []}`),
			0o600,
		),
	)
	_, err := m.Observe(t.Context(), observe.Ref{Name: "ours"})
	require.ErrorContains(t, err, "upgrade the provider")
}
