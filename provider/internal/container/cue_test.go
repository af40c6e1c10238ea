package container

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestACueIsHeardHoweverItIsCut(t *testing.T) {
	const said = "not yet go\ngo on\ngo\nlast"
	for size := 1; size <= len(said); size++ {
		var heardAfter []string
		var stderr complaints
		stderr.cue = Cue{Line: "go", Then: func() { heardAfter = append(heardAfter, stderr.lines.String()) }}
		for part := range slices.Chunk([]byte(said), size) {
			_, err := stderr.Write(part)
			require.NoError(t, err)
		}
		require.Equal(t, []string{"not yet go\ngo on\n"}, heardAfter)
		require.Equal(t, "not yet go\ngo on\nlast", stderr.lines.String())
	}
}
