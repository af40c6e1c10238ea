package options

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Drivers lists minikube's drivers on all systems, so that the schema is the same on each.
var Drivers = []string{
	"docker", "hyperkit", "hyperv", "krunkit", "kvm2", "none", "parallels", "podman", "qemu2", "ssh", "vfkit", "virtualbox", "vmware",
}

// Runtimes lists the container runtimes.
var Runtimes = []string{"containerd", "crio", "docker"}

var (
	driverName = Syntax{Enum: "Driver", parse: func(text string, _ *Library) (string, error) {
		return choose(text, Drivers, map[string]string{"kvm": "kvm2", "qemu": "qemu2", "generic": "ssh", "native": "none"})
	}}
	runtimeName = Syntax{Enum: "ContainerRuntime", parse: func(text string, _ *Library) (string, error) {
		return choose(text, Runtimes, map[string]string{"cri-o": "crio"})
	}}
	waitComponents = Syntax{Type: List, Enum: "WaitComponent", commas: true, parse: func(text string, l *Library) (string, error) {
		return choose(text, l.WaitChoices(), map[string]string{"true": "all", "false": "none"})
	}}
	extraConfig = Syntax{Type: List, parse: extraConfigEntry, keyed: true, Repeated: true}
	dockerEnv   = Syntax{Type: List, parse: environmentEntry, keyed: true, Repeated: true}
	dockerOpt   = Syntax{Type: List, parse: shellQuoted, ordered: true, Repeated: true}
)

// WaitChoices lists what the wait option takes.
func (l *Library) WaitChoices() []string {
	return append([]string{"all", "none"}, l.WaitComponents...)
}

func addonName(text string, l *Library) (string, error) {
	successor, retired := l.RenamedAddons[strings.ToLower(text)]
	switch {
	case retired && successor == "":
		return "", errors.New("was withdrawn by minikube; remove it")
	case retired:
		return successor, nil
	}
	return choose(text, l.Addons, nil)
}

var NamedCNIs = []string{"auto", "bridge", "calico", "cilium", "false", "flannel", "kindnet"}

func cniName(text string, _ *Library) (string, error) {
	name, err := choose(text, NamedCNIs, map[string]string{"true": "kindnet"})
	if err != nil && strings.ContainsAny(text, `./\`) {
		return text, nil
	}
	return name, err
}

var (
	settingKey = regexp.MustCompile(`^\w[\w.-]*$`)
	gateName   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
)

func extraConfigEntry(text string, l *Library) (string, error) {
	setting, value, hasValue := strings.Cut(text, "=")
	component, key, _ := strings.Cut(strings.TrimSpace(setting), ".")
	key, value = strings.TrimLeft(key, "-"), strings.TrimSpace(value)
	if !hasValue || !settingKey.MatchString(key) {
		return "", errors.New(`must be COMPONENT.FLAG=VALUE, such as "kubelet.max-pods=50"`)
	}
	component, err := choose(component, l.Components, map[string]string{"proxy": "kube-proxy"})
	if err != nil {
		return "", fmt.Errorf("has a component that %w", err)
	}
	switch component {
	case "kubeadm":
		if key, err = choose(key, l.KubeadmKeys, nil); err != nil {
			return "", fmt.Errorf("has a kubeadm flag that %w", err)
		}
		_, err = word(value, l)
	case "kubelet":
		if value != `""` {
			_, err = without(" $\\\"'", "the kubelet's command line")(value, l)
		}
	default:
		_, err = without("\"\\", "a YAML string")(value, l)
	}
	if err != nil {
		return "", fmt.Errorf("has a value that %w", err)
	}
	return component + "." + key + "=" + value, nil
}

func environmentEntry(text string, l *Library) (string, error) {
	name, value, hasValue := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); !hasValue || !settingKey.MatchString(name) {
		return "", errors.New("must be NAME=VALUE")
	}
	// minikube's own quotes around the entry cancel out.
	return without("$`\"\\ '&;|<>()", "a shell command (in a URL, write it as %XX)")(name+"="+value, l)
}

func featureGates(text string, l *Library) (string, error) {
	var gates []string
	for gate := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(gate) == "" {
			continue
		}
		name, value, _ := strings.Cut(gate, "=")
		name = strings.TrimSpace(name)
		enabled, err := boolean.parse(strings.TrimSpace(value), l)
		if err != nil || !gateName.MatchString(name) {
			return "", errors.New(`must be Gate=true or Gate=false, with commas between gates`)
		}
		gates = append(gates, name+"="+enabled)
	}
	slices.Sort(gates)
	gates = slices.Compact(gates)
	if name := repeatedKey(gates); name != "" {
		return "", fmt.Errorf("turns %s both on and off; keep one", name)
	}
	return strings.Join(gates, ","), nil
}
