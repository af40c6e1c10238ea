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

//go:embed components.sh
var componentsScript string

// programs names the program, and the container, of each component that keeps running.
var programs = map[string]string{
	bsutil.Apiserver:         "kube-apiserver",
	bsutil.ControllerManager: "kube-controller-manager",
	bsutil.Scheduler:         "kube-scheduler",
	bsutil.Etcd:              "etcd",
	bsutil.Kubelet:           "kubelet",
	bsutil.Kubeproxy:         "kube-proxy",
}

// errorLine is a line from a component's log that may tell why one run of the component ended.
type errorLine struct {
	program string
	// run identifies that run: it is the container's ID, or for the kubelet the line's time.
	run  string
	text string
}

// componentReport is what components.sh prints.
type componentReport struct {
	// listeners names the processes that listen on a port.
	listeners []string
	errors    []errorLine
}

// askComponents returns the report of the first node. A node that does not answer gives an empty report.
func askComponents(ctx context.Context, c *observe.Cluster) componentReport {
	output, _ := c.Machines.Shell(ctx, c.Name, componentsScript)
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
			report.errors = append(report.errors, errorLine{program: fields[1], run: fields[2], text: fields[3]})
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
	// transientError matches what a component says while another one, which it needs, is not up yet.
	transientError = regexp.MustCompile(`deadline exceeded|refused|timed out|(i/o|handshake) timeout|forbidden`)
)

// isFatal reports whether the line gives a reason for the run's end that lies in the component itself.
func (e errorLine) isFatal() bool {
	return fatalLine.MatchString(e.text) && !transientError.MatchString(e.text)
}

// refusedInput returns the input that has the flag, the feature gate or the file which the line refuses, or "".
func (e errorLine) refusedInput(values options.Values) string {
	gates := spec.SettingsOf(options.Named(options.FeatureGates), values[options.FeatureGates])
	switch {
	case slices.ContainsFunc(values[options.ExtraConfig], e.refusesFlag):
		return options.ExtraConfig
	case slices.ContainsFunc(gates, e.refusesGate):
		return options.FeatureGates
	case e.refusesFile(values):
		return options.Files
	}
	return ""
}

// refusesFlag reports whether the line refuses an entry of extraConfig, which has the form component.flag=value.
func (e errorLine) refusesFlag(entry string) bool {
	setting, value, _ := strings.Cut(entry, "=")
	_, flag, _ := strings.Cut(setting, ".")
	unknown := e.says(`unknown flag: --%s"`, flag) || e.says(`flag provided but not defined: -%s"`, flag)
	invalid := e.says(`invalid argument %q for "--%s"`, value, flag) ||
		e.says(`invalid value %q for flag -%s:`, value, flag)
	return unknown || invalid
}

// refusesGate reports whether the line refuses a feature gate, which has the form name=value.
func (e errorLine) refusesGate(gate string) bool {
	name, enabled, _ := strings.Cut(gate, "=")
	return e.says(`unrecognized feature gate: %s"`, name) || e.says(`cannot set feature gate %s to %s`, name, enabled)
}

// refusesFile reports whether the line is a fatal error about one of the files that the components' flags name.
func (e errorLine) refusesFile(values options.Values) bool {
	// A missing file is no refusal: the kubelet may first start a manifest from before the file had its mount.
	if !e.isFatal() || strings.Contains(e.text, "no such file") {
		return false
	}
	for _, paths := range options.FilesRead(values[options.ExtraConfig], values[options.Files].Files()) {
		if slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(e.text, path) }) {
			return true
		}
	}
	return false
}

// says reports whether the line has the phrase. A quote at the end of the phrase also matches the end of the line, so
// a phrase can use one to keep a setting's name from matching a longer name.
func (e errorLine) says(format string, args ...any) bool {
	return strings.Contains(e.text+`"`, fmt.Sprintf(format, args...))
}

// configuredPrograms returns, for each program that has settings in the values, the input that holds those settings.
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
