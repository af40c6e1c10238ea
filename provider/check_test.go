package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/describe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

func list(entries ...any) []any { return entries }

func settings(addon, name string, value any) inputs {
	return inputs{"addonSettings": inputs{addon: inputs{name: value}}}
}

func TestClusterInputsThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for _, c := range []struct {
		given inputs
		want  string
	}{
		{inputs{"clusterName": ".."}, "clusterName: .*letters, digits"},
		{inputs{"clusterName": "--all"}, "clusterName: .*letters, digits"},
		{inputs{"clusterName": "delete"}, "clusterName: .*reserved"},
		{inputs{"clusterName": "other-m02"}, "clusterName: .*another cluster's node"},
		{inputs{"memry": 1}, `memry: .*did you mean "memory"`},
		{inputs{"memory": 8}, "memory: 8 MB is below the minimum of 1800"},
		{inputs{"memory": "lots"}, `memory: .*such as "8g"`},
		{inputs{"memory": 1e18}, "memory: "},
		{inputs{"cpus": 1.5}, "cpus: .*whole number"},
		{inputs{"cpus": "no-limit", "driver": "ssh", "sshIpAddress": "192.0.2.1"}, "cpus: .*docker or podman"},
		{inputs{"nodes": 101}, "nodes: .*1 to 100"},
		{inputs{"nodes": 2, "ha": true}, "nodes: ha needs at least 3"},
		{inputs{"nodes": 2, "staticIp": "192.168.200.200"}, "staticIp: .*nodes"},
		{inputs{"nodes": 2, "ports": list("8080:80")}, "ports: .*one host port"},
		{inputs{"nodes": 2, "cni": "bridge"}, "cni: .*second node"},
		{inputs{"cni": "false", "containerRuntime": "containerd"}, "cni: .*needs a CNI"},
		{inputs{"cni": "calicco"}, `cni: .*did you mean "calico"`},
		{inputs{"cni": "./missing.yaml"}, "cni: .*manifest"},
		{inputs{"addons": list("metric-server", "metalib")}, `(?s)"metrics-server".*"metallb"`},
		{inputs{"addons": list("metrics-servers")}, `addons: .*did you mean "metrics-server"`},
		{inputs{"addons": list("ingress,registri")}, `addons: "registri" .*did you mean "registry"`},
		{inputs{"mountString": "/srv/app:/data"}, "mountString: would look empty.* over /data; .*/host/data"},
		{inputs{"mountString": "/srv/app:/tmp/hostpath_pv/a/:ro", "driver": "podman"}, "mountString: would look empty"},
		{inputs{"mountString": "/srv/app:/tmp/"}, "mountString: would hide /tmp"},
		{inputs{"mountString": "/srv/app:/var"}, "mountString: would hide /var/"},
		{inputs{"mountString": "/srv/app:/"}, "mountString: would hide"},
		{
			inputs{"files": list(inputs{"path": "/var/lib/kubelet/config.yaml", "content": ""})},
			"files: .*belongs to minikube",
		},
		{
			inputs{"subnet": "192.168.60.0/24", "loadBalancerRange": "192.168.60.2-192.168.60.250"},
			"loadBalancerRange: holds the address .* up to 192.168.60.2;",
		},
		{
			inputs{"nodes": 3, "loadBalancerRange": "192.168.60.4-192.168.60.250"},
			"loadBalancerRange: holds the address .* up to 192.168.60.4;",
		},
		{
			inputs{"addons": slices.Repeat(list(strings.Repeat("x,", 400)), 5)},
			"addons: .*between commas; the limit is 1000",
		},
		{inputs{"driver": "podman", "rootless": true}, "rootless: does not work with the podman driver"},
		{inputs{"addons": list("efk")}, "addons: .*withdrawn"},
		{inputs{"addons": "ingress"}, "addons: must be a list"},
		{inputs{"addons": slices.Repeat(list("ingress"), 1001)}, "addons: .*limit is 1000"},
		{inputs{"loadBalancerRange": "192.168.49.10-20"}, "loadBalancerRange: .*IPv4 addresses, such as"},
		{inputs{"loadBalancerRange": "fd00::/120"}, "loadBalancerRange: .*IPv4"},
		{inputs{"loadBalancerRange": "10.96.0.0/28"}, "loadBalancerRange: overlaps serviceClusterIpRange"},
		{
			inputs{"loadBalancerRange": "192.168.49.8/30", "subnet": "192.168.60.0"},
			"loadBalancerRange: .*not within .*192.168.60.0/24",
		},
		{
			inputs{"loadBalancerRange": "192.168.49.8/30", "staticIp": "192.168.49.9"},
			"loadBalancerRange: holds the node's staticIp",
		},
		{
			inputs{"loadBalancer": true, "driver": "ssh", "sshIpAddress": "192.0.2.1"},
			"loadBalancerRange: is required with the ssh driver",
		},
		{inputs{"loadBalancer": true, "noKubernetes": true}, "loadBalancer: needs Kubernetes"},
		{inputs{"addonSettings": list("ingress")}, "addonSettings: must be a map"},
		{
			settings("ingres", "customCert", "a/b"),
			`ingres is not a known addon; did you mean "ingress"\? The valid names are .*metallb`,
		},
		{
			settings("ingress", "cert", "a/b"),
			"ingress.cert is not a known setting. The valid names are customCert, images, registries",
		},
		{settings("ingress", "customCert", "a\n- --b"), "ingress.customCert must be NAMESPACE/SECRET"},
		{settings("metallb", "images", inputs{"Speakers": "a"}), "metallb.images.Speakers .*Controller, Speaker"},
		{settings("metallb", "images", inputs{"Speaker": "a b"}), "metallb.images.Speaker is not an image name"},
		{
			settings("metallb", "images", inputs{"Speaker": "a", "speaker": "b"}),
			"metallb.images.Speaker has two different values",
		},
		{settings("metallb", "registries", inputs{"Speaker": "a b"}), "metallb.registries.Speaker must be a registry"},
		{
			settings("registry-aliases", "registries", inputs{"CoreDNSPatcher": "a.test"}),
			"can't be set, because minikube's manifest",
		},
		{settings("metallb", "startIp", "192.168.49.10"), "metallb lacks endIp"},
		{settings("default-storageclass", "images", inputs{}), "this addon has no setting"},
		{settings("registry-creds", "dockerUser", "me"), "registry-creds lacks dockerServer, dockerPassword"},
		{settings("registry-creds", "gcrCredentials", "/home/me/key.json"), "must be the JSON in the file"},
		{
			inputs{"autoPauseInterval": 1, "addonSettings": inputs{"auto-pause": inputs{"interval": "2m"}}},
			"addonSettings: contradicts autoPauseInterval",
		},
		{
			inputs{
				"addons":        list("nvidia-driver-installer"),
				"addonSettings": inputs{"registry-aliases": inputs{"images": inputs{"Pause": "a"}}},
			},
			"would also change the addon nvidia-driver-installer",
		},
		{inputs{"driver": "dokcer"}, `driver: .*did you mean "docker"`},
		{inputs{"driver": "docker", "vmDriver": "podman"}, "vmDriver: contradicts driver"},
		{inputs{"driver": "ssh"}, "sshIpAddress: is required"},
		{inputs{"wait": list("apps-running")}, `wait: .*did you mean "apps_running"`},
		{inputs{"wait": list("none", "all")}, "wait: .*contradicts"},
		{inputs{"waitTimeout": "soon"}, "waitTimeout: .*minutes"},
		{inputs{"kubernetesVersion": "1.20.0"}, "kubernetesVersion: .*supported range"},
		{inputs{"kubernetesVersion": "1.99"}, "kubernetesVersion: .*supported range"},
		{inputs{"kubernetesVersion": "0.0.0"}, "kubernetesVersion: .*must be a version"},
		{inputs{"noKubernetes": true, "addons": list("ingress")}, "addons: needs Kubernetes"},
		{inputs{"gpus": "all", "containerRuntime": "containerd"}, "gpus: needs"},
		{inputs{"serviceClusterIpRange": "10.96.0.0"}, "serviceClusterIpRange: .*range"},
		{inputs{"subnet": "8.8.8.0/24"}, "subnet: .*private"},
		{inputs{"subnet": "10.96.1.0/24"}, "subnet: overlaps"},
		{inputs{"staticIp": "192.168.1.1"}, "staticIp: .*2 to 254"},
		{inputs{"apiserverIps": list("192.0.2")}, "apiserverIps: .*IP address"},
		{inputs{"ports": list("80:99999")}, "ports: .*65535"},
		{inputs{"mountString": "data:/data"}, "mountString: .*absolute"},
		{inputs{"mountString": "/data:/x;reboot"}, "mountString: "},
		{inputs{"extraConfig": list("kublet.a=1")}, `extraConfig: .*did you mean "kubelet"`},
		{inputs{"extraConfig": list("kubelet.a=1", "kubelet.a=2")}, "extraConfig: .*two different values"},
		{inputs{"extraConfig": list("kubeadm.skip-phases=$(reboot)")}, "extraConfig: .*shell"},
		{inputs{"extraConfig": list("apiserver.a=\"\n- name: b")}, "extraConfig: .*line break"},
		{inputs{"featureGates": "A=maybe"}, "featureGates: .*Gate=true"},
		{inputs{"dockerEnv": list("A=b;reboot")}, "dockerEnv: .*shell"},
		{inputs{"dockerOpt": list("a=`reboot`")}, "dockerOpt: .*shell"},
		{inputs{"insecureRegistry": list("a;reboot")}, "insecureRegistry: "},
		{inputs{"baseImage": "--privileged"}, "baseImage: "},
		{inputs{"networkPlugin": "kubenet"}, "networkPlugin: .*cni"},
		{inputs{"memory": 8, "cpus": 1, "dnsDomain": "a b"}, "(?s)dnsDomain: .*cpus: .*memory: "},
	} {
		require.Regexp(t, c.want, failures(t, plugin, clusterToken, c.given), c.given)
	}
}

func TestClusterInputsThatAreAccepted(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	for _, given := range []inputs{
		{"cpus": "max", "memory": "no-limit", "driver": " Docker ", "vm": true},
		{"memory": 1000, "kubernetesVersion": "1.27.1", "force": true},
		{"addons": list(), "installAddons": true, "ports": list("8443:8443", "5353:53/udp")},
		{"gpus": "all", "containerRuntime": "docker", "kubernetesVersion": "stable"},
		{
			"vmDriver":         "docker",
			"networkPlugin":    "cni",
			"mount":            true,
			"interactive":      true,
			"output":           "json",
			"enableDefaultCni": true,
		},
		{"wait": list("all", "apps_running"), "mountString": "/my data:/app:ro", "apiserverName": "minikubeCA"},
		{"nodes": unknown, "staticIp": "192.168.200.200", "memory": 8, "force": unknown},
		{"loadBalancer": true, "loadBalancerRange": unknown, "driver": "ssh", "sshIpAddress": "192.0.2.1"},
		{
			"addonSettings": inputs{
				" MetalLB": inputs{
					"startIP": "192.168.49.9", "endIp": "192.168.49.8", "Images": inputs{"speaker": "a:1"},
				},
				"ingress": nil,
			},
		},
		{"addons": property.New([]property.Value{unknown}), "clusterName": unknown},
	} {
		require.Empty(t, failures(t, plugin, clusterToken, given), given)
	}
}

func TestAFailureNeverShowsASecret(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	refused := failures(t, plugin, clusterToken, inputs{"dockerEnv": secretOf(list("KEY=$hunter22"))})
	require.Regexp(t, `^: dockerEnv: "\[secret\]"`, refused)
}

func TestCredentialsAreSecretWhateverTheProgramSays(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	login := inputs{"dockerServer": "a.test", "dockerUser": "me", "DockerPassword": "hunter22"}
	given := properties(inputs{"clusterName": "dev", "addonSettings": inputs{"registry-creds": login}})
	resp, err := plugin.Check(t.Context(), p.CheckRequest{Urn: urn("dev", clusterToken, "dev"), Inputs: given})
	require.NoError(t, err)
	require.Empty(t, resp.Failures)
	require.Equal(t, []string{"hunter22"}, protocol.SecretTexts(property.New(resp.Inputs)))

	refused := failures(t, plugin, clusterToken, settings("registry-creds", "dockerPasword", "hunter22"))
	const want = `^: addonSettings: .*did you mean "dockerPassword"`
	require.Regexp(t, want, refused, "Pulumi would print a named property's value")
	require.NotContains(t, refused, "hunter22")
}

func TestInputsWithNoEffectYetAreWarnedOf(t *testing.T) {
	library := linked.Builtin()
	for want, given := range map[string]inputs{
		"set loadBalancer: true":                {"addons": list("metallb")},
		"no effect while loadBalancer is false": {"loadBalancer": false, "loadBalancerRange": "192.168.49.8/30"},
		"list it in addons":                     settings("ingress", "customCert", "a/b"),
		`^\[\]$`: {
			"loadBalancer":  true,
			"addonSettings": inputs{"metallb": inputs{"registries": inputs{"Speaker": "a.test"}}},
		},
	} {
		require.Regexp(t, want, fmt.Sprint(rules.Check(&library, given).Warnings))
	}
}

func TestCheckedInputsHaveTheirSchemaTypes(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	resp, err := plugin.Check(t.Context(), p.CheckRequest{
		Urn:   urn("dev", clusterToken, "dev"),
		State: properties(inputs{"clusterName": "earlier"}),
		Inputs: properties(
			inputs{
				"nodes":    " 2",
				"force":    "TRUE",
				"mountUid": 1000,
				"ports":    list(80),
				"memory":   "8 GB",
				"addons":   list(),
			},
		),
	})
	require.NoError(t, err)
	require.Equal(t, inputs{
		"clusterName": "earlier",
		"nodes":       2.0,
		"force":       true,
		"mountUid":    "1000",
		"ports":       list("80"),
		"memory":      "8 GB",
		"addons":      []any{},
	}, protocol.PlainMap(resp.Inputs))

	request := p.CreateRequest{Urn: urn("dev", clusterToken, "dev"), Properties: resp.Inputs, DryRun: true}
	preview, err := plugin.Create(t.Context(), request)
	require.NoError(t, err)
	kubeconfig := preview.Properties.Get("kubeconfig")
	require.True(t, kubeconfig.IsComputed(), "a known empty one would mean the user's current cluster")
}

func TestPoolAndImageInputsThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	taint := func(key, effect string) []any { return list(inputs{"key": key, "effect": effect}) }
	for want, given := range map[string]inputs{
		"nodeCount: must be from 0":  {"nodeCount": -1},
		"name: ":                     {"name": "a/b"},
		"clusterName: ":              {"clusterName": ".."},
		`labels: the key "a b"`:      {"labels": inputs{"a b": "c"}},
		`labels: the value "no way"`: {"labels": inputs{"a": "no way"}},
		"labels: .*managed by":       {"labels": inputs{"kubernetes.io/hostname": "x"}},
		`taints: the effect "Never"`: {"taints": taint("a", "Never")},
		"memory: 4 MB is below":      {"memory": 4},
		`cpus: can't be "max"`:       {"cpus": "max"},
		"^$": {
			"nodeCount": 0,
			"taints":    taint("a", " noschedule"),
			"labels":    unknown,
			"memory":    unknown,
			"cpus":      1,
		},
	} {
		given["clusterName"] = cmp.Or(given["clusterName"], any("dev"))
		require.Regexp(t, want, failures(t, plugin, nodePoolToken, given))
	}

	for want, given := range map[string]inputs{
		"give name, archive, or both": {},
		"not an image name":           {"name": "Not Valid"},
		"has a digest":                {"archive": "a.tar", "name": "a@sha256:" + strings.Repeat("1", 64)},
	} {
		given["clusterName"] = "dev"
		require.Contains(t, failures(t, plugin, imageToken, given), want)
	}
	require.Empty(t, failures(t, plugin, imageToken, inputs{"clusterName": unknown, "name": unknown}))
}

func TestAPoolOnAClusterWithoutRoomIsRefusedAtPreview(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	preview := func(token string, given inputs) error {
		_, err := previewCreate(t, plugin, token, "dev", given)
		return err
	}
	pool := inputs{"clusterName": "dev", "clusterId": unknown, "name": "batch"}
	require.NoError(t, preview(clusterToken, inputs{"clusterName": "dev"}))
	require.NoError(t, preview(nodePoolToken, pool))
	require.NoError(t, preview(clusterToken, inputs{"clusterName": "dev", "dockerEnv": list("A=1")}))
	require.ErrorContains(t, preview(nodePoolToken, pool), `set its cni to "kindnet"`)
	require.NoError(t, preview(clusterToken, inputs{"clusterName": "dev", "dockerEnv": list("A=1"), "cni": "kindnet"}))
	require.NoError(t, preview(nodePoolToken, pool))
}

func TestTheTableAndMinikubesFlagsPairUp(t *testing.T) {
	flags := linked.FlagTypes()
	require.Len(t, flags, 102+2)
	require.NoError(t, describe.MatchFlags(options.All, flags))

	flags["brand-new"] = "bool"
	flags["nodes"] = "string"
	delete(flags, "cpus")
	mismatches := describe.MatchFlags(options.All, flags).Error()
	require.Equal(t, 3, strings.Count(mismatches, "\n")+1)
	require.Regexp(t, "(?s)cpus has no flag.*--nodes is a string.*--brand-new has no row", mismatches)
}

func TestEveryInputThatCanReplaceSaysWhy(t *testing.T) {
	for _, o := range options.All {
		if strings.Contains(describe.Needs(o), "replace") {
			require.NotEmpty(t, o.Why, o.Name)
		}
	}
}
