package tests

import (
	"io"
	"strings"
	"testing"
)

// Each test sees only the seed and its own note, whatever ran before it.
func TestAddsANote(t *testing.T) {
	for _, note := range []string{"first", "second"} {
		t.Run(note, func(t *testing.T) {
			reset(t)
			response, err := localClient(t, outputs.CAFile).Post(outputs.URL, "text/plain", strings.NewReader(note))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()

			got, err := io.ReadAll(response.Body)
			if err != nil {
				t.Fatal(err)
			}
			if want := "seed\n" + note + "\n"; string(got) != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
