package container

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// dockerOfVersion returns a client whose program prints the version, and whose tasks all print "data".
func dockerOfVersion(version string) Client {
	runner := func(_ context.Context, line []string, _ io.Reader, stdout, _ io.Writer) error {
		answer := "data"
		if line[1] == "--version" {
			answer = version + "\n"
		}
		_, err := io.WriteString(stdout, answer)
		return err
	}
	return Client{Program: "docker", Runner: runner}
}

func TestNoArchiveIsCopiedByADockerThatLosesItsEnd(t *testing.T) {
	for version, losesEnd := range map[string]bool{
		"Docker version 20.10.24+dfsg1, build 297e128": false,
		"Docker version 27.5.1, build 9f9e405":         false,
		"Docker version 28.0.0-rc.1, build a":          true,
		"Docker version 28.0.0, build a":               true,
		"Docker version 28.0.1+dfsg1, build a":         true,
		"Docker version 28.0.2, build a":               true,
		"Docker version 28.0.3, build a":               false,
		"Docker version 28.1.0, build a":               false,
		"Docker version 29.0.1, build a":               false,
		"podman version 5.4.2":                         false,
	} {
		var archive strings.Builder
		_, err := dockerOfVersion(version).Run(t.Context(), Task{Command: []string{"tar"}, Output: &archive})
		if losesEnd {
			require.ErrorContains(t, err, "upgrade Docker to 28.0.3", version)
			require.Empty(t, archive.String(), version)
		} else {
			require.NoError(t, err, version)
			require.Equal(t, "data", archive.String(), version)
		}
	}
}

// A create and a restore need only such tasks.
func TestTasksWithAShortAnswerRunWithAnyDocker(t *testing.T) {
	docker, task := dockerOfVersion("Docker version 28.0.1, build a"), Task{Command: []string{"cat"}}
	require.NoError(t, docker.RunUntilOutput(t.Context(), task))
	answer, err := docker.Run(t.Context(), task)
	require.NoError(t, err)
	require.Equal(t, "data", answer)
}
