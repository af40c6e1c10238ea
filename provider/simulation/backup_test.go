package simulation

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// enterProject gives the stack a folder of its own, as the working folder.
func (s *stack) enterProject() {
	folder := filepath.Join(s.t.TempDir(), "project")
	require.NoError(s.t, os.Mkdir(folder, 0o700))
	s.t.Chdir(folder)
}

// moveProject renames that folder.
func (s *stack) moveProject() {
	folder, err := os.Getwd()
	require.NoError(s.t, err)
	require.NoError(s.t, os.Rename(folder, folder+"-moved"))
	s.t.Chdir(folder + "-moved")
}

func (s *stack) contentOf(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(s.t, err)
	return string(content)
}

// withBackup runs a test on the program of the docs, after its first up. The claim had "seed", and has "spoilt" now.
func withBackup(t *testing.T, test func(*testing.T, *stack)) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.enterProject()
		s.upTo(nil)
		s.addClaim()
		s.volumes["ours"].claim = "seed"
		s.others[snapshotKind] = inputs{"path": "rows.snapshot", "claims": list("shop/data")}
		s.others[restoreKind] = inputs{"path": "rows.snapshot", "triggers": list(1.0)}
		s.upTo(nil)
		s.volumes["ours"].claim = "spoilt"
		test(t, s)
	})
}

func (s *stack) raiseRound() { s.others[restoreKind]["triggers"] = list(s.unique("round")) }

func (s *stack) renameBackup(path string) {
	s.others[snapshotKind]["path"] = path
	s.others[restoreKind]["path"] = path
}

func TestABackupMovesWithItsProject(t *testing.T) {
	for _, absolute := range []bool{false, true} {
		withBackup(t, func(t *testing.T, s *stack) {
			s.moveProject()
			path, err := filepath.Abs("rows.snapshot")
			require.NoError(t, err)
			if absolute {
				s.renameBackup(path)
			}
			s.raiseRound()
			s.upTo(nil)
			require.Equal(t, "seed", s.volumes["ours"].claim)
			require.Equal(t, path, s.inState(snapshotKind).output("path"))
			require.NoError(t, s.destroy(nil))
			require.NoFileExists(t, path)
		})
	}
}

func TestADestroyFindsTheFileOfAProjectThatHasMoved(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		s.moveProject()
		require.NoError(t, s.destroy(nil))
		require.NoFileExists(t, "rows.snapshot")
	})
}

func TestABackupStaysWhenItsNewPathHasAnothers(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		theirs := snapshot.Manifest{
			Format: snapshot.ClaimsFormat,
			Token:  "theirs",
			Claims: map[string]string{"shop/data": "shop/data"},
		}
		file := snapshot.Ref{Path: "theirs.snapshot"}
		_, err := snapshot.Write(file, "temporary", theirs, func(io.Writer) error { return nil })
		require.NoError(t, err)
		before := s.contentOf("theirs.snapshot")
		s.renameBackup("theirs.snapshot")
		s.others[snapshotKind]["triggers"] = list(1.0)
		s.upTo(nil)
		require.Contains(t, s.contentOf("rows.snapshot"), "seed")
		require.Equal(t, before, s.contentOf("theirs.snapshot"))
		require.NoError(t, s.destroy(nil))
		require.FileExists(t, "theirs.snapshot")
	})
}

func TestABackupGoesOnceItsSuccessorIsSaved(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		s.renameBackup("next.snapshot")
		s.others[snapshotKind]["triggers"] = list(1.0)
		s.failUp(nil, fault{nth: 1, prefix: "pack claims"})
		require.FileExists(t, "rows.snapshot")
		s.upTo(nil)
		require.NoFileExists(t, "rows.snapshot")
		require.Contains(t, s.contentOf("next.snapshot"), "spoilt")
	})
}

func TestARestoreNeverPassesLaterDataOffAsSaved(t *testing.T) {
	for name, lose := range map[string]func(*stack){
		"a lost file": func(s *stack) { require.NoError(s.t, os.Rename("rows.snapshot", "first")) },
		"a new path":  func(s *stack) { s.renameBackup("next.snapshot") },
	} {
		for _, savesFirst := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", saved in an up of its own: ", savesFirst), func(t *testing.T) {
				withBackup(t, func(t *testing.T, s *stack) {
					lose(s)
					if savesFirst {
						s.upTo(nil)
					}
					s.raiseRound()
					_, err := s.up(nil)
					require.ErrorContains(t, err, "is not the data that its Snapshot first saved")

					first := map[bool]string{true: "first", false: "rows.snapshot"}[name == "a lost file"]
					require.NoError(t, os.Rename(first, s.others[snapshotKind]["path"].(string)))
					s.upTo(nil)
					require.Equal(t, "seed", s.volumes["ours"].claim)
				})
			})
		}
	}
}

func TestNewTriggersSaveALostFileOnPurpose(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		require.NoError(t, os.Remove("rows.snapshot"))
		s.upTo(nil)
		s.volumes["ours"].claim = "new seed"
		s.others[snapshotKind]["triggers"] = list(1.0)
		s.upTo(nil)
		s.volumes["ours"].claim = "spoilt"
		s.raiseRound()
		s.upTo(nil)
		require.Equal(t, "new seed", s.volumes["ours"].claim)
	})
}

func TestALostFileIsSavedAfreshFromANewCluster(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.enterProject()
		s.others[snapshotKind] = inputs{"path": "dev.snapshot"}
		s.upTo(nil)
		require.NoError(t, os.Remove("dev.snapshot"))
		s.upTo(inputs{"dnsDomain": "other.test"})
		require.NotContains(t, s.contentOf("dev.snapshot"), "substitute")
	})
}

func TestAnAssetInTriggersIsComparedByItsHash(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		setSeed := func(seed asset.Asset) {
			files := property.New(map[string]property.Value{"seed": property.New(&seed)})
			s.others[snapshotKind]["triggers"] = property.New([]property.Value{files})
		}
		setSeed(asset.Asset{Sig: asset.AssetSig, Hash: "1"}) // as Pulumi sends an old input
		s.upTo(nil)
		s.volumes["ours"].claim = "later"

		setSeed(asset.Asset{Sig: asset.AssetSig, Hash: "1", Text: "insert"})
		s.moveProject()
		s.upTo(nil)
		require.NotContains(t, s.contentOf("rows.snapshot"), "later")

		setSeed(asset.Asset{Sig: asset.AssetSig, Hash: "2", Text: "insert more"})
		s.upTo(nil)
		require.Contains(t, s.contentOf("rows.snapshot"), "later")
	})
}

func TestANewPathAloneKeepsTheBackupOfAWholeCluster(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.enterProject()
		s.others[snapshotKind] = inputs{"path": "dev.snapshot"}
		s.upTo(nil)
		saved := s.contentOf("dev.snapshot")
		s.others[snapshotKind]["path"] = "next.snapshot"
		s.upTo(nil)
		require.Equal(t, saved, s.contentOf("dev.snapshot"))
		require.FileExists(t, "next.snapshot")
	})
}

func TestAClaimOnTheHostHasLaterDataEvenInANewCluster(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.enterProject()
		s.upTo(inputs{"mounts": list(inputs{"hostPath": t.TempDir(), "nodePath": "/host"})})
		s.addClaimAt("/host/shop")
		require.NoError(t, s.run(nil, func(ctx context.Context) error {
			_, err := operation.Run(
				ctx,
				s.site,
				"snapshot",
				s.cluster.Ref,
				s.request(),
				func(h *operation.Handle) error {
					origin := snapshot.Origin{Token: "token", Unasked: true}
					file := snapshot.Ref{Path: "rows.snapshot"}
					_, err := snapshot.SaveClaims(ctx, h, file, origin, []string{"shop/data"})
					return err
				},
			)
			return err
		}))
		s.others[restoreKind] = inputs{"path": "rows.snapshot"}
		_, err := s.up(nil)
		require.ErrorContains(t, err, "is not the data that its Snapshot first saved")
	})
}

func TestARestoreKeepsTheSecretClaimsOfItsSnapshotSecret(t *testing.T) {
	withBackup(t, func(t *testing.T, s *stack) {
		require.False(t, s.inState(restoreKind).outputs.Get("claims").Secret())
		s.others[snapshotKind]["claims"] = protocol.FromPlain(list("shop/data")).WithSecret(true)
		s.raiseRound()
		s.upTo(nil)
		require.True(t, s.inState(restoreKind).outputs.Get("claims").Secret())

		// A refresh checks no inputs, so the provider has not seen the secret.
		require.NoError(t, s.run(nil, func(ctx context.Context) error {
			old := s.inState(restoreKind)
			request := p.ReadRequest{Urn: s.urnOf(restoreKind), ID: old.id, Properties: old.outputs, Inputs: old.inputs}
			refreshed, err := s.plugin.Read(ctx, request)
			require.True(t, refreshed.Properties.Get("claims").Secret())
			return err
		}))
	})
}
