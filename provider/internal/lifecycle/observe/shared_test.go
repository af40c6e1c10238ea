package observe

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALookIsSharedUntilAnOperationEndsOrItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looks, asked := NewCache(), 0
		ask := func(question string, meanwhile func() error) int {
			answer, _ := recall(looks, func() (int, error) { asked++; return asked, meanwhile() }, question)
			return answer
		}
		quiet := func() error { return nil }
		require.Equal(t, []int{1, 1, 2}, []int{ask("a", quiet), ask("a", quiet), ask("b", quiet)})
		looks.Invalidate()
		require.Equal(t, []int{3, 3}, []int{ask("a", quiet), ask("a", quiet)})
		<-time.After(lookLife)
		require.Equal(t, 4, ask("a", func() error { return errors.New("no answer") }))
		require.Equal(t, 5, ask("a", func() error { looks.Invalidate(); return nil }))
		require.Equal(t, 6, ask("a", quiet))
	})
}
