package boot

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/spec"
)

//go:embed complaints.sh
var complaintsScript string

// programs names the program, and the container, of each component that keeps running.
var programs = map[string]string{
	bsutil.Apiserver:         "kube-apiserver",
	bsutil.ControllerManager: "kube-controller-manager",
	bsutil.Scheduler:         "kube-scheduler",
	bsutil.Etcd:              "etcd",
	bsutil.Kubelet:           "kubelet",
	bsutil.Kubeproxy:         "kube-proxy",
}

// complaint is a line from the log of a run that has ended.
type complaint struct{ program, run, line string }

// componentReport is what complaints.sh prints.
type componentReport struct {
	listeners  []string
	complaints []complaint
}

// askComponents asks the first node. A node that does not answer gives an empty report.
func askComponents(ctx context.Context, c *observe.Cluster) componentReport {
	output, _ := c.Machines.Shell(ctx, c.Name, complaintsScript)
	return parseReport(output)
}

func parseReport(output string) componentReport {
	var report componentReport
	for line := range strings.Lines(output) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		switch {
		case fields[0] == "listens" && len(fields) == 2:
			report.listeners = append(report.listeners, fields[1])
		case fields[0] == "said" && len(fields) == 4:
			report.complaints = append(report.complaints, complaint{program: fields[1], run: fields[2], line: fields[3]})
		}
	}
	return report
}

// listens reports whether a program serves a port, which it does only once it has accepted its settings.
func (r componentReport) listens(program string) bool {
	const longestProcessName = 15 // Linux cuts the rest off
	return slices.Contains(r.listeners, program[:min(len(program), longestProcessName)])
}

var (
	fatalLine = regexp.MustCompile(`"command failed"|^Error: |"level":"fatal"|failed to verify flags`)
	// passingTrouble is what a component says while another one, which it needs, is not up yet.
	passingTrouble = regexp.MustCompile(`deadline exceeded|refused|timed out|(i/o|handshake) timeout|forbidden`)
)

// isFatal reports whether the line gives a reason for the run's end that lies in the component itself.
func (c complaint) isFatal() bool {
	return fatalLine.MatchString(c.line) && !passingTrouble.MatchString(c.line)
}

// namedInput returns the input that has a flag, a feature gate or a file which the line refuses, or "".
func (c complaint) namedInput(values options.Values) string {
	// The closing quote also stands for the end of the line, so that no setting matches a longer one.
	says := func(format string, args ...any) bool {
		return strings.Contains(c.line+`"`, fmt.Sprintf(format, args...))
	}
	for _, entry := range values[options.ExtraConfig] {
		setting, value, _ := strings.Cut(entry, "=")
		_, flag, _ := strings.Cut(setting, ".")
		unknown := says(`unknown flag: --%s"`, flag) || says(`flag provided but not defined: -%s"`, flag)
		invalid := says(`invalid argument %q for "--%s"`, value, flag) || says(`invalid value %q for flag -%s:`, value, flag)
		if unknown || invalid {
			return options.ExtraConfig
		}
	}
	for _, gate := range spec.SettingsOf(options.Named(options.FeatureGates), values[options.FeatureGates]) {
		name, enabled, _ := strings.Cut(gate, "=")
		if says(`unrecognized feature gate: %s"`, name) || says(`cannot set feature gate %s to %s`, name, enabled) {
			return options.FeatureGates
		}
	}
	// The kubelet may first start a manifest from before the file had its mount.
	if !c.isFatal() || strings.Contains(c.line, "no such file") {
		return ""
	}
	for _, paths := range options.FilesRead(values[options.ExtraConfig], values[options.Files].Files()) {
		if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(c.line, path) }) {
			return options.Files
		}
	}
	return ""
}

// configuredPrograms maps each program that the values give settings to the input that does so.
func configuredPrograms(values options.Values) map[string]string {
	configured := map[string]string{}
	if values[options.FeatureGates] != nil {
		for _, component := range append([]string{bsutil.Kubelet}, options.ControlPlane...) {
			configured[programs[component]] = options.FeatureGates
		}
	}
	for _, entry := range values[options.ExtraConfig] {
		component, _, _ := strings.Cut(entry, ".")
		if program, runs := programs[component]; runs {
			configured[program] = options.ExtraConfig
		}
	}
	if !options.RunsKubeProxy(values[options.ExtraConfig]) {
		delete(configured, programs[bsutil.Kubeproxy])
	}
	return configured
}
