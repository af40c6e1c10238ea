package simulation

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// loginDigests is the script that tells which registry logins a node has.
func (v *fakeVolume) loginDigests() string {
	if v.logins["response.json"] == "" {
		return ""
	}
	setup := v.logins["config.json"] + v.logins["provider"] + v.logins["generator"]
	return fmt.Sprintf("%x %x", sha256.Sum256([]byte(setup)), sha256.Sum256([]byte(v.logins["response.json"])))
}

// installLogins is the script that installs registry logins. It restarts a kubelet whose settings have changed.
func (f *fake) installLogins(machine string, files map[string]string) {
	volume := f.volumes[machine]
	changed := volume.logins["config.json"] != files["config.json"]
	volume.logins = files
	if changed && f.nodes[machine].kubelet != (kubeSettings{}) {
		f.startKubelet(machine)
	}
}

// logIn gives the host a login for these registries, and for no other.
func (s *stack) logIn(password string, registries ...string) {
	auths := inputs{}
	for _, registry := range registries {
		auths[registry] = inputs{"username": "me", "password": password}
	}
	folder := s.t.TempDir()
	require.NoError(
		s.t,
		os.WriteFile(filepath.Join(folder, "config.json"), []byte(encode(inputs{"auths": auths})), 0o600),
	)
	s.t.Setenv("DOCKER_CONFIG", folder)
}

// passwordsIn returns the passwords in the file's field, by registry.
func (s *stack) passwordsIn(file, field string) map[string]string {
	passwords := map[string]string{}
	if file == "" {
		return passwords
	}
	var fields map[string]json.RawMessage
	require.NoError(s.t, json.Unmarshal([]byte(file), &fields))
	var logins map[string]struct{ Password string }
	require.NoError(s.t, json.Unmarshal(fields[field], &logins))
	for registry, login := range logins {
		passwords[registry] = login.Password
	}
	return passwords
}

// requireLogins requires that a node has the host's present password for each listed registry, and no other.
func (s *stack) requireLogins(machine string, values options.Values) {
	wanted := map[string]string{}
	for _, registry := range values[options.RegistryLogins] {
		config, err := os.ReadFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"))
		require.NoError(s.t, err)
		wanted[registry] = s.passwordsIn(string(config), "auths")[registry]
	}
	require.Equal(s.t, wanted, s.passwordsIn(s.volumes[machine].logins["response.json"], "auth"), machine)
}

func TestLoginsReachEveryNodeAndFollowTheHost(t *testing.T) {
	onEachDriver(t, func(t *testing.T, s *stack) {
		s.logIn("first-password", "a.test", "b.test", "unlisted.test")
		s.upTo(inputs{"registryLogins": list("a.test", "b.test")})
		s.pool = batchPool(1)
		s.upTo(nil)
		s.upTo(inputs{"nodes": 2.0})
		planted, booted := s.mark(), s.nodes["ours"].booted

		s.logIn("second-password", "a.test", "b.test")
		require.Equal(t, update, s.upTo(nil).cluster, "a changed token is renewed")
		s.volumes["ours-m02"].logins = nil
		require.Equal(t, update, s.upTo(nil).cluster, "a pool's node that has lost them heals")

		err := filepath.WalkDir(s.site.Home.Dir, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path) // A folder has no content.
			require.NotContains(t, string(content), "-password", path)
			return err
		})
		require.NoError(t, err)

		s.upTo(inputs{"registryLogins": list("b.test")})
		s.upTo(inputs{"registryLogins": nil})
		require.False(t, s.site.Profile("ours").Record.NodesHaveLogins)
		require.Equal(t, booted, s.nodes["ours"].booted)
		s.requireIntact(planted)
	})
}

func TestAMissingLoginIsRefusedButLetsTheClusterStop(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		const refusal = "registryLogins: this machine has no login for a.test; run `docker login a.test`"
		requireRefused := func() {
			t.Helper()
			_, err := s.preview()
			require.ErrorContains(t, err, refusal)
		}
		s.logIn("first")
		s.change(inputs{"registryLogins": list("a.test")})
		requireRefused()

		s.logIn("first", "a.test")
		s.upTo(nil)
		s.logIn("first")
		requireRefused()

		undo := s.remember()
		s.change(inputs{"dnsDomain": "other.test"})
		requireRefused()
		undo()

		s.upTo(inputs{"running": false})
		s.upTo(inputs{"registryLogins": nil})
		s.upTo(inputs{"running": true})
	})
}

func TestLoginsAreRefusedWhereTheyCannotWork(t *testing.T) {
	for refusal, changed := range map[string]inputs{
		"and so does extraConfig":  {"extraConfig": list("kubelet.image-credential-provider-bin-dir=/opt/own")},
		"needs Kubernetes v1.26.0": {"kubernetesVersion": "1.25.16", "force": true},
		"has noKubernetes":         {"noKubernetes": true, "kubernetesVersion": nil, "cni": nil},
		"with the ssh driver":      {"driver": "ssh", "sshIpAddress": "192.0.2.1", "memory": nil},
		"over plain HTTP":          {"registryLogins": list("docker.io"), "registryMirror": list("http://mirror.test")},
	} {
		t.Run(refusal, func(t *testing.T) {
			withStack(t, containerDriver, func(t *testing.T, s *stack) {
				s.logIn("first", "a.test")
				s.change(inputs{"registryLogins": list("a.test")})
				s.change(changed)
				_, err := s.preview()
				require.ErrorContains(t, err, refusal)
			})
		})
	}
}
