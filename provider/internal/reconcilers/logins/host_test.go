//go:build unix

package logins

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// configure gives the host a Docker configuration, and a credential helper named "test" that runs the script.
func configure(t *testing.T, config, helper string) (folder string) {
	folder = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "config.json"), []byte(config), 0o600))
	require.NoError(
		t,
		os.WriteFile(filepath.Join(folder, "docker-credential-test"), []byte("#!/bin/sh\n"+helper), 0o700),
	)
	t.Setenv("DOCKER_CONFIG", folder)
	t.Setenv("DOCKER_AUTH_CONFIG", "")
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	return folder
}

const (
	withHelper  = `{"credsStore": "test"}`
	tokenHelper = `echo '{"Username": "<token>", "Secret": "hidden"}'`
)

func TestReadLogin(t *testing.T) {
	mine := login{Username: "me", Password: "a:b"}
	for name, test := range map[string]struct {
		registry, config, helper string
		want                     login
	}{
		"a plain entry":    {"a.test", `{"auths": {"a.test": {"auth": "bWU6YTpi"}}}`, "", mine},
		"an entry by URL":  {"a.test", `{"auths": {"https://a.test/v1/": {"auth": "bWU6YTpi"}}}`, "", mine},
		"Docker's Hub":     {"docker.io", `{"auths": {"https://index.docker.io/v1/": {"auth": "bWU6YTpi"}}}`, "", mine},
		"Podman's Hub":     {"docker.io", `{"auths": {"docker.io": {"auth": "bWU6YTpi"}}}`, "", mine},
		"a token of Azure": {"a.azurecr.io", withHelper, tokenHelper, login{azureTokenUser, "hidden"}},
		"a helper": {
			"docker.io", withHelper, `echo "{\"Username\": \"me\", \"Secret\": \"for $(cat)\"}"`,
			login{"me", "for https://index.docker.io/v1/"},
		},
		"Podman's helper for the Hub": {
			"docker.io", `{"credHelpers": {"docker.io": "test"}}`,
			`[ "$(cat)" = docker.io ] || { echo credentials not found in native keychain; exit 1; }
			echo '{"Username": "me", "Secret": "a:b"}'`, mine,
		},
		"a registry's own helper": {
			"a.test", `{"credsStore": "missing", "credHelpers": {"a.test": "test"}}`,
			`echo '{"Username": "me", "Secret": "a:b"}'`, mine,
		},
	} {
		t.Run(name, func(t *testing.T) {
			configure(t, test.config, test.helper)
			got, err := readLogin(t.Context(), test.registry)
			require.NoError(t, err)
			require.Equal(t, test.want, got)
		})
	}
}

func TestAnUnusableLoginIsRefusedWithItsFix(t *testing.T) {
	for name, test := range map[string]struct{ config, helper, want string }{
		"another port":       {`{"auths": {"a.test:5000": {"auth": "bWU6YTpi"}}}`, "", "has no login for a.test"},
		"an empty entry":     {`{"auths": {"a.test": {}}}`, "", "has no login for a.test"},
		"an empty keychain":  {withHelper, "echo credentials not found in native keychain; exit 1", "has no login"},
		"a missing helper":   {`{"credsStore": "missing"}`, "", "docker-credential-missing"},
		"a failing helper":   {withHelper, "echo hidden; exit 1", "exit status 1"},
		"a late failure":     {withHelper, tokenHelper + "; exit 1", "can't be read"},
		"a damaged file":     {`{"auths": hidden`, "", "config.json"},
		"an identity token":  {withHelper, tokenHelper, "a token with no password"},
		"a registry's token": {`{"auths": {"a.test": {"registrytoken": "hidden"}}}`, "", "a token with no password"},
	} {
		t.Run(name, func(t *testing.T) {
			configure(t, test.config, test.helper)
			_, err := readLogin(t.Context(), "a.test")
			require.ErrorContains(t, err, test.want)
			require.Regexp(t, "run `docker login .*a.test`", err.Error())
			require.NotContains(t, err.Error(), "hidden")
		})
	}
}

func TestAHelperIsAskedOnceInARun(t *testing.T) {
	folder := configure(t, withHelper, `echo asked >>"$DOCKER_CONFIG/calls"; echo '{"Username": "me", "Secret": "a"}'`)
	host := &hostLogins{registries: []string{"a.test"}}
	for range 3 {
		_, err := host.bundle(t.Context())
		require.NoError(t, err)
	}
	calls, err := os.ReadFile(filepath.Join(folder, "calls"))
	require.NoError(t, err)
	require.Equal(t, "asked\n", string(calls))
}

func TestAWaitForAHelperCanBeCancelled(t *testing.T) {
	configure(t, withHelper, `sleep 1; echo '{"Username": "me", "Secret": "a"}'`)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := readLogin(ctx, "a.test")
	require.ErrorContains(t, err, context.DeadlineExceeded.Error())
}
