package container

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADeleteOfImagesFailsIfAnyListingDid(t *testing.T) {
	errHung := errors.New("the engine hung")
	var removal []string
	engine := func(_ context.Context, line []string, _ io.Reader, stdout, _ io.Writer) error {
		switch {
		case line[1] == "rmi":
			removal = line
			return nil
		case line[len(line)-1] == "failing":
			return errHung
		}
		_, err := io.WriteString(stdout, "found\n")
		return err
	}

	err := Client{Program: "docker", Runner: engine}.Images().Delete(t.Context(), "failing", "working")
	require.ErrorIs(t, err, errHung)
	require.Contains(t, removal, "found")
}
