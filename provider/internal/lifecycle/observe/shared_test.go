package observe

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnAnswerIsSharedUntilAnOperationEndsOrItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewCache()
		asked := 0
		// The answer is the number of questions that have got past the cache.
		ask := func(question string, meanwhile func() error) int {
			answer, _ := cached(cache, func() (int, error) {
				asked++
				return asked, meanwhile()
			}, question)
			return answer
		}
		quiet := func() error { return nil }
		fail := func() error { return errors.New("no answer") }
		invalidate := func() error {
			cache.Invalidate()
			return nil
		}

		require.Equal(t, []int{1, 1, 2}, []int{ask("a", quiet), ask("a", quiet), ask("b", quiet)})
		cache.Invalidate()
		require.Equal(t, []int{3, 3}, []int{ask("a", quiet), ask("a", quiet)})
		<-time.After(cacheLifetime)
		require.Equal(t, 4, ask("a", fail))
		require.Equal(t, 5, ask("a", invalidate))
		require.Equal(t, 6, ask("a", quiet))
	})
}
