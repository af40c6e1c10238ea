package linked

import (
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/minikube/cmd/minikube/cmd"
	"k8s.io/minikube/pkg/minikube/config"
)

// StartCommand returns the command `minikube start`.
var StartCommand = sync.OnceValue(func() *cobra.Command {
	commands := cmd.RootCmd.Commands()
	start := slices.IndexFunc(commands, func(c *cobra.Command) bool { return c.Name() == "start" })
	return commands[start]
})

type flagInfo struct {
	// Type is pflag's name for the flag's type, such as "stringSlice".
	Type string
	// Default has one entry, unless the flag takes a list.
	Default []string
}

// startFlags returns the flags of `minikube start` by name, with the global flags --profile and --rootless.
var startFlags = sync.OnceValue(func() map[string]flagInfo {
	flags := map[string]flagInfo{}
	add := func(f *pflag.Flag) {
		defaults := []string{f.DefValue}
		if list, isList := f.Value.(pflag.SliceValue); isList {
			defaults = list.GetSlice()
		}
		flags[f.Name] = flagInfo{Type: f.Value.Type(), Default: defaults}
	}
	StartCommand().Flags().VisitAll(add)
	add(cmd.RootCmd.PersistentFlags().Lookup(config.ProfileName))
	add(cmd.RootCmd.PersistentFlags().Lookup(config.Rootless))
	return flags
})

// FlagTypes returns the type of each flag that the table of options must cover.
func FlagTypes() map[string]string {
	types := map[string]string{}
	for name, flag := range startFlags() {
		types[name] = flag.Type
	}
	return types
}

// unreadSettings are the flags that minikube takes only from the command line. It ignores a MINIKUBE_* variable or a
// global setting for them.
var unreadSettings = []string{
	"apiserver-ips", "apiserver-names", "docker-env", "docker-opt", "extra-config", "insecure-registry", "wait",
}
