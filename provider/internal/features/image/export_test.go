package image

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

func TestAFaultyDockerSaveBlamesNoArchive(t *testing.T) {
	config := "blobs/sha256/" + configHex
	manifest := `[{"Config":"` + config + `","Layers":["lower","upper"]}]`
	for _, c := range []struct {
		saved   []byte
		failure error
		want    string
	}{
		{saved: tarOf(t, config, "{}", "manifest.json", manifest), want: "left out the image's layers"},
		{saved: tarOf(t, config, "{}", "upper", "x", "manifest.json", manifest), want: "left out the image's layers"},
		{saved: tarOf(t, config, "{}")[:600], failure: errors.New("no space left"), want: "no space left"},
	} {
		docker := func(_ context.Context, _ []string, _ io.Reader, stdout, _ io.Writer) error {
			_, err := stdout.Write(c.saved)
			return errors.Join(err, c.failure)
		}
		image := &Image{docker: container.Client{Runner: docker}.Images(), tempDir: t.TempDir()}
		for _, export := range []exportFunc{image.exportWhole, image.exportThin(1)} {
			_, err := export(t.Context(), io.Discard, nil)
			require.ErrorContains(t, err, c.want)
			require.NotRegexp(t, "damaged|cut short", err.Error())
		}
	}
}
