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

// Builtin returns what the linked minikube knows. It takes no account of this machine's settings.
var Builtin = sync.OnceValue(func() options.Library {
	library := options.Library{
		Covers:         coveringFolder,
		FixedImages:    fixedImages,
		OwnedPaths:     ownedPaths,
		NeededPaths:    neededPaths,
		SystemPaths:    systemPaths,
		WritesFile:     controlPlaneFile.MatchString,
		RenamedAddons:  map[string]string{},
		AddonImages:    map[string][]string{},
		WaitComponents: kverify.AllComponentsList,
		Components:     bsutil.KubeadmExtraConfigOpts,
		KubeadmKeys: slices.Concat(
			bsutil.KubeadmExtraArgsAllowed[bsutil.KubeadmCmdParam],
			bsutil.KubeadmExtraArgsAllowed[bsutil.KubeadmConfigParam],
		),
		Versions:         supportedVersions(),
		SizeInMB:         util.CalculateSizeInMB,
		ValidatePort:     func(spec string) error { return validatePorts([]string{spec}) },
		ValidateSubnet:   validateSubnet,
		ValidateStaticIP: func(ip string) error { return validateStaticIP(ip, driver.Docker, "") },
		ValidateMount:    validateMount,
		FlagDefault:      func(flag string) []string { return startFlags()[flag].Default },
		Ambient:          func(string) []string { return nil },
	}
	addAddons(&library)
	return library
})

func validateMount(spec string) error {
	_, err := oci.ParseMountString(spec)
	return err
}

// addAddons fills in the library's fields about addons.
func addAddons(library *options.Library) {
	// minikube still knows heapster's successor, though it no longer lists heapster.
	names := append(slices.Sorted(maps.Keys(assets.Addons)), "heapster")
	for _, name := range names {
		if retired, successor, _ := addons.Deprecations(name); retired {
			library.RenamedAddons[name] = successor
			continue
		}

		addon := assets.Addons[name]
		library.Addons = append(library.Addons, name)
		library.AddonImages[name] = slices.Sorted(maps.Keys(addon.Images))
		if addon.IsEnabledOrDefault(&config.ClusterConfig{}) {
			library.DefaultAddons = append(library.DefaultAddons, name)
		}
	}
}

// supportedVersions returns the Kubernetes releases in minikube's supported range, without pre-releases.
func supportedVersions() []string {
	oldest := semver.MustParse(strings.TrimPrefix(constants.OldestKubernetesVersion, "v"))
	newest := semver.MustParse(strings.TrimPrefix(constants.NewestKubernetesVersion, "v"))

	var supported []string
	for _, release := range constants.ValidKubernetesVersions {
		parsed, err := semver.ParseTolerant(release)
		if err != nil || len(parsed.Pre) > 0 {
			continue
		}
		if parsed.GTE(oldest) && parsed.LTE(newest) {
			supported = append(supported, release)
		}
	}
	return supported
}

// Library returns Builtin with what this machine adds: its drivers, its MINIKUBE_* variables, and the global settings
// in the home's folder.
func Library(home string) *options.Library {
	globalSettings := sync.OnceValue(func() map[string]any {
		// Like minikube, we go on without a settings file that can't be read.
		stored, _ := config.ReadConfig(filepath.Join(home, "config", "config.json"))
		return stored
	})

	library := Builtin()
	library.Drivers = linkedDrivers()
	library.Ambient = func(flag string) []string { return ambientValue(flag, globalSettings) }
	return &library
}

// ambientValue returns the value that minikube would take for a flag that is not passed: that of its MINIKUBE_*
// variable, or else of its global setting. It returns nil if there is neither.
func ambientValue(flag string, globalSettings func() map[string]any) []string {
	variable := "MINIKUBE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	var value any = os.Getenv(variable)
	if value == "" {
		value = globalSettings()[flag]
	}

	if value == nil || slices.Contains(unreadSettings, flag) {
		return nil
	}
	if startFlags()[flag].Type == "stringSlice" {
		return cast.ToStringSlice(value)
	}
	return []string{cast.ToString(value)}
}

// Capabilities says which clusters this build of the provider can create.
type Capabilities struct {
	// Version is that of the linked minikube.
	Version                  string
	DefaultKubernetesVersion string
	KubernetesVersions       []string
	Addons                   []string
	// Drivers lists the drivers that are linked in and work on this system, whether or not they are installed.
	Drivers []string
}

// Supported returns this build's Capabilities. It asks only the library, and looks at nothing on the machine.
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
