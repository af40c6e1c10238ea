package cluster

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhichUpdatesApplyKubeadmsSettingsAgain(t *testing.T) {
	for name, c := range map[string]struct {
		inputs  inputs
		pending []string
		want    bool
	}{
		"a first try":         {inputs{}, nil, false},
		"after a fault":       {inputs{}, []string{"extraConfig"}, true},
		"after a fault in HA": {inputs{"ha": true}, []string{"namespace"}, false},
	} {
		e := newEngine(t)
		op := &operation{Engine: e, c: madeFrom(t, e, parse(t, e, c.inputs).Values)}
		op.c.record.Pending = c.pending
		require.NoError(t, os.MkdirAll(e.profilePath(op.c.Name), 0o700))
		require.NoError(t, op.stage(&Plan{}, nil))
		require.Equal(t, c.want, op.reapply, name)
	}
}
