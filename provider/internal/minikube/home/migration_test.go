package home

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRetiredIngressControllersOfAnEarlierReleaseAreRead(t *testing.T) {
	for _, format := range []int{1, 2} {
		h := Home{t.TempDir()}
		stored := map[string]any{"format": format, "id": "ours", "retiredIngress": []string{"a", "b"}}
		require.NoError(t, WriteJSON(h.ProfilePath("ours", RecordFile), stored))
		record, err := h.loadRecord("ours")
		require.NoError(t, err)
		require.Equal(t, map[string][]string{"ingress": {"a", "b"}}, record.Retired)
	}
}
