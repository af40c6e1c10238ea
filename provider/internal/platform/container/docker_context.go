package container

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
)

// dockerContext is an entry in the output of `docker context inspect`.
type dockerContext struct {
	Endpoints map[string]struct {
		Host          string
		SkipTLSVerify bool
	}
	TLSMaterial map[string][]string
	Storage     struct{ TLSPath string }
}

// FollowContext sets DOCKER_HOST and the TLS variables from Docker's current context, for this process and its
// workers. minikube's library reads only those variables, and would otherwise take a remote engine for a local one.
func FollowContext(ctx context.Context) {
	if os.Getenv(constants.DockerHostEnv) != "" {
		return
	}

	output, err := Client{Program: oci.Docker}.query(ctx, "context", "inspect")
	if err != nil {
		return // without Docker there is no context
	}
	var current [1]dockerContext
	if err := json.Unmarshal([]byte(output), &current); err != nil {
		return
	}

	for name, value := range current[0].variables() {
		_ = os.Setenv(name, value) // Setenv fails only on an invalid name
	}
}

// variables returns the environment variables that select the same engine as the context.
func (d dockerContext) variables() map[string]string {
	engine := d.Endpoints[oci.Docker]
	variables := map[string]string{constants.DockerHostEnv: engine.Host}
	if len(d.TLSMaterial[oci.Docker]) == 0 {
		return variables
	}

	variables[constants.DockerCertPathEnv] = filepath.Join(d.Storage.TLSPath, oci.Docker)
	variables["DOCKER_TLS"] = "1"
	if !engine.SkipTLSVerify {
		variables[constants.DockerTLSVerifyEnv] = "1"
	}
	return variables
}
