package simulation

import (
	"errors"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// fakeImages is what the fake knows of images besides the ID of the host's.
type fakeImages struct {
	// hostImageCPU and hostImageDigests describe the host's image.
	hostImageCPU     string
	hostImageDigests []string
	// registryImage is the ID of the image that a pull brings. A pull fails without it.
	registryImage string
	// inContainerd makes the host keep its images in containerd, where an ID can change while the content does not.
	inContainerd bool
	// hasEmulators lets the engine's kernel, which is for x86_64, run programs for any CPU.
	hasEmulators bool
}

// inspectImage is `docker image inspect`.
func (f *fake) inspectImage(args []string) (output string, err error) {
	err = f.ask("list image", func() error {
		found := container.Image{ID: f.hostImage, RepoDigests: f.hostImageDigests,
			Architecture: f.hostImageCPU}
		switch {
		case f.hostImage == "":
			return errors.New("no such image")
		case args[2] == "--format":
			output = f.hostImage
		default:
			output = encode([]container.Image{found})
		}
		return nil
	})
	return output, err
}

// pullImage is `docker pull` of the host's image.
func (f *fake) pullImage(name string) (string, error) {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(named.String(), named.Name())[1:]
	printed := version + ": Pulling from " + reference.Path(named) + "\n0123456789ab: Pull complete\n"
	return printed, f.change("pull", func() error {
		if f.registryImage == "" {
			return errors.New("pull access denied for " + reference.FamiliarName(named))
		}
		f.hostImage = f.registryImage
		return nil
	})
}

func isCPUScript(script string) bool { return strings.Contains(script, "kind of CPU") }

// probeCPU is the script that asks whether a kernel runs programs for a CPU.
func (f *fake) probeCPU(args []string) string {
	return printIf(!f.hasEmulators && !slices.Contains(args, "x86_64"), "x86_64")
}
