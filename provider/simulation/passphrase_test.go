package simulation

import (
	"context"
	"maps"
	"os"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
)

// Each encryption, and each wrong passphrase, costs these tests a second.

// setPassphrase gives the Snapshot and the Restore a passphrase, or none for nil.
func (s *stack) setPassphrase(passphrase any) {
	s.others[snapshotKind]["passphrase"] = passphrase
	s.others[restoreKind]["passphrase"] = passphrase
}

func (s *stack) requireResetGives(data string) {
	s.volumes["ours"].claim = "spoilt"
	s.raiseRound()
	s.upTo(nil)
	require.Equal(s.t, data, s.volumes["ours"].claim)
	s.volumes["ours"].claim = "spoilt"
}

func (s *stack) requireRefusedAtPreview(reason string) {
	_, err := s.preview()
	require.ErrorContains(s.t, err, reason)
}

func TestABackupKeepsItsDataThroughEachChangeOfPassphrase(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		plain := s.contentOf("rows.snapshot")
		for _, passphrase := range []string{"first-sesame", "second-sesame"} {
			s.setPassphrase(passphrase)
			s.requireResetGives("seed")
			require.NotContains(t, s.contentOf("rows.snapshot"), "shop/data")
			require.NotContains(t, s.said.String(), passphrase)
			for _, k := range []kind{snapshotKind, restoreKind} {
				require.True(t, s.inState(k).inputs.Get("passphrase").Secret())
				require.True(t, s.inState(k).outputs.Get("passphrase").Secret())
			}
		}

		s.setPassphrase(" second-sesame\r\n")
		require.Equal(t, preview{}, s.upTo(nil))
		s.setPassphrase(" ")
		s.requireRefusedAtPreview("passphrase: is empty")

		s.setPassphrase(nil)
		s.requireResetGives("seed")
		require.Equal(t, plain, s.contentOf("rows.snapshot"))
	})
}

func TestAnEncryptedBackupIsRefreshedSavedOverAndRemoved(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		s.setPassphrase("first-sesame")
		s.upTo(nil)
		require.NoError(t, s.run(nil, func(ctx context.Context) error {
			old := s.inState(snapshotKind)
			request := p.ReadRequest{
				Urn:        s.urnOf(snapshotKind),
				ID:         old.id,
				Properties: old.outputs,
				Inputs:     old.inputs,
			}
			refreshed, err := s.plugin.Read(ctx, request)
			require.Equal(t, old.outputs, refreshed.Properties)
			require.True(t, refreshed.Inputs.Get("passphrase").Secret())
			return err
		}))

		s.setPassphrase("second-sesame")
		s.others[snapshotKind]["triggers"] = list(1.0)
		s.volumes["ours"].claim = "new seed"
		s.upTo(nil)
		s.requireResetGives("new seed")

		require.NoError(t, s.destroy(nil))
		require.NoFileExists(t, "rows.snapshot")
	})
}

func TestAFileWithAnotherPassphraseIsNeverOverwrittenOrRemoved(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		// A kill between the rename and Pulumi's write of the state leaves this.
		_, err := snapshot.Reencrypt(t.Context(), snapshot.Ref{Path: "rows.snapshot", Passphrase: "their-sesame"})
		require.NoError(t, err)
		theirs := s.contentOf("rows.snapshot")

		s.requireRefusedAtPreview("is encrypted, and no passphrase is given, and is not overwritten")
		s.others[snapshotKind]["triggers"] = list(1.0)
		s.setPassphrase("our-sesame")
		s.requireRefusedAtPreview("is encrypted with another passphrase, and is not overwritten")
		require.Error(t, s.run(nil, s.upOne(snapshotKind)), "with no preview")

		s.setPassphrase(property.New(property.Computed))
		_, err = s.preview()
		require.NoError(t, err)

		require.NoError(t, s.destroy(nil))
		require.Equal(t, theirs, s.contentOf("rows.snapshot"))
		require.Contains(t, s.said.String(), "so it stays")
	})
}

func TestANewSnapshotDoesNotEncryptAFileThatItFinds(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		plain := s.contentOf("rows.snapshot")
		test := &stack{fake: s.fake, owner: "test", inputs: maps.Clone(s.inputs)}
		test.inputs["clusterName"] = "for-a-test"
		test.others = map[kind]inputs{snapshotKind: maps.Clone(s.others[snapshotKind])}
		test.others[snapshotKind]["passphrase"] = "throwaway-sesame"

		test.requireRefusedAtPreview("was not saved by this Snapshot")
		err := test.run(nil, test.upOne(clusterKind), test.upOne(snapshotKind))
		require.ErrorContains(t, err, "was not saved by this Snapshot", "with no preview")
		require.Equal(t, plain, s.contentOf("rows.snapshot"))
	})
}

func TestARestoreWithAnotherPassphraseIsRefusedAtPreview(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		s.others[snapshotKind]["passphrase"] = "first-sesame"
		s.raiseRound()
		s.requireRefusedAtPreview("give this Restore the same passphrase")

		declared := s.others[restoreKind]
		delete(s.others, restoreKind)
		s.upTo(nil)
		s.others[restoreKind] = declared
		for _, onCreate := range []bool{true, false} {
			declared["onCreate"] = onCreate
			s.requireRefusedAtPreview("is encrypted, and no passphrase is given; give the one")
		}
	})
}

func TestAMovedBackupTakesItsNewPassphraseWithItsNewPath(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		s.setPassphrase("first-sesame")
		s.upTo(nil)
		require.NoError(t, os.Rename("rows.snapshot", "next.snapshot"))
		s.renameBackup("next.snapshot")
		s.setPassphrase(nil)
		s.requireResetGives("seed")
	})
}

func TestAClusterComesFromAnEncryptedSnapshot(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.enterProject()
		s.upTo(nil)
		data := s.plant("ours")
		s.others[snapshotKind] = inputs{"path": "dev.snapshot", "passphrase": "first-sesame"}
		s.upTo(nil)
		require.NotContains(t, s.contentOf("dev.snapshot"), data)
		require.NoError(t, os.Link("dev.snapshot", "kept.snapshot"))
		require.NoError(t, s.destroy(nil))
		delete(s.others, snapshotKind)

		s.inputs["fromSnapshot"] = "kept.snapshot"
		s.requireRefusedAtPreview("no passphrase is given")
		s.inputs["fromSnapshotPassphrase"] = "wrong-sesame"
		s.requireRefusedAtPreview("fromSnapshotPassphrase: ")
		s.inputs["fromSnapshotPassphrase"] = property.New(property.Computed)
		_, err := s.preview()
		require.NoError(t, err)

		s.upTo(inputs{"fromSnapshotPassphrase": "first-sesame\n"})
		require.Equal(t, "a copy of the "+data, s.volumes["ours"].data)
		require.True(t, s.cluster.inputs.Get("fromSnapshotPassphrase").Secret())
		require.True(t, s.cluster.outputs.Get("fromSnapshotPassphrase").Secret())
	})
}
