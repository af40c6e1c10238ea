package cluster

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/kube"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

// madeFrom returns a running cluster as minikube would have stored it for the inputs.
func madeFrom(t *testing.T, m *Manager, values options.Values) *Cluster {
	profile := &home.Profile{Home: m.Home, Name: "ours", Record: &home.Record{}}
	profile.Config = &config.ClusterConfig{Name: "ours", Nodes: []config.Node{{ControlPlane: true}}}
	for _, o := range options.All {
		if o.Field != "" {
			require.NoError(t, profile.Store(o, m.Library.Effective(values, o.Name)))
		}
	}
	profile.Config.Driver, profile.Config.KubernetesConfig.KubernetesVersion = "docker", "v1.33.4"
	if values["ha"].Bool() {
		profile.Config.KubernetesConfig.APIServerHAVIP = "192.0.2.254"
	}
	return &Cluster{
		Profile: profile, Driver: "docker", Presence: Present, Status: Running, Version: "v1.33.4",
		machines: &fakeContainers{Profile: profile, f: &fake{}, found: map[string]fakeNode{"ours": {state: job.Running}}}, health: &kube.Health{},
	}
}

func TestWhatAChangeNeeds(t *testing.T) {
	m := newManager(t)
	type changes = map[string]options.Change
	for name, c := range map[string]struct {
		old, next inputs
		want      changes
	}{
		"another spelling":             {inputs{"memory": "8g"}, inputs{"memory": 8192.0}, changes{}},
		"naming what is true already":  {inputs{}, inputs{"cpus": 2.0, "driver": "docker", "cni": "auto", "kubernetesVersion": "1.33.4", "kvmGpu": false}, changes{}},
		"a size":                       {inputs{"memory": "2g"}, inputs{"memory": "3g"}, changes{"memory": options.Live}},
		"back to a fixed default":      {inputs{"cpus": 4.0}, inputs{}, changes{"cpus": options.Live}},
		"no limit":                     {inputs{}, inputs{"cpus": "no-limit"}, changes{"cpus": options.Restart}},
		"a size not known yet":         {inputs{}, inputs{"memory": options.Unknown{}}, changes{"memory": options.Restart}},
		"a port":                       {inputs{}, inputs{"ports": list("8080:80")}, changes{"ports": options.Restart}},
		"a folder":                     {inputs{}, inputs{"mountString": "/data:/data"}, changes{"mountString": options.Restart}},
		"a registry":                   {inputs{}, inputs{"insecureRegistry": list("a.test")}, changes{"insecureRegistry": options.Restart}},
		"a domain":                     {inputs{}, inputs{"dnsDomain": "a.test"}, changes{"dnsDomain": options.Replace}},
		"back to minikube's choice":    {inputs{"memory": "3g"}, inputs{}, changes{"memory": options.Operation}},
		"what the driver never used":   {inputs{"diskSize": "40g"}, inputs{}, changes{"diskSize": options.Operation}},
		"an operation's option":        {inputs{}, inputs{"waitTimeout": "90s"}, changes{"waitTimeout": options.Operation}},
		"taking a name away":           {inputs{"apiserverName": "a.test"}, inputs{}, changes{"apiserverName": options.Live}},
		"a component's flag":           {inputs{}, inputs{"extraConfig": list("kubelet.max-pods=5")}, changes{"extraConfig": options.Restart}},
		"a flag of kubeadm":            {inputs{}, inputs{"extraConfig": list("kubeadm.node-name=x")}, changes{"extraConfig": options.Replace}},
		"an upgrade":                   {inputs{}, inputs{"kubernetesVersion": "1.34"}, changes{"kubernetesVersion": options.Restart}},
		"the minor that it has":        {inputs{}, inputs{"kubernetesVersion": "1.33"}, changes{"kubernetesVersion": options.Operation}},
		"stable":                       {inputs{}, inputs{"kubernetesVersion": "stable"}, changes{"kubernetesVersion": options.Operation}},
		"a downgrade":                  {inputs{}, inputs{"kubernetesVersion": "1.33.1"}, changes{"kubernetesVersion": options.Replace}},
		"a version not known yet":      {inputs{}, inputs{"kubernetesVersion": options.Unknown{}}, changes{"kubernetesVersion": options.Replace}},
		"an addon not known yet":       {inputs{}, inputs{"addons": list(options.Unknown{})}, changes{"addons": options.Live}},
		"a node, with kindnet":         {inputs{"cni": "kindnet"}, inputs{"cni": "kindnet", "nodes": 2.0}, changes{"nodes": options.Live}},
		"a node, by default":           {inputs{}, inputs{"nodes": 2.0}, changes{"nodes": options.Live}},
		"a node, with bridge":          {inputs{"containerRuntime": "docker"}, inputs{"containerRuntime": "docker", "nodes": 2.0}, changes{"nodes": options.Replace}},
		"docker is no longer named":    {inputs{"containerRuntime": "docker"}, inputs{}, changes{"containerRuntime": options.Operation}},
		"docker is no longer needed":   {inputs{"dockerEnv": list("A=1")}, inputs{}, changes{"dockerEnv": options.Restart}},
		"containerd comes to be named": {inputs{}, inputs{"containerRuntime": "containerd"}, changes{}},
		"another runtime":              {inputs{}, inputs{"containerRuntime": "docker"}, changes{"containerRuntime": options.Replace}},
		"an upgrade with ha":           {inputs{"ha": true}, inputs{"ha": true, "kubernetesVersion": "1.34"}, changes{"kubernetesVersion": options.Replace}},
	} {
		old := parse(t, m, c.old).Values
		plan, err := m.Plan(madeFrom(t, m, old), old, parse(t, m, c.next))
		require.NoError(t, err, name)
		require.Equal(t, c.want, plan.Changes, name)
	}
}

func TestAFailedUpgradeCanBeTakenBack(t *testing.T) {
	m := newManager(t)
	c := madeFrom(t, m, nil)
	c.Version, c.Record = "v1.34.3", &home.Record{Pending: []string{"kubernetesVersion"}, PriorVersion: "v1.33.4", Unfinished: true}
	plan, err := m.Plan(c, options.Values{"kubernetesVersion": {"v1.34.3"}}, parse(t, m, inputs{"kubernetesVersion": "1.33.4"}))
	require.NoError(t, err)
	require.Equal(t, options.Restart, plan.Changes["kubernetesVersion"])
}

func TestChangesThatAreRefused(t *testing.T) {
	m := newManager(t)
	for cause, next := range map[string]inputs{
		`go to "1.34" first`: {"kubernetesVersion": "1.35"}, "must not touch": {"dryRun": true},
		"dockerEnv: is for the docker runtime, and the cluster has containerd": {"dockerEnv": list("A=1")},
		"gpus: is for":             {"gpus": "all", "driver": "docker"},
		"dockerOpt: is for":        {"dockerOpt": list("a=1")},
		"registryMirror: is for":   {"registryMirror": list("https://a.test")},
		"insecureRegistry: is for": {"insecureRegistry": list("10.0.0.0/24")},
	} {
		_, err := m.Plan(madeFrom(t, m, nil), nil, parse(t, m, next))
		require.ErrorContains(t, err, cause)
	}
}

func TestStoringKeepsWhatMinikubeAndWeAdded(t *testing.T) {
	m := newManager(t)
	o := options.Named("extraConfig")
	stored := options.Value{"kubelet.housekeeping-interval=5m", "kubelet.max-pods=5"}
	require.Equal(t, stored[:1], m.withAutomatic(o, nil, stored, stored[1:]))
	require.Empty(t, m.withAutomatic(o, nil, stored, stored), "it was declared, so it can be taken away")

	c := madeFrom(t, m, options.Values{"apiserverNames": {"a.test", "1234" + home.ServerNameSuffix}})
	require.NoError(t, c.Store(options.Named("apiserverNames"), nil))
	require.Equal(t, []string{"1234" + home.ServerNameSuffix}, c.Config.KubernetesConfig.APIServerNames)
}

func TestImportYieldsOnlyWhatDiffers(t *testing.T) {
	m := newManager(t)
	declared := parse(t, m, inputs{"cpus": "no-limit", "dnsDomain": "test.internal", "featureGates": "A=true", "memory": 2345.0}).Values
	c := madeFrom(t, m, declared)
	c.Config.KubernetesConfig.FeatureGates += ",KubeletInUserNamespace=true"
	c.Config.Addons = map[string]bool{"ingress": true, "storage-provisioner": true, "metallb": false}
	// As the Terraform provider leaves them.
	c.Config.MountString, c.Config.AutoPauseInterval = "/home:/minikube-host", 0
	want := options.Values{"clusterName": {"ours"}, "driver": {"docker"}, "kubernetesVersion": {"v1.33.4"}, "addons": {"ingress"}}
	maps.Copy(want, declared)
	require.Equal(t, want, m.Inputs(t.Context(), c))
}
