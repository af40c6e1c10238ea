package claims

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAListMeansTheSameHoweverItIsTyped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		var typed []string
		for _, spellings := range [][]string{{"logs", "default/logs", "default / logs"}, {"shop/data-db-0"}} {
			for range 1 + random.IntN(3) {
				text := oneOf("", " ") + oneOf(spellings...) + oneOf("", "\r\n")
				typed = append(typed, oneOf(text, strings.ToUpper(text)))
			}
		}
		random.Shuffle(len(typed), func(i, j int) { typed[i], typed[j] = typed[j], typed[i] })
		names, err := Names(typed)
		require.NoError(t, err)
		require.Equal(t, []string{"default/logs", "shop/data-db-0"}, names, "%q", typed)
	}
}

func TestWhatIsNoClaimIsRefused(t *testing.T) {
	for _, text := range []string{"", "/", "a/", "/a", "a/b/c", "../a", "a/..", "a,b", "a b", "$(a)"} {
		_, err := Names([]string{text})
		require.ErrorContains(t, err, "NAMESPACE/NAME", text)
	}
	_, err := Names(make([]string, MaxClaims+1))
	require.ErrorContains(t, err, "the limit is 100")
}
