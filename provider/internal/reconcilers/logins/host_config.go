package logins

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/cli/cli/config/types"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// dockersHubKey is the name under which Docker files a login for Docker Hub. Podman files it under the host's name.
const dockersHubKey = "https://index.docker.io/v1/"

// lookUp returns a registry's entry in the host's configuration. The entry is empty if there is none.
func lookUp(registry string) (types.AuthConfig, error) {
	file, err := loadHostConfig()
	if err != nil {
		return types.AuthConfig{}, err
	}
	keys := []string{registry}
	if registry == options.DockerHubHost {
		keys = []string{dockersHubKey, registry}
	}

	for _, key := range keys {
		// The file's own GetAuthConfig turns Podman's key into Docker's, and so would miss Podman's entry.
		entry, err := file.GetCredentialsStore(key).Get(key)
		if err != nil {
			return types.AuthConfig{}, err
		}
		if entry.Username != "" || entry.IdentityToken != "" || entry.RegistryToken != "" {
			return entry, nil
		}
	}
	return types.AuthConfig{}, nil
}

// loadHostConfig reads the first of the login files that exists. Without any, the configuration is empty.
func loadHostConfig() (*configfile.ConfigFile, error) {
	for _, path := range loginFiles() {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		file, err := config.LoadFromReader(bytes.NewReader(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return file, nil
	}
	return configfile.New(""), nil
}

// loginFiles returns the paths at which Docker and Podman keep their logins, with Docker's first.
func loginFiles() []string {
	// A CI job may have no home folder, and then only the variables can name a file.
	home, _ := os.UserHomeDir()
	docker := cmp.Or(os.Getenv("DOCKER_CONFIG"), under(home, ".docker"))
	settings := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), under(home, ".config"))
	paths := []string{
		under(docker, "config.json"),
		os.Getenv("REGISTRY_AUTH_FILE"),
		under(os.Getenv("XDG_RUNTIME_DIR"), "containers/auth.json"),
		under(settings, "containers/auth.json"),
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// under returns the path of a name in a folder. If the folder is "", so is the path, and not a file of the project.
func under(folder, name string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, name)
}
