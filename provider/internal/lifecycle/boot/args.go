package boot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil/kverify"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

// StartArgs returns the flags that minikube needs again with every start.
func StartArgs(values options.Values) []string {
	return values.Args(func(o *options.Option) bool { return o.Resend })
}

// CreateArgs returns the command that makes the cluster. Addons follow in a job of their own,
// because `start` only warns when one fails.
func CreateArgs(library *options.Library, values options.Values) []string {
	values = maps.Clone(values)
	values[options.ContainerRuntime] = library.Effective(values, options.ContainerRuntime)
	if wait := values[options.Wait]; wait != nil {
		values[options.Wait] = waitList(wait)
	}
	if flags := values[options.ExtraConfig]; flags != nil {
		flags = linked.WithMounts(flags, options.FilesRead(flags, values[options.Files].Files()))
		release := library.Effective(values, options.KubernetesVersion).String()
		domain := library.Effective(values, options.DnsDomain).String()
		values[options.ExtraConfig] = linked.WithEtcdCarrier(flags, release, domain)
	}
	if subnet := library.WantedSubnet(values); subnet != nil {
		values[options.Subnet] = subnet
	}
	if !options.Named(options.BaseImage).UsedBy(cmp.Or(library.Effective(values, options.Driver).String(), "docker")) {
		delete(values, "baseImage") // minikube would refuse it; Check has warned
	}
	args := append([]string{"start"}, values.Args(func(o *options.Option) bool { return o.Name != options.Addons && o.Name != options.ClusterName })...)

	// This machine's version setting must not decide whether there is Kubernetes at all.
	ambient := library.Unset(options.Named(options.KubernetesVersion)).String()
	switch {
	case values[options.NoKubernetes].Bool() && ambient != "":
		args = append(args, "--kubernetes-version=")
	case values[options.KubernetesVersion] == nil && "v"+strings.TrimPrefix(ambient, "v") == constants.NoKubernetesVersion:
		args = append(args, "--kubernetes-version=stable")
	}
	return args
}

// restartArgs returns the command that starts an existing cluster as its profile describes it.
// Naming the driver, runtime, version and mount keeps this machine's settings from changing them.
func restartArgs(p *home.Profile, awaited options.Value) []string {
	args := []string{
		"start", "--driver=" + p.Driver, "--container-runtime=" + p.KubernetesConfig.ContainerRuntime,
		"--kubernetes-version=" + p.KubernetesConfig.KubernetesVersion, "--mount-string=" + p.MountInUse(),
	}
	if p.HasKubernetes() {
		args = append(args, options.Named(options.Wait).Args(waitList(awaited))...)
	}
	return append(args, p.Record.StartArgs...)
}

// waitList returns the wait option as minikube needs it. Among other entries, it would ignore "all".
func waitList(wait options.Value) options.Value {
	switch {
	case wait == nil:
		return kverify.DefaultWaitList
	case slices.Contains(wait, "all"):
		return options.Value{"all"}
	}
	return wait
}
