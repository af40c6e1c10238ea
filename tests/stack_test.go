//go:build e2e

package tests

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// stack is a Pulumi project with one stack, driven through the CLI.
type stack struct {
	*host
	project string
	// resources, variables and outputs make up a YAML program, unless resources is nil.
	resources, config, variables, outputs object
	extraEnv                              []string
}

func (h *host) newStack(name string) *stack {
	s := &stack{
		host:      h,
		project:   filepath.Join(h.folder, name),
		resources: object{},
		config:    object{},
		variables: object{},
		outputs:   object{},
	}
	s.pulumi("stack", "init", "test")
	return s
}

// clusterStack declares the resource "cluster". Changing inputs afterwards changes the program.
func (h *host) clusterStack(project string, inputs object) *stack {
	s := h.newStack(project)
	s.resources["cluster"] = object{"type": "minikube:Cluster", "properties": inputs}
	return s
}

func (s *stack) resource(name string) object { return s.resources[name].(object) }

func (s *stack) inputs(name string) object { return s.resource(name)["properties"].(object) }

const serveVolume = `mkdir -p /www; echo "$HOSTNAME" >/www/index.html; exec httpd -f -p 80 -h /www`

// addWorkloads adds the documented recipe: a Deployment with a bound volume, and a ConfigMap.
func (s *stack) addWorkloads() {
	s.resources["k8s"] = object{"type": "pulumi:providers:kubernetes", "properties": object{
		"kubeconfig":            "${cluster.kubeconfig}",
		"clusterIdentifier":     "${cluster.clusterId}",
		"skipUpdateUnreachable": true,
	}}
	add := func(name, kind string, properties object) {
		properties["metadata"] = object{"name": name, "namespace": "default"}
		s.resources[name] = object{
			"type":       kind,
			"properties": properties,
			"options":    object{"provider": "${k8s}", "deletedWith": "${cluster}"},
		}
	}
	add("settings", "kubernetes:core/v1:ConfigMap", object{"data": object{"colour": "green"}})
	add("claim", "kubernetes:core/v1:PersistentVolumeClaim", object{"spec": object{
		"accessModes": []string{"ReadWriteOnce"}, "resources": object{"requests": object{"storage": "1Mi"}},
	}})
	labels := object{"app": "web"}
	add("web", "kubernetes:apps/v1:Deployment", object{"spec": object{
		"selector": object{"matchLabels": labels},
		"template": object{"metadata": object{"labels": labels}, "spec": object{
			"terminationGracePeriodSeconds": 1,
			"volumes": []object{
				{"name": "data", "persistentVolumeClaim": object{"claimName": "${claim.metadata.name}"}},
			},
			"containers": []object{{
				"name": "web", "image": webImage, "command": []string{"sh", "-c", serveVolume},
				"volumeMounts": []object{{"name": "data", "mountPath": "/data"}},
			}},
		}},
	}})
}

// inWeb runs a script in the Deployment's pod, once that runs.
func (s *stack) inWeb(cluster, script string) (printed string) {
	s.t.Helper()
	s.eventually("the workload runs", func() bool {
		var err error
		printed, err = s.try("kubectl", "--context", cluster, "--namespace=default", "exec", "deployment/web", "--",
			"sh", "-c", script)
		return err == nil
	})
	return printed
}

// markWorkloads writes to the volume, and returns a check that it and the objects are the same ones.
func (s *stack) markWorkloads(cluster string) (requireIntact func()) {
	identities := func() string {
		return s.get(cluster, "deployment,pvc,configmap", ".items[*].metadata.uid", "--namespace=default")
	}
	s.inWeb(cluster, "echo precious >/data/file && sync")
	before := identities()
	return func() {
		s.t.Helper()
		require.Equal(s.t, before, identities())
		require.Equal(s.t, "precious", s.inWeb(cluster, "cat /data/file || true"))
	}
}

// pathWithoutMinikube proves, in every test, that the provider needs no minikube program.
func pathWithoutMinikube() string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, "minikube"))
		return err == nil
	})
	return "PATH=" + strings.Join(folders, string(filepath.ListSeparator))
}

func (s *stack) pulumiCommand(args ...string) *exec.Cmd {
	if s.resources != nil {
		program, err := json.Marshal(object{
			"name": filepath.Base(
				s.project,
			),
			"runtime":   "yaml",
			"resources": s.resources,
			"config":    s.config,
			"variables": s.variables,
			"outputs":   s.outputs,
		})
		require.NoError(s.t, err)
		s.write(filepath.Join(filepath.Base(s.project), "Pulumi.yaml"), string(program))
	}
	command := s.command("pulumi", append([]string{"--non-interactive"}, args...)...)
	command.Dir, command.Env = s.project, slices.Concat(command.Env, []string{pathWithoutMinikube()}, s.extraEnv)
	return command
}

var noise = regexp.MustCompile(`(?m)^(@ .*|.*from \$PATH.*)\n`)

func (s *stack) pulumi(args ...string) string {
	s.t.Helper()
	printed, err := output(s.pulumiCommand(args...))
	require.NoError(s.t, err, "pulumi %q:\n%s", args, noise.ReplaceAllString(printed, ""))
	return printed
}

func (s *stack) fails(args ...string) string {
	s.t.Helper()
	printed, err := output(s.pulumiCommand(args...))
	require.Error(s.t, err, "pulumi %q should have failed:\n%s", args, printed)
	return printed
}

func (s *stack) up(flags ...string) string {
	s.t.Helper()
	return s.pulumi(append([]string{"up", "--skip-preview"}, flags...)...)
}

func (s *stack) upFails(flags ...string) string {
	s.t.Helper()
	return s.fails(append([]string{"up", "--skip-preview"}, flags...)...)
}

func (s *stack) destroy() string {
	s.t.Helper()
	return s.pulumi("destroy", "--skip-preview")
}

// steps maps each resource that a preview would change to "create", "update", "delete", or
// "replace" with the properties that cause it.
type steps map[string]string

func (s *stack) preview(flags ...string) steps {
	s.t.Helper()
	var plan struct {
		Steps []struct {
			Op, URN        string
			ReplaceReasons []string
		}
		Diagnostics []struct{ Message string }
	}
	require.NoError(s.t, json.Unmarshal([]byte(s.pulumi(append([]string{"preview", "--json"}, flags...)...)), &plan))
	for _, diagnostic := range plan.Diagnostics {
		if strings.Contains(diagnostic.Message, "needs an update") {
			s.t.Log(strings.TrimSpace(diagnostic.Message)) // a failed comparison of steps doesn't say why
		}
	}
	changed := steps{}
	for _, step := range plan.Steps {
		_, name, _ := strings.CutLast(step.URN, "::")
		if !strings.Contains(step.URN, "pulumi:pulumi:Stack") &&
			slices.Contains([]string{"create", "update", "delete", "replace"}, step.Op) {
			changed[name] = strings.Join(
				append([]string{step.Op}, slices.Sorted(slices.Values(step.ReplaceReasons))...),
				" ",
			)
		}
	}
	return changed
}

type resourceState struct {
	URN, ID         string
	Inputs, Outputs object
}

// named returns the resources of that name in the stack's state.
func (s *stack) named(name string) []resourceState {
	s.t.Helper()
	var export struct {
		Deployment struct{ Resources []resourceState }
	}
	require.NoError(s.t, json.Unmarshal([]byte(s.pulumi("stack", "export", "--show-secrets")), &export))
	return slices.DeleteFunc(export.Deployment.Resources,
		func(r resourceState) bool { return !strings.HasSuffix(r.URN, "::"+name) })
}

// state returns a resource with its secrets in the clear, or nil.
func (s *stack) state(name string) *resourceState {
	s.t.Helper()
	found := s.named(name)
	if len(found) == 0 {
		return nil
	}
	resource := found[0]
	for key, value := range resource.Outputs {
		if secret, isObject := value.(object); isObject && secret["plaintext"] != nil {
			var plain any
			require.NoError(s.t, json.Unmarshal([]byte(secret["plaintext"].(string)), &plain))
			resource.Outputs[key] = plain
		}
	}
	return &resource
}

func (r *resourceState) text(output string) string {
	text, _ := r.Outputs[output].(string)
	return text
}

// requireKubeconfigWorks uses the text as the only kubeconfig there is.
func (h *host) requireKubeconfigWorks(kubeconfig, node string) {
	h.t.Helper()
	require.Contains(h.t,
		h.run("kubectl", "--kubeconfig", h.write("output-kubeconfig", kubeconfig), "get", "nodes", "-o", "name"),
		"node/"+node)
}
