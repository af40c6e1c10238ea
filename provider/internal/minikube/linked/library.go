package linked

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/blang/semver"
	"github.com/spf13/cast"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/minikube/cmd/minikube/cmd"
	"k8s.io/minikube/pkg/addons"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil/kverify"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/registry"
	"k8s.io/minikube/pkg/util"
	"k8s.io/minikube/pkg/version"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

type flagInfo struct {
	// Type is pflag's name for it, such as "stringSlice".
	Type    string
	Default []string
}

// StartCommand returns `minikube start`.
var StartCommand = sync.OnceValue(func() *cobra.Command {
	commands := cmd.RootCmd.Commands()
	return commands[slices.IndexFunc(commands, func(c *cobra.Command) bool { return c.Name() == "start" })]
})

// startFlags returns the flags of `minikube start`, with profile and rootless.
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

// Builtin returns what the linked minikube knows, on a machine with no settings.
var Builtin = sync.OnceValue(func() options.Library {
	library := options.Library{
		Covers:         covers,
		FixedImages:    fixedImages,
		OwnedPaths:     ownedPaths,
		NeededPaths:    neededPaths,
		SystemPaths:    systemPaths,
		WritesFile:     writtenFile.MatchString,
		RenamedAddons:  map[string]string{},
		AddonImages:    map[string][]string{},
		WaitComponents: kverify.AllComponentsList,
		Components:     bsutil.KubeadmExtraConfigOpts,
		KubeadmKeys: slices.Concat(
			bsutil.KubeadmExtraArgsAllowed[bsutil.KubeadmCmdParam], bsutil.KubeadmExtraArgsAllowed[bsutil.KubeadmConfigParam]),
		Versions:         supportedVersions(),
		SizeInMB:         util.CalculateSizeInMB,
		ValidatePort:     func(spec string) error { return validatePorts([]string{spec}) },
		ValidateSubnet:   validateSubnet,
		ValidateStaticIP: func(ip string) error { return validateStaticIP(ip, driver.Docker, "") },
		ValidateMount:    func(spec string) error { _, err := oci.ParseMountString(spec); return err },
		FlagDefault:      func(flag string) []string { return startFlags()[flag].Default },
		Ambient:          func(string) []string { return nil },
	}
	for _, name := range append(slices.Sorted(maps.Keys(assets.Addons)), "heapster") {
		if retired, successor, _ := addons.Deprecations(name); retired {
			library.RenamedAddons[name] = successor
			continue
		}
		library.Addons, library.AddonImages[name] = append(library.Addons, name), slices.Sorted(maps.Keys(assets.Addons[name].Images))
		if assets.Addons[name].IsEnabledOrDefault(&config.ClusterConfig{}) {
			library.DefaultAddons = append(library.DefaultAddons, name)
		}
	}
	return library
})

func supportedVersions() []string {
	oldest, newest := semver.MustParse(constants.OldestKubernetesVersion[1:]), semver.MustParse(constants.NewestKubernetesVersion[1:])
	return slices.DeleteFunc(slices.Clone(constants.ValidKubernetesVersions), func(release string) bool {
		parsed, err := semver.ParseTolerant(release)
		return err != nil || len(parsed.Pre) > 0 || parsed.LT(oldest) || parsed.GT(newest)
	})
}

// Library adds the MINIKUBE_* variables and the home's global settings to Builtin.
func Library(home string) *options.Library {
	settings := sync.OnceValue(func() map[string]any {
		// minikube too goes on without a settings file that it can't read.
		stored, _ := config.ReadConfig(filepath.Join(home, "config", "config.json"))
		return stored
	})
	library := Builtin()
	library.Drivers = linkedDrivers()
	library.Ambient = func(flag string) []string {
		var value any = os.Getenv("MINIKUBE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")))
		if value == "" {
			value = settings()[flag]
		}
		switch {
		case value == nil || slices.Contains(unreadSettings, flag):
			return nil
		case startFlags()[flag].Type == "stringSlice":
			return cast.ToStringSlice(value)
		}
		return []string{cast.ToString(value)}
	}
	return &library
}

// unreadSettings are the flags that minikube takes from the command line alone.
var unreadSettings = []string{
	"apiserver-ips", "apiserver-names", "docker-env", "docker-opt", "extra-config", "insecure-registry", "wait",
}

// Capabilities is what this build of the provider can make.
type Capabilities struct {
	Version                  string
	DefaultKubernetesVersion string
	KubernetesVersions       []string
	Addons                   []string
	// Drivers are those of this system that are linked in, installed or not.
	Drivers []string
}

// Supported answers from the library alone.
func Supported() Capabilities {
	return Capabilities{
		Version:                  version.GetVersion(),
		DefaultKubernetesVersion: constants.DefaultKubernetesVersion,
		KubernetesVersions:       Builtin().Versions,
		Addons:                   Builtin().Addons,
		Drivers:                  linkedDrivers(),
	}
}

func linkedDrivers() []string {
	return slices.DeleteFunc(slices.Clone(options.Drivers), func(name string) bool {
		return !driver.Supported(name) || registry.Driver(name).Empty()
	})
}
