package image

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// An exportFunc writes an image with those tags as an archive that a node can load, and returns the ID that the node
// will show for it.
type exportFunc func(ctx context.Context, to io.Writer, tags []string) (string, error)

// errNoLayersSaved explains an archive that `docker save` wrote without an error, and without the image's layers.
var errNoLayersSaved = errors.New("`docker save` reported success and left out the image's layers. " +
	"Docker's containerd image store does that when it got those layers for another image " +
	"(https://github.com/moby/moby/issues/49473). Remove the images that share them and pull or build this one " +
	"again, or update Docker")

// explainSaved turns a fault in the output of a `docker save` that succeeded into an error that blames no archive,
// since the user gave none.
func explainSaved(err error) error {
	var missing missingEntryError
	if errors.Is(err, errNoLayersSaved) || errors.As(err, &missing) {
		return errNoLayersSaved
	}
	return err
}

// An archiveReader reads the image of that name from an archive, or for "" the only one.
type archiveReader func(archive io.Reader, name string) error

// readSource streams the image's archive, or the output of `docker save`, to read.
func (image *Image) readSource(ctx context.Context, read archiveReader) error {
	if image.source.Archive != "" {
		stream, file, err := openArchive(image.source.Archive)
		if err != nil {
			return err
		}
		defer file.Close()
		return read(stream, image.source.Name)
	}

	save := func(ctx context.Context, to io.Writer) error { return image.docker.Save(ctx, image.ID, to) }
	return pipe(ctx, save, func(saved io.Reader) error { return explainSaved(read(saved, "")) })
}

// pipe gives the output of write to read. If write fails first, pipe returns that error as it is, because to read it
// only looks like a damaged stream.
func pipe(ctx context.Context, write func(context.Context, io.Writer) error, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	reader, writer := io.Pipe()
	defer reader.Close()
	written := make(chan error, 1)
	go func() {
		err := write(ctx, writer)
		written <- err
		writer.CloseWithError(err)
	}()

	readErr := read(reader)
	select {
	case writeErr := <-written:
		if writeErr != nil {
			return writeErr
		}
	default:
	}
	return readErr
}

// exportWhole is the exportFunc for an archive with all layers.
func (image *Image) exportWhole(ctx context.Context, to io.Writer, tags []string) (string, error) {
	var id string
	err := image.readSource(ctx, func(archive io.Reader, name string) error {
		var err error
		id, err = retag(to, archive, name, tags)
		return err
	})
	if err != nil {
		return "", err
	}
	if image.source.Archive != "" && id != image.ID {
		return "", fmt.Errorf("the archive %s changed while it was read; run `pulumi up` again", image.source.Archive)
	}
	return id, nil
}

// retag copies an archive, and gives the copy a manifest that lists one image under exactly these tags. That image is
// the one of that name, or for "" the only one. retag returns the image's ID.
func retag(to io.Writer, from io.Reader, name string, tags []string) (string, error) {
	archive := tar.NewWriter(to)
	buffer := make([]byte, copyBufferSize)
	copyEntry := func(header *tar.Header, content io.Reader) error {
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err := io.CopyBuffer(archive, content, buffer)
		return err
	}
	image, err := scanArchive(from, name, copyEntry)
	if err != nil {
		return "", err
	}

	image.RepoTags = tags
	if err := writeJSONEntry(archive, dockerManifestFile, []archivedImage{image}); err != nil {
		return "", err
	}
	return image.id(), archive.Close()
}

// exportThin returns the exportFunc for a thin archive, which omits that many of the image's lowest layers.
func (image *Image) exportThin(omitted int) exportFunc {
	return func(ctx context.Context, to io.Writer, tags []string) (string, error) {
		if image.source.Archive != "" {
			return image.exportThinFromArchive(to, omitted, tags)
		}
		return image.exportThinFromDocker(ctx, to, omitted, tags)
	}
}

func (image *Image) exportThinFromArchive(to io.Writer, omitted int, tags []string) (string, error) {
	stream, file, err := openArchive(image.source.Archive)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return image.ID, writeThinArchive(to, stream, image.archived, omitted, tags)
}

// exportThinFromDocker saves the image to a temporary file and reads that twice, because only the end of Docker's
// output tells which entry is which layer.
func (image *Image) exportThinFromDocker(
	ctx context.Context, to io.Writer, omitted int, tags []string,
) (string, error) {
	saved, err := os.CreateTemp(image.tempDir, "pulumi-image-*.tar")
	if err != nil {
		return "", err
	}
	// The open file is removed at once, so that a kill leaves nothing. Windows refuses that, and removes it at the end.
	_ = os.Remove(saved.Name())
	defer os.Remove(saved.Name())
	defer saved.Close()

	if err := image.docker.Save(ctx, image.ID, saved); err != nil {
		return "", err
	}

	if _, err := saved.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	archived, err := scanArchive(saved, "", nil)
	if err != nil {
		return "", explainSaved(err)
	}
	if !slices.Equal(archived.diffIDs, image.diffIDs) {
		return "", errors.New("its archive has other layers than Docker lists")
	}

	if _, err := saved.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	return archived.id(), writeThinArchive(to, saved, archived, omitted, tags)
}

// writeEntry adds a file to an archive.
func writeEntry(archive *tar.Writer, name string, content []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}

func writeJSONEntry(archive *tar.Writer, name string, document any) error {
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return writeEntry(archive, name, encoded)
}
