package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

type object = map[string]any

// scratch is a Pulumi stack, a minikube home and a kubeconfig, in a folder of their own.
type scratch struct {
	folder, name string
	inputs       object
	// outputs are those of the last up.
	outputs struct{ Kubeconfig, ID, Driver, Version string }
	api     *kubernetes.Clientset
	// runtime is what the node says that it has.
	runtime string
}

func newScratch(ctx context.Context, name, driver, runtime string) (*scratch, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	own := cmp.Or(os.Getenv("MINIKUBE_HOME"), userHome)
	if filepath.Base(own) != ".minikube" {
		own = filepath.Join(own, ".minikube")
	}
	// Docker Desktop and its kin share the user's home with their engine, and not always the temporary folder.
	if err := os.MkdirAll(filepath.Join(own, "cache"), 0o755); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(own, "selftest")
	if err != nil {
		return nil, err
	}
	s := &scratch{folder: folder, name: name}
	s.outputs.Driver = driver
	s.inputs = object{"clusterName": s.name, "driver": driver, "containerRuntime": runtime, "memory": "2200mb"}
	// The user's settings and CAs are copied, and only the downloads are shared.
	for _, kept := range []string{"config", "certs"} {
		if err := os.CopyFS(s.inHome(kept), os.DirFS(filepath.Join(own, kept))); err != nil &&
			!errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	if err := errors.Join(
		os.MkdirAll(s.inHome(), 0o700),
		os.Symlink(filepath.Join(own, "cache"), s.inHome("cache")),
	); err != nil {
		return nil, err
	}
	_, err = s.pulumi(ctx, "stack", "init", "selftest")
	return s, err
}

func (s *scratch) inHome(path ...string) string {
	return filepath.Join(s.folder, ".minikube", filepath.Join(path...))
}

func (s *scratch) pulumi(ctx context.Context, args ...string) ([]byte, error) {
	program, err := json.Marshal(object{
		"name":      "selftest",
		"runtime":   "yaml",
		"resources": object{"cluster": object{"type": "minikube:Cluster", "properties": s.inputs}},
		"outputs": object{
			"kubeconfig": "${cluster.kubeconfig}",
			"id":         "${cluster.clusterId}",
			"driver":     "${cluster.driverInUse}",
			"version":    "${cluster.serverVersion}",
		},
	})
	if err := errors.Join(err, os.WriteFile(filepath.Join(s.folder, "Pulumi.yaml"), program, 0o600)); err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, "pulumi", append([]string{"--non-interactive", "--color=never"}, args...)...)
	command.Dir, command.Stdout, command.Stderr = s.folder, &stdout, &stderr
	// Ctrl-C reaches Pulumi itself, which must be let finish, or it would not record the cluster.
	command.Cancel = nil
	command.Env = append(
		os.Environ(),
		"MINIKUBE_HOME="+s.inHome(),
		"KUBECONFIG="+filepath.Join(s.folder, "kubeconfig"),
		"PULUMI_BACKEND_URL=file://"+filepath.ToSlash(
			s.folder,
		),
		"PULUMI_CONFIG_PASSPHRASE=",
		"PULUMI_SKIP_UPDATE_CHECK=true",
	)
	if err := command.Run(); err != nil {
		printed := stdout.String() + stderr.String()
		_ = os.WriteFile(filepath.Join(s.folder, "pulumi-"+args[0]+".log"), []byte(printed), 0o600)
		_, complaint, _ := strings.Cut(printed, "error: ")
		return nil, errors.New(cmp.Or(complaint, err.Error()))
	}
	return stdout.Bytes(), nil
}

// up declares the changes, and holds the preview to the kind of step that they should take.
func (s *scratch) up(ctx context.Context, changes object, want string) error {
	maps.Copy(s.inputs, changes)
	if err := s.expect(ctx, want); err != nil {
		return err
	}
	if _, err := s.pulumi(ctx, "up", "--yes", "--skip-preview"); err != nil {
		// A create that failed has no outputs, and its driver matters most then.
		profile, _ := os.ReadFile(s.inHome("profiles", s.name, "config.json"))
		_ = json.Unmarshal(profile, &struct{ Driver *string }{&s.outputs.Driver})
		return err
	}
	printed, err := s.pulumi(ctx, "stack", "output", "--json", "--show-secrets")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(printed, &s.outputs); err != nil {
		return err
	}
	if s.inputs["running"] == false {
		return nil // its kubeconfig opens nothing, so the last client is kept
	}
	access, err := clientcmd.RESTConfigFromKubeConfig([]byte(s.outputs.Kubeconfig))
	if err == nil {
		access.Timeout = requestLimit
		s.api, err = kubernetes.NewForConfig(access)
	}
	return err
}

func (s *scratch) expect(ctx context.Context, want string) error {
	var plan struct{ ChangeSummary map[string]int }
	printed, err := s.pulumi(ctx, "preview", "--json")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(printed, &plan); err != nil {
		return err
	}
	if plan.ChangeSummary[want] == 0 || want == "same" && len(plan.ChangeSummary) > 1 {
		return fmt.Errorf("the preview shows %v, and not %s", plan.ChangeSummary, want)
	}
	return nil
}
