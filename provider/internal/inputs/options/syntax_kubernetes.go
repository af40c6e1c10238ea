package options

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Drivers lists minikube's drivers on all systems, so that the schema is the same on each.
var Drivers = []string{
	"docker", "hyperkit", "hyperv", "krunkit", "kvm2", "none", "parallels", "podman", "qemu2", "ssh", "vfkit",
	"virtualbox", "vmware",
}

// Runtimes lists the container runtimes.
var Runtimes = []string{"containerd", "crio", "docker"}

// NamedCNIs lists the values of cni that are not the path of a manifest.
var NamedCNIs = []string{"auto", "bridge", "calico", "cilium", "false", "flannel", "kindnet"}

var (
	driverName     = Syntax{Type: String, parse: parseDriver}
	runtimeName    = Syntax{Type: String, parse: parseRuntime}
	waitComponents = Syntax{Type: List, parse: parseWaitComponent, splitsAtCommas: true}
	extraConfig    = Syntax{Type: List, parse: extraConfigEntry, keyed: true, Repeated: true}
	dockerEnv      = Syntax{Type: List, parse: environmentEntry, keyed: true, Repeated: true}
	dockerOpt      = Syntax{Type: List, parse: shellQuoted, ordered: true, Repeated: true}
)

func parseDriver(text string, _ *Library) (string, error) {
	return choose(text, Drivers, map[string]string{"kvm": "kvm2", "qemu": "qemu2", "generic": "ssh", "native": "none"})
}

func parseRuntime(text string, _ *Library) (string, error) {
	return choose(text, Runtimes, map[string]string{"cri-o": "crio"})
}

func parseWaitComponent(text string, l *Library) (string, error) {
	return choose(text, l.WaitChoices(), map[string]string{"true": "all", "false": "none"})
}

// WaitChoices lists the entries that the option wait takes.
func (l *Library) WaitChoices() []string {
	return append([]string{"all", "none"}, l.WaitComponents...)
}

// addonName parses an addon's name. A renamed addon gets its present name.
func addonName(text string, l *Library) (string, error) {
	successor, retired := l.RenamedAddons[strings.ToLower(text)]
	if !retired {
		return choose(text, l.Addons, nil)
	}
	if successor == "" {
		return "", errors.New("was withdrawn by minikube; remove it")
	}
	return successor, nil
}

// cniName parses one of NamedCNIs, or the path of a manifest.
func cniName(text string, _ *Library) (string, error) {
	name, err := choose(text, NamedCNIs, map[string]string{"true": "kindnet"})
	looksLikeAPath := strings.ContainsAny(text, `./\`)
	if err != nil && looksLikeAPath {
		return text, nil
	}
	return name, err
}

var (
	// settingKey matches the name of a flag or of an environment variable.
	settingKey = regexp.MustCompile(`^\w[\w.-]*$`)
	gateName   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
)

// extraConfigEntry parses COMPONENT.FLAG=VALUE.
func extraConfigEntry(text string, l *Library) (string, error) {
	setting, value, hasValue := strings.Cut(text, "=")
	component, flag, _ := strings.Cut(strings.TrimSpace(setting), ".")
	flag = strings.TrimLeft(flag, "-")
	value = strings.TrimSpace(value)
	if !hasValue || !settingKey.MatchString(flag) {
		return "", errors.New(`must be COMPONENT.FLAG=VALUE, such as "kubelet.max-pods=50"`)
	}

	component, err := choose(component, l.Components, map[string]string{"proxy": "kube-proxy"})
	if err != nil {
		return "", fmt.Errorf("has a component that %w", err)
	}
	if component == "kubeadm" {
		flag, err = choose(flag, l.KubeadmKeys, nil)
		if err != nil {
			return "", fmt.Errorf("has a kubeadm flag that %w", err)
		}
	}
	if _, err := flagValueParser(component, value)(value, l); err != nil {
		return "", fmt.Errorf("has a value that %w", err)
	}
	return component + "." + flag + "=" + value, nil
}

// flagValueParser returns the parser that keeps a flag's value safe in the place where minikube pastes it.
func flagValueParser(component, value string) parser {
	switch component {
	case "kubeadm":
		return shellWord
	case Kubelet:
		// A pair of quotes is how the kubelet is given an empty value.
		if value == `""` {
			return anyText
		}
		return without(" $\\\"'", "the kubelet's command line")
	}
	return without("\"\\", "a YAML string")
}

// unquotedEnvironment keeps an entry of dockerEnv safe in a shell command with no quotes. minikube does put quotes
// around the entry, but they cancel out.
var unquotedEnvironment = without("$`\"\\ '&;|<>()", "a shell command (in a URL, write it as %XX)")

// environmentEntry parses NAME=VALUE.
func environmentEntry(text string, l *Library) (string, error) {
	name, value, hasValue := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	if !hasValue || !settingKey.MatchString(name) {
		return "", errors.New("must be NAME=VALUE")
	}
	return unquotedEnvironment(name+"="+value, l)
}

// featureGates parses entries such as Gate=true with commas between them. The canonical form has them sorted.
func featureGates(text string, l *Library) (string, error) {
	var gates Value
	for gate := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(gate) == "" {
			continue
		}
		name, value, _ := strings.Cut(gate, "=")
		name = strings.TrimSpace(name)
		enabled, err := parseBool(strings.TrimSpace(value), l)
		if err != nil || !gateName.MatchString(name) {
			return "", errors.New(`must be Gate=true or Gate=false, with commas between gates`)
		}
		gates = append(gates, name+"="+enabled)
	}

	gates = sortedSet(gates)
	if name := repeatedKey(gates); name != "" {
		return "", fmt.Errorf("turns %s both on and off; keep one", name)
	}
	return strings.Join(gates, ","), nil
}
