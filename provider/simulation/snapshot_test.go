package simulation

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

func (s *stack) save(path string, planned *fault) error {
	return s.run(planned, func(ctx context.Context) error {
		site := s.site.At(s.cluster.output("minikubeHome"))
		_, err := operation.Run(ctx, site, "snapshot", s.cluster.Ref, s.request(), func(h *operation.Handle) error {
			_, err := snapshot.Save(ctx, h, snapshot.Ref{Path: path}, snapshot.Origin{Token: "token"})
			return err
		})
		return err
	})
}

func TestAFailedSaveLeavesTheClusterRunningAndTheOldFile(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		path := filepath.Join(t.TempDir(), "dev.snapshot")
		data := s.plant("ours")
		require.NoError(t, s.save(path, nil))
		s.plant("ours")
		require.Error(t, s.save(path, &fault{nth: 1, prefix: "export"}))
		s.requireConverged()
		saved, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Contains(t, string(saved), data)
	})
}

func TestADestroyRemovesWhatAKilledSaveLeft(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		tempFile := snapshot.TempPath(filepath.Join(t.TempDir(), "dev.snapshot"))
		profile, err := s.site.Home.Load("ours")
		require.NoError(t, err)
		store := &home.Store{Profile: profile}
		require.NoError(t, store.Update(func(r *home.Record) { r.SnapshotTempFile = tempFile }))
		require.NoError(t, os.WriteFile(tempFile, nil, 0o600))
		require.NoError(t, s.destroy(nil))
		require.NoFileExists(t, tempFile)
	})
}

func TestAReplacementFromAMissingSnapshotTouchesNothing(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.changes = nil
		s.inputs["dnsDomain"] = "other.test"
		s.inputs["fromSnapshot"] = filepath.Join(t.TempDir(), "missing")
		_, err := s.up(nil)
		require.ErrorContains(t, err, "fromSnapshot: ")
		require.Empty(t, s.changes)
	})
}
