package options

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Setting is one of an addon's own settings: something that `minikube addons configure` would ask for.
type Setting struct {
	Addon, Name string
	Secret      bool
	// List marks a setting that takes a list. It is stored as one text, with spaces between the entries.
	List bool
	// Doc is the description that users read, in Markdown.
	Doc   string
	parse parser
}

// Key returns the setting's key in the map that Value.Settings returns.
func (s Setting) Key() string { return s.Addon + "." + s.Name }

// Every addon that has images takes these two settings. Each is a map by the image's name.
const (
	ImagesSetting     = "images"
	RegistriesSetting = "registries"
)

// These are the keys of the own settings that minikube keeps in its profile.
const (
	IngressCertificate = "ingress.customCert"
	RegistryAliases    = "registry-aliases.aliases"
)

const (
	// CredentialsAddon reads its settings from Kubernetes Secrets.
	CredentialsAddon = "registry-creds"
	// AutoPauseAddon pauses the control plane of a cluster that it finds idle.
	AutoPauseAddon = "auto-pause"
)

// IsCredential reports whether the setting of that name, in any letter case, is a secret.
func IsCredential(name string) bool {
	name = strings.TrimSpace(name)
	return slices.ContainsFunc(Settings, func(s Setting) bool { return s.Secret && strings.EqualFold(s.Name, name) })
}

// settingGroups lists the settings that work only together. If any setting of a group is given, all the required ones
// must be.
var settingGroups = []struct {
	addon              string
	required, optional []string
}{
	{addon: BalancerAddon, required: []string{"startIp", "endIp"}},
	{
		addon:    CredentialsAddon,
		required: []string{"awsAccessKeyId", "awsSecretAccessKey", "awsRegion", "awsAccount"},
		optional: []string{"awsSessionToken", "awsRole"},
	},
	{addon: CredentialsAddon, required: []string{"gcrCredentials"}, optional: []string{"gcrUrl"}},
	{addon: CredentialsAddon, required: []string{"dockerServer", "dockerUser", "dockerPassword"}},
	{addon: CredentialsAddon, required: []string{"acrUrl", "acrClientId", "acrPassword"}},
}

// checkSettingGroups fails for each group of settings that is given only in part.
func checkSettingGroups(p *Parsed) {
	settings := p.Values[AddonSettings].Settings()
	for _, group := range settingGroups {
		isGiven := func(name string) bool { return settings[group.addon+"."+name] != "" }
		isUsed := slices.ContainsFunc(group.required, isGiven) || slices.ContainsFunc(group.optional, isGiven)
		missing := slices.DeleteFunc(slices.Clone(group.required), isGiven)
		if isUsed && len(missing) > 0 {
			p.Fail(AddonSettings, "%s lacks %s; give %s together",
				group.addon, strings.Join(missing, ", "), strings.Join(group.required, ", "))
		}
	}
}

// WarnOfUnlistedAddon warns that an addon has settings but is not enabled.
func (p *Parsed) WarnOfUnlistedAddon(addon string) {
	p.Warn(AddonSettings, "has settings for %s, which count only once it is enabled; list it in addons", addon)
}

var (
	hostNames = wordSet(
		lowerCased(matching(dnsLabel+`(\.`+dnsLabel+`)+`, `DNS names such as "images.example.test"`)),
		" ",
	)
	accountIDs = wordSet(matching(`\d{12}`, "account IDs of 12 digits, written as text"), ",")
)

// wordSet returns a parser for a set of words with spaces or commas between them. It parses each word with parse, and
// joins them with the separator.
func wordSet(parse parser, separator string) parser {
	return func(text string, l *Library) (string, error) {
		var words Value
		for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			canonical, err := parse(word, l)
			if err != nil {
				return "", err
			}
			words = append(words, canonical)
		}
		return strings.Join(sortedSet(words), separator), nil
	}
}

func jsonObject(text string, _ *Library) (string, error) {
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return "", errors.New("must be the JSON in the file, not its path")
	}
	return text, nil
}

// Settings returns the entries of a value of addonSettings by their keys. Such a value has an entry ADDON.SETTING=VALUE
// for each of an addon's own settings, and ADDON.images.NAME=VALUE or ADDON.registries.NAME=VALUE for each image.
func (v Value) Settings() map[string]string {
	settings := map[string]string{}
	for _, entry := range v {
		key, value, _ := strings.Cut(entry, "=")
		settings[key] = value
	}
	return settings
}

// SplitSetting returns the parts of a setting's key. image is "" for an addon's own setting.
func SplitSetting(key string) (addon, setting, image string) {
	addon, rest, _ := strings.Cut(key, ".")
	setting, image, _ = strings.Cut(rest, ".")
	return addon, setting, image
}

// addonSettingsInput returns a value of addonSettings as the nested maps that a program would write.
func addonSettingsInput(v Value) map[string]any {
	input := map[string]any{}
	for key, value := range v.Settings() {
		path := strings.Split(key, ".")
		parents, leaf := path[:len(path)-1], path[len(path)-1]

		level := input
		for _, name := range parents {
			if level[name] == nil {
				level[name] = map[string]any{}
			}
			level = level[name].(map[string]any)
		}

		if key == RegistryAliases {
			level[leaf] = strings.Fields(value)
		} else {
			level[leaf] = value
		}
	}
	return input
}
