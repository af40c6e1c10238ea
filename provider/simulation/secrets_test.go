package simulation

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func asSecrets(given inputs) inputs {
	marked := inputs{}
	for name, value := range given {
		marked[name] = protocol.FromPlain(value).WithSecret(true)
	}
	return marked
}

func TestInputsThatBecomeSecretChangeNothingButTheState(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		path := filepath.Join(t.TempDir(), "dev.snapshot")
		s.others[registryKind] = inputs{"name": "images"}
		s.others[imageKind] = inputs{"name": "app:dev"}
		s.others[forwardKind] = inputs{"service": "web", "port": 80.0}
		s.others[snapshotKind] = inputs{"path": path, "triggers": list("first")}
		s.upTo(nil)
		s.saveClaim()
		s.others[restoreKind]["claims"] = list("shop/data")
		s.upTo(nil)
		s.volumes["ours"].claim = "newest"
		saved, err := os.ReadFile(path)
		require.NoError(t, err)

		s.inputs = asSecrets(s.inputs)
		for k, given := range s.others {
			s.others[k] = asSecrets(given)
		}
		require.NoError(t, s.run(nil, func(ctx context.Context) error {
			for _, k := range []kind{registryKind, clusterKind, imageKind, forwardKind, snapshotKind, restoreKind} {
				d, err := s.decide(ctx, k, s.declared(k, s.cluster, s.inState(registryKind)))
				require.NoError(t, err)
				require.Equal(t, update, d.action, k)
				require.NoError(t, s.commit(ctx, k, d))
			}
			return nil
		}))
		require.Empty(t, s.changes)
		require.Equal(t, "newest", s.volumes["ours"].claim)
		now, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, saved, now)

		for k, names := range map[kind][]string{
			clusterKind:  {"clusterName", "nodeList", "serverVersion", "driverInUse", "memory"},
			registryKind: {"name", "volume"},
			imageKind:    {"name", "ref", "tags", "imageId"},
			forwardKind:  {"service", "port"},
			snapshotKind: {"path", "triggers"},
			restoreKind:  {"path", "claims", "triggers"},
		} {
			for _, name := range names {
				require.True(t, s.inState(k).outputs.Get(name).Secret(), "%s of the %s", name, k)
			}
			require.False(t, s.inState(k).outputs.Get("clusterId").Secret(), k)
		}
		shown, err := s.preview()
		require.NoError(t, err)
		require.Zero(t, shown)
	})
}

func TestATriggerThatChangesAsItBecomesSecretStillRestores(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		saved := s.saveClaim()
		s.upTo(nil)
		s.volumes["ours"].claim = "newest"
		s.others[restoreKind]["triggers"] = list("another")
		s.others[restoreKind]["claims"] = list("Shop/Data")
		s.others[restoreKind] = asSecrets(s.others[restoreKind])
		s.said.all = nil
		s.upTo(nil)
		require.Equal(t, saved, s.volumes["ours"].claim)
		require.True(t, s.inState(restoreKind).outputs.Get("claims").Secret())
		require.Contains(t, s.said.String(), "overwrites the data of the claims [secret]")
		require.NotContains(t, s.said.String(), "shop/data")
	})
}

func TestASecretNameInAnIDIsWarnedOf(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		require.NotContains(t, s.said.String(), "resource's ID")
		s.others[registryKind] = asSecrets(inputs{"name": "images"})
		s.upTo(nil)
		require.Contains(t, s.said.String(), "resource's ID")
	})
}
