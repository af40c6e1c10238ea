package minikube

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

const profileFile = "config.json"

// readProfile returns nil for a file that is missing or damaged.
func readProfile(path, name string) (*config.ClusterConfig, error) {
	data, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var profile config.ClusterConfig
	if json.Unmarshal(data, &profile) != nil || profile.Name != name || len(profile.Nodes) == 0 {
		return nil, nil //nolint:nilerr // see above
	}
	return &profile, nil
}

// loadProfile reads minikube's profile, or our copy when that is damaged.
func (e *Engine) loadProfile(c *Cluster) (err error) {
	path := e.profilePath(c.Name, profileFile)
	if c.profile, err = readProfile(path, c.Name); err == nil && c.profile == nil && exists(e.profilePath(c.Name)) {
		// minikube removes the file for a moment whenever it saves it.
		time.Sleep(50 * time.Millisecond)
		c.profile, err = readProfile(path, c.Name)
	}
	if err != nil || c.profile != nil && !c.record.Borrowed {
		return err
	}
	saved, err := readProfile(e.profilePath(c.Name, profileCopyFile), c.Name)
	switch {
	case saved == nil:
	case c.profile == nil:
		c.profile, c.damaged = saved, true
	default:
		c.profile.CPUs, c.profile.Memory = saved.CPUs, saved.Memory
		for addon, enabled := range saved.Addons {
			if enabled {
				setAddon(c.profile, addon)
			}
		}
	}
	return err
}

func setAddon(profile *config.ClusterConfig, addon string) {
	if profile.Addons == nil {
		profile.Addons = map[string]bool{}
	}
	profile.Addons[addon] = true
}

func hasKubernetes(profile *config.ClusterConfig) bool {
	return profile.KubernetesConfig.KubernetesVersion != constants.NoKubernetesVersion
}

func isHA(profile *config.ClusterConfig) bool {
	return profile.KubernetesConfig.APIServerHAVIP != "" || len(config.ControlPlanes(*profile)) > 1
}

// mountInUse leaves out the mount string that older releases and the Terraform provider store for
// a container that mounts nothing.
func mountInUse(profile *config.ClusterConfig) string {
	if driver.IsKIC(profile.Driver) && len(profile.ContainerVolumeMounts) == 0 {
		return ""
	}
	return profile.MountString
}

func profileField(profile *config.ClusterConfig, o *options.Option) reflect.Value {
	field := reflect.ValueOf(profile).Elem()
	for name := range strings.SplitSeq(o.Field, ".") {
		field = field.FieldByName(name)
	}
	return field
}

// stored returns what the cluster really has for an option. It reports false where minikube keeps
// no account of that.
func (e *Engine) stored(c *Cluster, o *options.Option) (options.Value, bool) {
	var texts []string
	switch {
	case o.Name == "clusterName":
		texts = []string{c.Name}
	case o.Name == "ha":
		texts = []string{strconv.FormatBool(isHA(c.profile))}
	case o.Name == "noKubernetes":
		texts = []string{strconv.FormatBool(!hasKubernetes(c.profile))}
	case o.Name == "nodes":
		texts = []string{strconv.Itoa(len(c.members()))}
	case o.Name == "mountString":
		texts = []string{mountInUse(c.profile)}
	case o.Field == "":
		return nil, false
	default:
		field := profileField(c.profile, o)
		if field.IsZero() && o.Zero != "" {
			return options.Value{o.Zero}, true
		}
		texts = fieldTexts(field)
	}
	return e.Library.Normalize(o, slices.DeleteFunc(texts, func(text string) bool { return o.Name == "apiserverNames" && isServerName(text) })), true
}

func fieldTexts(field reflect.Value) []string {
	if field.Kind() != reflect.Slice {
		return []string{fmt.Sprint(field.Interface())}
	}
	texts := make([]string, field.Len())
	for i := range texts {
		if printable, ok := field.Index(i).Addr().Interface().(fmt.Stringer); ok {
			texts[i] = printable.String()
		} else {
			texts[i] = field.Index(i).String()
		}
	}
	return texts
}

// store writes a canonical value into the profile. Unlike a flag, this can also take one away.
func store(profile *config.ClusterConfig, o *options.Option, value options.Value) error {
	switch field := profileField(profile, o).Addr().Interface().(type) {
	case *string:
		*field = value.String()
	case *bool:
		*field = value.Bool()
	case *int:
		*field = value.Int()
	case *uint16:
		*field = uint16(value.Int())
	case *time.Duration:
		*field = value.Duration()
	case *[]string:
		*field = slices.Concat(value, slices.DeleteFunc(*field, func(text string) bool { return !isServerName(text) }))
	case *[]net.IP:
		*field = nil
		for _, address := range value {
			*field = append(*field, net.ParseIP(address))
		}
	case *config.ExtraOptionSlice:
		*field = nil
		for _, entry := range value {
			if err := field.Set(entry); err != nil {
				return fmt.Errorf("%s: %w", o.Name, err)
			}
		}
	default:
		return fmt.Errorf("%s can't be stored in a %T", o.Name, field)
	}
	return nil
}

// automaticSettings are the extraConfig entries and feature gates that minikube adds by itself, to
// suit the host or another option.
var automaticSettings = []string{
	"kubelet.cgroups-per-qos=false",
	`kubelet.enforce-node-allocatable=""`,
	"kubelet.housekeeping-interval=5m",
	"kubelet.localStorageCapacityIsolation=false",
	"kubelet.resolv-conf=/run/systemd/resolve/resolv.conf",
	"KubeletInUserNamespace=true",
}

// settingsOf lists the entries of extraConfig or the gates of featureGates, and nothing otherwise.
func settingsOf(o *options.Option, value options.Value) []string {
	switch {
	case o.Name == "extraConfig":
		return slices.Clone(value)
	case o.Name == "featureGates" && value != nil:
		return strings.Split(value.String(), ",")
	}
	return nil
}

func (e *Engine) joinSettings(o *options.Option, settings []string) options.Value {
	if o.Name == "featureGates" {
		settings = []string{strings.Join(settings, ",")}
	}
	return e.Library.Normalize(o, settings)
}

// withAutomatic adds to wanted the automatic settings that the cluster has and never declared.
func (e *Engine) withAutomatic(o *options.Option, wanted, stored, declared options.Value) options.Value {
	settings := settingsOf(o, wanted)
	for _, setting := range settingsOf(o, stored) {
		key, _, _ := strings.Cut(setting, "=")
		overridden := slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(s, key+"=") })
		if slices.Contains(automaticSettings, setting) && !overridden && !slices.Contains(settingsOf(o, declared), setting) {
			settings = append(settings, setting)
			wanted = e.joinSettings(o, settings)
		}
	}
	return wanted
}
