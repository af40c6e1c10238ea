package simulation

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/operation"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/reconcile"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/workflow/loops"
)

// madeFrom returns a running cluster as minikube would have stored it for the inputs.
func madeFrom(t *testing.T, m *observe.Site, values options.Values) *observe.Cluster {
	profile := &home.Profile{Home: m.Home, Name: "ours", Record: &home.Record{}}
	profile.Config = &home.Config{
		Name: "ours", Nodes: []config.Node{{ControlPlane: true}},
	}
	for _, o := range options.All {
		if o.Field != "" {
			require.NoError(t, profile.Store(o, m.Library.Effective(values, o.Name)))
		}
	}
	profile.Driver, profile.KubernetesConfig.KubernetesVersion = "docker", "v1.33.4"
	if values["ha"].Bool() {
		profile.KubernetesConfig.APIServerHAVIP = "192.0.2.254"
	}
	f := plugFake(t, m)
	f.nodes["ours"] = &fakeNode{id: "id", driver: containerDriver, state: job.Running}
	c := &observe.Cluster{
		Profile:  profile,
		Site:     m,
		Driver:   "docker",
		Presence: observe.Present,
		Status:   observe.Running,
		Version:  "v1.33.4",
		Health:   &kube.Health{},
	}
	f.findMachines(c)
	return c
}

func (f *fake) findMachines(c *observe.Cluster) {
	var err error
	c.Machines, err = machines.Find(f.t.Context(), machines.Search{
		Driver: containerDriver,
		Engine: container.Client{Program: containerDriver, Runner: f.engine},
		Jobs:   job.Client{Store: &home.Store{Profile: c.Profile}},
	})
	require.NoError(f.t, err)
}

func planOf(t *testing.T, c *observe.Cluster, old options.Values, next inputs) (reconcile.Plan, error) {
	s := spec.Resolve(c, old, parse(t, c.Site, next))
	s.Preview = true
	plan, err := loops.ForCluster(s).Plan(t.Context(), c)
	if err != nil || plan.Needs() == reconcile.Replace {
		return plan, err
	}
	return plan, plan.Refusal()
}

func TestWhatAChangeNeeds(t *testing.T) {
	m := newSite(t)
	type changes = map[string]reconcile.Need
	for name, c := range map[string]struct {
		old, next inputs
		want      changes
	}{
		"another spelling": {
			inputs{"memory": "8g"}, inputs{"memory": 8192.0}, changes{},
		},
		"naming what is true already": {
			inputs{},
			inputs{"cpus": 2.0, "driver": "docker", "cni": "auto", "kubernetesVersion": "1.33.4", "kvmGpu": false},
			changes{},
		},
		"a size": {
			inputs{"memory": "2g"}, inputs{"memory": "3g"}, changes{"memory": reconcile.Live},
		},
		"back to a fixed default": {
			inputs{"cpus": 4.0}, inputs{}, changes{"cpus": reconcile.Live},
		},
		"no limit": {
			inputs{}, inputs{"cpus": "no-limit"}, changes{"cpus": reconcile.Restart},
		},
		"a size not known yet": {
			inputs{}, inputs{"memory": options.Unknown{}}, changes{"memory": reconcile.Restart},
		},
		"a port": {
			inputs{}, inputs{"ports": list("8080:80")}, changes{"ports": reconcile.Restart},
		},
		"a folder": {
			inputs{}, inputs{"mountString": "/data:/data"}, changes{"mountString": reconcile.Restart},
		},
		"a registry": {
			inputs{}, inputs{"insecureRegistry": list("a.test")}, changes{"insecureRegistry": reconcile.Restart},
		},
		"a domain": {
			inputs{}, inputs{"dnsDomain": "a.test"}, changes{"dnsDomain": reconcile.Replace},
		},
		"back to minikube's choice": {
			inputs{"memory": "3g"}, inputs{}, changes{"memory": reconcile.Nothing},
		},
		"what the driver never used": {
			inputs{"diskSize": "40g"}, inputs{}, changes{"diskSize": reconcile.Nothing},
		},
		"an operation's option": {
			inputs{}, inputs{"waitTimeout": "90s"}, changes{"waitTimeout": reconcile.Nothing},
		},
		"taking a name away": {
			inputs{"apiserverName": "a.test"}, inputs{}, changes{"apiserverName": reconcile.Live},
		},
		"a component's flag": {
			inputs{}, inputs{"extraConfig": list("kubelet.max-pods=5")}, changes{"extraConfig": reconcile.Live},
		},
		"a flag of etcd": {
			inputs{}, inputs{"extraConfig": list(etcdQuota)}, changes{"extraConfig": reconcile.Restart},
		},
		"a flag of kubeadm": {
			inputs{}, inputs{"extraConfig": list("kubeadm.node-name=x")}, changes{"extraConfig": reconcile.Replace},
		},
		"an upgrade": {
			inputs{}, inputs{"kubernetesVersion": "1.34"}, changes{"kubernetesVersion": reconcile.Restart},
		},
		"the minor that it has": {
			inputs{}, inputs{"kubernetesVersion": "1.33"}, changes{"kubernetesVersion": reconcile.Nothing},
		},
		"stable": {
			inputs{}, inputs{"kubernetesVersion": "stable"}, changes{"kubernetesVersion": reconcile.Nothing},
		},
		"a downgrade": {
			inputs{}, inputs{"kubernetesVersion": "1.33.1"}, changes{"kubernetesVersion": reconcile.Replace},
		},
		"a version not known yet": {
			inputs{}, inputs{"kubernetesVersion": options.Unknown{}}, changes{"kubernetesVersion": reconcile.Replace},
		},
		"an addon not known yet": {
			inputs{}, inputs{"addons": list(options.Unknown{})}, changes{"addons": reconcile.Live},
		},
		"a node, with kindnet": {
			inputs{"cni": "kindnet"}, inputs{"cni": "kindnet", "nodes": 2.0}, changes{"nodes": reconcile.Live},
		},
		"a node, by default": {
			inputs{}, inputs{"nodes": 2.0}, changes{"nodes": reconcile.Live},
		},
		"a node, with bridge": {
			inputs{"containerRuntime": "docker"}, inputs{"containerRuntime": "docker", "nodes": 2.0},
			changes{"nodes": reconcile.Replace},
		},
		"docker is no longer named": {
			inputs{"containerRuntime": "docker"}, inputs{}, changes{"containerRuntime": reconcile.Nothing},
		},
		"docker is no longer needed": {
			inputs{"dockerEnv": list("A=1")}, inputs{}, changes{"dockerEnv": reconcile.Restart},
		},
		"containerd comes to be named": {
			inputs{}, inputs{"containerRuntime": "containerd"}, changes{},
		},
		"another runtime": {
			inputs{}, inputs{"containerRuntime": "docker"}, changes{"containerRuntime": reconcile.Replace},
		},
		"an upgrade with ha": {
			inputs{"ha": true}, inputs{"ha": true, "kubernetesVersion": "1.34"},
			changes{"kubernetesVersion": reconcile.Replace},
		},
	} {
		old := parse(t, m, c.old).Values
		plan, err := planOf(t, madeFrom(t, m, old), old, c.next)
		require.NoError(t, err, name)
		require.Equal(t, c.want, plan.Edits(), name)
	}
}

func TestAFailedUpgradeCanBeTakenBack(t *testing.T) {
	m := newSite(t)
	c := madeFrom(t, m, nil)
	c.Version = "v1.34.3"
	c.Record = &home.Record{
		Pending:     []string{"kubernetesVersion"},
		LastWorking: map[string]options.Value{"kubernetesVersion": {"v1.33.4"}},
		Unfinished:  true,
	}
	plan, err := planOf(t, c, options.Values{"kubernetesVersion": {"v1.34.3"}}, inputs{"kubernetesVersion": "1.33.4"})
	require.NoError(t, err)
	require.Equal(t, reconcile.Restart, plan.Edits()["kubernetesVersion"])
}

func TestChangesThatAreRefused(t *testing.T) {
	m := newSite(t)
	for cause, next := range map[string]inputs{
		`go to "1.34" first`: {"kubernetesVersion": "1.35"}, "must not touch": {"dryRun": true},
		"dockerEnv: is for the docker runtime, and the cluster has containerd": {"dockerEnv": list("A=1")},
		"gpus: is for":             {"gpus": "all", "driver": "docker"},
		"dockerOpt: is for":        {"dockerOpt": list("a=1")},
		"registryMirror: is for":   {"registryMirror": list("https://a.test")},
		"insecureRegistry: is for": {"insecureRegistry": list("10.0.0.0/24")},
	} {
		_, err := planOf(t, madeFrom(t, m, nil), nil, next)
		require.ErrorContains(t, err, cause)
	}
}

func TestStoringKeepsWhatMinikubeAndWeAdded(t *testing.T) {
	m := newSite(t)
	o := options.Named("extraConfig")
	stored := options.Value{"kubelet.housekeeping-interval=5m", "kubelet.max-pods=5"}
	has := madeFrom(t, m, options.Values{o.Name: stored})
	require.Equal(t, stored[:1], (&spec.Cluster{Old: options.Values{o.Name: stored[1:]}}).WithAutomatic(has, o, nil))
	require.Empty(
		t,
		(&spec.Cluster{Old: options.Values{o.Name: stored}}).WithAutomatic(has, o, nil),
		"it was declared, so it can be taken away",
	)

	c := madeFrom(t, m, options.Values{"apiserverNames": {"a.test", "1234" + home.ServerNameSuffix}})
	require.NoError(t, c.Store(options.Named("apiserverNames"), nil))
	require.Equal(t, []string{"1234" + home.ServerNameSuffix}, c.KubernetesConfig.APIServerNames)
}

func TestImportYieldsOnlyWhatDiffers(t *testing.T) {
	m := newSite(t)
	declared := parse(
		t,
		m,
		inputs{"cpus": "no-limit", "dnsDomain": "test.internal", "featureGates": "A=true", "memory": 2345.0},
	).Values
	c := madeFrom(t, m, declared)
	c.KubernetesConfig.FeatureGates += ",KubeletInUserNamespace=true"
	c.Addons = map[string]bool{"ingress": true, "storage-provisioner": true, "metallb": false}
	// As the Terraform provider leaves them.
	c.MountString, c.AutoPauseInterval = "/home:/minikube-host", 0
	want := options.Values{
		"clusterName":       {"ours"},
		"driver":            {"docker"},
		"kubernetesVersion": {"v1.33.4"},
		"addons":            {"ingress"},
	}
	maps.Copy(want, declared)
	require.Equal(t, want, loops.Import(t.Context(), c))
}

// failingPlan is a reconciler that can't plan once the run has begun.
type failingPlan struct{}

func (failingPlan) Plan(_ context.Context, c *observe.Cluster) ([]reconcile.Change, error) {
	if c.Record.Unfinished {
		return nil, errors.New("it can't tell")
	}
	return nil, nil
}

func TestAPlanThatFailsInMidRunFailsTheRun(t *testing.T) {
	withStack(t, containerDriver, func(t *testing.T, s *stack) {
		s.upTo(nil)
		old := s.values()
		s.inputs["memory"] = "3g"
		err := s.run(nil, func(ctx context.Context) error {
			_, err := operation.Run(ctx, s.site, "update", s.cluster.Ref, s.request(), func(h *operation.Handle) error {
				require.NoError(t, h.ExaminePresent(ctx))
				wanted := loops.Resolve(h.Cluster, loops.Inputs{Old: old, Next: parse(t, s.site, s.inputs)})
				loop := loops.ForCluster(wanted)
				loop.Reconcilers = append(loop.Reconcilers, failingPlan{})
				return loops.Update(ctx, h, wanted, loop, nil)
			})
			return err
		})
		require.ErrorContains(t, err, "it can't tell")
		s.upTo(nil)
	})
}
