package options

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheControllersRestartAfterTheAPIServerAndWithNoOtherComponent(t *testing.T) {
	require.Equal(t, []string{"apiserver", "controller-manager", "kubelet", "scheduler"},
		LiveComponents(Value{"kubelet.max-pods=50"}, Value{"scheduler.v=2", "apiserver.event-ttl=2h"}))
	require.Equal(t, []string{"scheduler"},
		LiveComponents(Value{"apiserver.event-ttl=2h"}, Value{"scheduler.v=2", "apiserver.event-ttl=2h"}))
}
