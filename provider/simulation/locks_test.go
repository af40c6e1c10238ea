package simulation

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

func TestOnlyWorkOnNodesPassesAnOperationThatAwaitsPods(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		site := s.site.At(s.cluster.output("minikubeHome"))
		passes := func(nodesOnly bool) bool {
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			request := operation.Request{NodesOnly: nodesOnly, Report: onStatus{&s.said, giveUp}}
			_, err := operation.Run(
				ctx,
				site,
				"other",
				s.cluster.Ref,
				request,
				func(*operation.Handle) error { return nil },
			)
			return err == nil
		}
		_, err := operation.Run(
			t.Context(),
			site,
			"ingress",
			s.cluster.Ref,
			s.request(),
			func(h *operation.Handle) error {
				require.False(t, passes(true))
				h.UnlockNodes()
				require.True(t, passes(true))
				require.False(t, passes(false))
				return h.WithCluster(
					t.Context(),
					"",
					h.Cluster.Ref(),
					func(*operation.Handle) error { require.False(t, passes(true)); return nil },
				)
			},
		)
		require.NoError(t, err)
		require.True(t, passes(false))
	})
}

// onStatus acts on an operation's first word, which is that it waits.
type onStatus struct {
	oplog.Reporter
	act func()
}

func (o onStatus) Status(string) { o.act() }
