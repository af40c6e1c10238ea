package logins

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/docker/cli/cli/config/types"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// helperTimeout is how long a credential helper may take. That leaves time to answer a keychain's dialog.
const helperTimeout = 2 * time.Minute

// azureTokenUser is the user with which Azure's registries take an identity token as a password.
const azureTokenUser = "00000000-0000-0000-0000-000000000000"

// login is a registry's user and password, in the form in which the kubelet reads them.
type login struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

// hostLogins reads the host's logins when they are first needed, and only once. A credential helper can be slow, and
// can give another token at each call.
type hostLogins struct {
	registries options.Value

	once   sync.Once
	result bundle
	err    error
}

// bundle returns what a node needs in order to use the logins. Its error names each registry that has none.
func (h *hostLogins) bundle(ctx context.Context) (bundle, error) {
	h.once.Do(func() { h.result, h.err = h.read(ctx) })
	return h.result, h.err
}

func (h *hostLogins) read(ctx context.Context) (bundle, error) {
	logins := map[string]login{}
	var failures []error
	for _, registry := range h.registries {
		found, err := readLogin(ctx, registry)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", options.RegistryLogins, err))
		}
		logins[registry] = found
	}
	if len(failures) > 0 {
		return bundle{}, errors.Join(failures...)
	}
	return newBundle(logins)
}

// readLogin returns the host's login for a registry.
func readLogin(ctx context.Context, registry string) (login, error) {
	found, err := lookUpInTime(ctx, registry)
	if err != nil {
		// The error quotes all that a failed helper has printed, which may be the secret.
		reason, _, _ := strings.Cut(err.Error(), ", out:")
		return login{}, fmt.Errorf("the login for %s can't be read: %s; "+
			"repair Docker's config.json or the credential helper, or run `docker login %[1]s`", registry, reason)
	}

	switch {
	case found.IdentityToken != "" && strings.Contains(registry, ".azurecr."):
		return login{Username: azureTokenUser, Password: found.IdentityToken}, nil
	case found.Username != "" && found.Password != "":
		return login{Username: found.Username, Password: found.Password}, nil
	case found.IdentityToken != "" || found.RegistryToken != "":
		return login{}, fmt.Errorf("the login for %s is a token with no password, which Kubernetes can't use; "+
			"run `docker login --username USER %[1]s`, and give a password or an access token", registry)
	}
	return login{}, fmt.Errorf("this machine has no login for %s; run `docker login %[1]s`", registry)
}

// lookUpInTime calls lookUp, but stops waiting for it after helperTimeout. The library can't interrupt a helper.
func lookUpInTime(ctx context.Context, registry string) (types.AuthConfig, error) {
	timedOut := fmt.Errorf("the credential helper gave no answer within %s", helperTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, helperTimeout, timedOut)
	defer cancel()

	var found types.AuthConfig
	done := make(chan error, 1)
	go func() {
		var err error
		found, err = lookUp(registry)
		done <- err
	}()
	select {
	case err := <-done:
		return found, err
	case <-ctx.Done():
		return types.AuthConfig{}, context.Cause(ctx)
	}
}
