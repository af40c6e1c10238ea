package logins

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/cli/cli/config/types"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// dockersHubKey is the name under which Docker files a login for Docker Hub. Podman files it under the host's name.
const dockersHubKey = "https://index.docker.io/v1/"

// lookUpMutex makes clusters take turns, because a credential helper may open a keychain's dialog.
var lookUpMutex sync.Mutex

// lookUp returns a registry's entry in the host's configuration. The entry is empty if there is none.
func lookUp(registry string) (types.AuthConfig, error) {
	lookUpMutex.Lock()
	defer lookUpMutex.Unlock()

	file, err := loadHostConfig()
	if err != nil {
		return types.AuthConfig{}, err
	}
	keys := []string{registry}
	if registry == options.DockerHubHost {
		keys = []string{dockersHubKey, registry}
		adoptPodmansHubHelper(file)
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

// adoptPodmansHubHelper files Podman's credential helper for Docker Hub under Docker's key too, unless that key has
// its own. Docker's library looks for the Hub's helper only there.
func adoptPodmansHubHelper(file *configfile.ConfigFile) {
	helper := file.CredentialHelpers[options.DockerHubHost]
	if helper != "" && file.CredentialHelpers[dockersHubKey] == "" {
		file.CredentialHelpers[dockersHubKey] = helper
	}
}

// loadHostConfig reads the first of the login files that exists. Without any, the configuration is empty.
func loadHostConfig() (*configfile.ConfigFile, error) {
	for _, path := range loginFiles() {
		// A bind mount of a missing file leaves a folder, and `su` can leave another user's XDG_RUNTIME_DIR.
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		content, err := os.ReadFile(path)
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
