//go:build e2e

package tests

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
)

// YAML has no hooks, so this program is Go.
func TestFaultsHooks(t *testing.T) {
	const name = "faults-hooks"
	h := newHost(t)
	environment := map[string]string{}
	for _, variable := range h.env {
		key, value, _ := strings.Cut(variable, "=")
		environment[key] = value
	}
	var (
		inputs     = pulumi.Map{"clusterName": pulumi.String(name)}
		backup     string
		containers []string
	)
	program := func(ctx *pulumi.Context) error {
		beforeDelete, err := ctx.RegisterResourceHook("backup", func(args *pulumi.ResourceHookArgs) error {
			volume := name + "_kept_" + args.OldOutputs["clusterId"].StringValue()[:12]
			backup, _ = h.try("docker", "run", "--rm", "--network=none", "--volume", volume+":/volume:ro",
				"--entrypoint=cat", webImage, "/volume/precious")
			return nil
		}, nil)
		if err != nil {
			return err
		}
		onError, err := ctx.RegisterErrorHook("retry", func(*pulumi.ErrorHookArgs) (bool, error) {
			id, _ := h.try("docker", "inspect", "--type=container", "--format={{.Id}}", name)
			containers = append(containers, id)
			h.write("kubeconfig", bystanderKubeconfig)
			return len(containers) == 1, nil
		})
		if err != nil {
			return err
		}
		return ctx.RegisterResource(
			"minikube:index:Cluster",
			"cluster",
			inputs,
			&pulumi.CustomResourceState{},
			pulumi.ResourceHooks(
				&pulumi.ResourceHookBinding{
					BeforeDelete: []*pulumi.ResourceHook{beforeDelete},
					OnError:      []*pulumi.ErrorHook{onError},
				},
			),
		)
	}
	s, err := auto.UpsertStackInlineSource(t.Context(), "test", "hooks", program, auto.EnvVars(environment),
		auto.WorkDir(h.folder))
	require.NoError(t, err)

	h.step("a create that a hook retries goes on with the same cluster", func(t *testing.T) {
		// The kubeconfig breaks once the node is made, which fails the first try late.
		_, path, _ := strings.Cut(
			h.dockerShim(`run*--privileged*--hostname*) echo 'clusters: [' >"`+h.kubeconfig+`" ;;`),
			"=",
		)
		s.Workspace().SetEnvVar("PATH", path)
		_, err := s.Up(t.Context())
		require.NoError(t, err)
		require.Equal(t, []string{h.inspect(name, "{{.Id}}")}, containers)
		h.requireUsable(name, "cluster.local")
		s.Workspace().SetEnvVar("PATH", environment["PATH"])
	})
	h.step("a beforeDelete hook still finds the data", func(t *testing.T) {
		h.markData(name)
		inputs["dnsDomain"] = pulumi.String("second.test")
		_, err := s.Up(t.Context())
		require.NoError(t, err)
		require.Equal(t, "yes", backup)
		require.Empty(t, h.keptVolumes(name))
	})
	// Without the program, Pulumi deletes no resource that has such a hook.
	s.Workspace().SetProgram(func(ctx *pulumi.Context) error {
		_, err := ctx.RegisterResourceHook("backup", func(*pulumi.ResourceHookArgs) error { return nil }, nil)
		return err
	})
	_, err = s.Up(t.Context())
	require.NoError(t, err)
	h.requireGone(name)
}
