package simulation

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/snapshot"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
)

// addClaim gives the cluster the claim shop/data.
func (s *stack) addClaim() { s.addClaimAt("/data/shop") }

func (s *stack) addClaimAt(folder string) {
	// A restored cluster has them already.
	_ = s.controlPlane(s.cluster.Name).etcd.Add(&corev1.PersistentVolumeClaim{
		Namespace: "shop", Name: "data",
		Spec:   corev1.PersistentVolumeClaimSpec{VolumeName: "data"},
		Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	})
	_ = s.controlPlane(s.cluster.Name).etcd.Add(&corev1.PersistentVolume{
		Name: "data",
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: folder},
			},
		},
	})
}

// saveClaim saves new data in a claim, declares a Restore of that, and then changes the data.
func (s *stack) saveClaim() (saved string) {
	s.addClaim()
	path, saved := filepath.Join(s.t.TempDir(), "seed.snapshot"), s.unique("saved")
	s.volumes[s.cluster.Name].claim = saved
	require.NoError(s.t, s.run(nil, func(ctx context.Context) error {
		site := s.site.At(s.cluster.output("minikubeHome"))
		_, err := operation.Run(ctx, site, "snapshot", s.cluster.Ref, s.request(), func(h *operation.Handle) error {
			_, err := snapshot.SaveClaims(
				ctx,
				h,
				snapshot.Ref{Path: path},
				snapshot.Origin{Token: "token"},
				[]string{"shop/data"},
			)
			return err
		})
		return err
	}))
	s.volumes[s.cluster.Name].claim, s.others[restoreKind] = "newer", inputs{"path": path, "triggers": list(saved)}
	return saved
}

// resetClaim requires that a claim has its old data or the saved data after the fault, and the saved data after the
// next up.
func (s *stack) resetClaim(planned *fault) (struck bool) {
	saved := s.saveClaim()
	_, err := s.up(planned)
	s.t.Logf("reset: %+v at %q: %v", *planned, s.struck, err)
	struck = s.struck != ""
	require.Contains(s.t, []string{"newer", saved}, s.volumes[s.cluster.Name].claim)
	for _, node := range s.nodes {
		require.False(s.t, node.kubeletFrozen)
	}
	s.upTo(nil)
	require.Equal(s.t, saved, s.volumes[s.cluster.Name].claim)
	delete(s.others, restoreKind)
	s.upTo(nil)
	return struck
}

func TestAResetIsWholeAfterAFaultAtAnyCall(t *testing.T) {
	for _, planned := range []fault{{}, {after: true}, {kill: true}, {kill: true, after: true}} {
		t.Run(fmt.Sprintf("%+v", planned), func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				s.upTo(inputs{"nodes": 2.0})
				for planned.changesOnly, planned.nth = true, 1; s.resetClaim(&planned); {
					planned.nth++
				}
				require.Greater(t, planned.nth, 6)
			})
		})
	}
}

func TestOnlyItsTriggersRepeatARestore(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		s.saveClaim()
		s.upTo(nil)
		s.volumes["ours"].claim, s.others[restoreKind]["path"] = "newest", "another.snapshot"
		s.upTo(nil)
		require.Equal(t, "newest", s.volumes["ours"].claim)
		require.Equal(t, preview{cluster: replacement}, s.upTo(inputs{"dnsDomain": "other.test"}))
		require.Empty(t, s.volumes["ours"].claim)
	})
}

func TestWithoutOnCreateOnlyNewTriggersRestore(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		saved := s.saveClaim()
		declared := s.others[restoreKind]
		declared["onCreate"] = false
		s.upTo(nil)
		require.Equal(t, "newer", s.volumes["ours"].claim)
		require.Empty(t, s.inState(restoreKind).output("digest"))
		require.NotContains(t, s.said.String(), "overwrites the data")

		delete(declared, "onCreate")
		s.upTo(nil)
		require.Equal(t, "newer", s.volumes["ours"].claim, "the resource exists, so onCreate has no say")

		declared["onCreate"] = false
		s.raiseRound()
		s.upTo(nil)
		require.Equal(t, saved, s.volumes["ours"].claim)
	})
}

func TestWithoutOnCreateTheFileNeedNotExistYet(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.enterProject()
		s.others[restoreKind] = inputs{"path": "rows.snapshot", "onCreate": false}
		s.upTo(nil)
		s.raiseRound()
		_, err := s.up(nil)
		require.ErrorContains(t, err, "rows.snapshot can't be read")
	})
}
