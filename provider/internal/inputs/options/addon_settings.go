package options

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Setting is something that `minikube addons configure` asks for.
type Setting struct {
	Addon, Name string
	Secret      bool
	// List settings are kept as one text, with spaces between the entries.
	List  bool
	Doc   string
	parse parser
}

// Key is how Value.Settings names the setting.
func (s Setting) Key() string { return s.Addon + "." + s.Name }

// The two maps that every addon with images takes.
const (
	ImagesSetting     = "images"
	RegistriesSetting = "registries"
)

// The keys of the settings that minikube's profile holds, and the addon whose settings are Secrets.
const (
	IngressCertificate = "ingress.customCert"
	RegistryAliases    = "registry-aliases.aliases"
	CredentialsAddon   = "registry-creds"
)

// Settings lists every addon's own settings. No two have the same name.
var Settings = []Setting{
	{Addon: AutoPauseAddon, Name: "interval", parse: duration.parse, Doc: "Another way to write `autoPauseInterval`."},
	{Addon: "ingress", Name: "customCert", parse: lowered(matching(dnsLabel+`/[a-z0-9][a-z0-9.-]*`, "NAMESPACE/SECRET")),
		Doc: "The TLS Secret for hosts that name none, as `NAMESPACE/SECRET`."},
	{Addon: BalancerAddon, Name: "startIp", parse: ipAddress, Doc: "With `endIp`, another way to write `loadBalancerRange`."},
	{Addon: BalancerAddon, Name: "endIp", parse: ipAddress, Doc: "The last address of that range."},
	{Addon: "registry-aliases", Name: "aliases", List: true, parse: hostNames, Doc: "Host names that lead to the `registry` addon. A removed one stays on a node until that restarts."},

	{Addon: CredentialsAddon, Name: "awsAccessKeyId", Secret: true, parse: anyText, Doc: "The ID of an access key for Amazon's ECR."},
	{Addon: CredentialsAddon, Name: "awsSecretAccessKey", Secret: true, parse: anyText, Doc: "That key's secret."},
	{Addon: CredentialsAddon, Name: "awsSessionToken", Secret: true, parse: anyText, Doc: "The token that goes with a temporary key."},
	{Addon: CredentialsAddon, Name: "awsRegion", parse: lowered(anyText), Doc: "The region of the ECR registries."},
	{Addon: CredentialsAddon, Name: "awsAccount", parse: accountIDs, Doc: "The accounts that own them, with commas between."},
	{Addon: CredentialsAddon, Name: "awsRole", parse: anyText, Doc: "The ARN of a role to take on."},
	{Addon: CredentialsAddon, Name: "gcrCredentials", Secret: true, parse: jsonObject, Doc: "The content of a Google credentials file."},
	{Addon: CredentialsAddon, Name: "gcrUrl", parse: location("https"), Doc: "The Google registry, if not the global one."},
	{Addon: CredentialsAddon, Name: "dockerServer", parse: anyText, Doc: "A registry that takes a user and a password."},
	{Addon: CredentialsAddon, Name: "dockerUser", parse: anyText, Doc: "The user there."},
	{Addon: CredentialsAddon, Name: "dockerPassword", Secret: true, parse: anyText, Doc: "That user's password."},
	{Addon: CredentialsAddon, Name: "acrUrl", parse: anyText, Doc: "An Azure registry."},
	{Addon: CredentialsAddon, Name: "acrClientId", parse: anyText, Doc: "The ID of a service principal that may pull from it."},
	{Addon: CredentialsAddon, Name: "acrPassword", Secret: true, parse: anyText, Doc: "That principal's password."},
}

// settingGroups are of no use unless they are whole.
var settingGroups = []struct {
	addon            string
	needed, optional []string
}{
	{BalancerAddon, []string{"startIp", "endIp"}, nil},
	{CredentialsAddon, []string{"awsAccessKeyId", "awsSecretAccessKey", "awsRegion", "awsAccount"}, []string{"awsSessionToken", "awsRole"}},
	{CredentialsAddon, []string{"gcrCredentials"}, []string{"gcrUrl"}},
	{CredentialsAddon, []string{"dockerServer", "dockerUser", "dockerPassword"}, nil},
	{CredentialsAddon, []string{"acrUrl", "acrClientId", "acrPassword"}, nil},
}

// IsCredential reports whether a setting of that name, in any letter case, is a secret.
func IsCredential(name string) bool {
	return slices.ContainsFunc(Settings, func(s Setting) bool { return s.Secret && strings.EqualFold(s.Name, strings.TrimSpace(name)) })
}

// each reads a set of words with spaces or commas between them.
func each(parse parser, separator string) parser {
	return func(text string, l *Library) (string, error) {
		words := strings.Fields(strings.ReplaceAll(text, ",", " "))
		for i := range words {
			var err error
			if words[i], err = parse(words[i], l); err != nil {
				return "", err
			}
		}
		return strings.Join(Syntax{}.arrange(words), separator), nil
	}
}

var (
	hostNames  = each(lowered(matching(dnsLabel+`(\.`+dnsLabel+`)+`, `DNS names such as "images.example.test"`)), " ")
	accountIDs = each(matching(`\d{12}`, "account IDs of 12 digits, written as text"), ",")
)

func jsonObject(text string, _ *Library) (string, error) {
	if json.Unmarshal([]byte(text), &map[string]any{}) != nil {
		return "", errors.New("must be the JSON in the file, not its path")
	}
	return text, nil
}

// AutoPauseAddon freezes the control plane of a cluster that it takes for idle.
const AutoPauseAddon = "auto-pause"

// The Value of addonSettings has an entry ADDON.SETTING=VALUE for each setting, and
// ADDON.images.NAME=VALUE or ADDON.registries.NAME=VALUE for each image.

// Settings returns those entries by their keys.
func (v Value) Settings() map[string]string {
	settings := map[string]string{}
	for _, entry := range v {
		key, value, _ := strings.Cut(entry, "=")
		settings[key] = value
	}
	return settings
}

// SplitSetting returns the parts of a key. image is "" for an addon's own setting.
func SplitSetting(key string) (addon, setting, image string) {
	addon, setting, _ = strings.Cut(key, ".")
	setting, image, _ = strings.Cut(setting, ".")
	return addon, setting, image
}

func nestSettings(v Value) map[string]any {
	nested := map[string]any{}
	for key, value := range v.Settings() {
		path, level := strings.Split(key, "."), nested
		for _, name := range path[:len(path)-1] {
			if level[name] == nil {
				level[name] = map[string]any{}
			}
			level = level[name].(map[string]any)
		}
		if level[path[len(path)-1]] = value; key == RegistryAliases {
			level[path[len(path)-1]] = strings.Fields(value)
		}
	}
	return nested
}

// settingsReader never quotes a value, since one under a misspelt name may be a credential.
type settingsReader struct {
	library *Library
	parsed  *Parsed
	entries Value
}

func (l *Library) parseAddonSettings(parsed *Parsed, input any) {
	r := &settingsReader{library: l, parsed: parsed}
	for given, settings := range r.fields("", input) {
		addon, err := addonName(strings.TrimSpace(given), l)
		if _, retired := l.RenamedAddons[strings.ToLower(given)]; err != nil && !retired {
			err = unknownName("addon", given, l.Addons)
		}
		if err != nil {
			r.refuse(given, err)
			continue
		}
		for name, value := range r.fields(addon, settings) {
			r.readSetting(addon, name, value)
		}
	}
	value := Syntax{}.arrange(r.entries)
	if key := repeatedKey(value); key != "" {
		r.refuse(key, errors.New("has two different values; keep one"))
	}
	if value != nil && !parsed.Unknown[AddonSettings] {
		parsed.Values[AddonSettings] = value
	}
}

func (r *settingsReader) refuse(path string, err error) {
	r.parsed.refuse(AddonSettings, "%s", strings.TrimSpace(path+" "+err.Error()))
}

func unknownName(kind, given string, valid []string) error {
	if len(valid) == 0 {
		return fmt.Errorf("is not known: this addon has no %s", kind)
	}
	return fmt.Errorf("is not a known %s%s The valid names are %s", kind, cmp.Or(suggest(given, valid), "."), strings.Join(valid, ", "))
}

// fields yields a map's entries in the order of their names.
func (r *settingsReader) fields(path string, input any) iter.Seq2[string, any] {
	fields, isMap := input.(map[string]any)
	switch _, isUnknown := input.(Unknown); {
	case isUnknown:
		r.parsed.Unknown[AddonSettings] = true
	case input != nil && !isMap:
		r.refuse(path, errors.New("must be a map"))
	case len(fields) > MaxEntries:
		r.refuse(path, fmt.Errorf("has %d entries; the limit is %d", len(fields), MaxEntries))
		fields = nil
	}
	return func(yield func(string, any) bool) {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if fields[name] != nil && !yield(name, fields[name]) {
				return
			}
		}
	}
}

func (r *settingsReader) readSetting(addon, given string, input any) {
	known := map[string]Setting{}
	for _, setting := range Settings {
		if setting.Addon == addon {
			known[setting.Name] = setting
		}
	}
	images := r.library.AddonImages[addon]
	if len(images) > 0 {
		known[ImagesSetting], known[RegistriesSetting] = Setting{parse: imageName}, Setting{parse: registryName}
	}
	name := r.choose(addon, "setting", given, slices.Sorted(maps.Keys(known)))
	path := addon + "." + name
	if name == ImagesSetting || name == RegistriesSetting {
		r.failNulls(path, input)
		for given, value := range r.fields(path, input) {
			if image := r.choose(path, "image", given, images); slices.Contains(r.library.FixedImages, addon+"."+image) {
				r.refuse(path+"."+image, errors.New("can't be set, because minikube's manifest fixes that image's registry; put it on the nodes with an Image"))
			} else if image != "" {
				r.readValue(path+"."+image, known[name], value)
			}
		}
	} else if name != "" {
		r.readValue(path, known[name], input)
	}
}

// failNulls reports the keys of a map that have no value. The other entries keep their meaning, since
// the inputs in a stack's state are read here too, and those may have such a key.
func (r *settingsReader) failNulls(path string, input any) {
	entries, _ := input.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if entries[key] == nil {
			r.parsed.Fail(AddonSettings, "%s.%s %s", path, key, NullEntry)
		}
	}
}

// choose returns "" for a name that it has refused.
func (r *settingsReader) choose(path, kind, given string, valid []string) string {
	name, err := choose(strings.TrimSpace(given), valid, nil)
	if err != nil {
		r.refuse(path+"."+given, unknownName(kind, given, valid))
	}
	return name
}

func (r *settingsReader) readValue(key string, setting Setting, input any) {
	entries, isList := input.([]any)
	if !isList || !setting.List {
		entries = []any{input}
	}
	if len(entries) > MaxEntries {
		r.refuse(key, fmt.Errorf("has %d entries; the limit is %d", len(entries), MaxEntries))
		return
	}
	texts := make([]string, len(entries))
	var err error
	for i := 0; i < len(entries) && err == nil; i++ {
		texts[i], err = scalarText(entries[i])
	}
	text := strings.TrimSpace(strings.Join(texts, " "))
	if err == nil && text != "" {
		text, err = setting.parse(text, r.library)
	}
	switch {
	case errors.Is(err, errUnknown):
		r.parsed.Unknown[AddonSettings] = true
	case err != nil:
		r.refuse(key, err)
	case text != "":
		r.entries = append(r.entries, key+"="+text)
	}
}

// mapPrompted moves the settings that are other ways to write an option.
func mapPrompted(p *Parsed, l *Library) {
	if p.Unknown[AddonSettings] && slices.Contains(p.Values[Addons], AutoPauseAddon) && p.Values[AutoPauseInterval] == nil {
		p.Unknown[AutoPauseInterval] = true
	}
	settings := p.Values[AddonSettings].Settings()
	for _, group := range settingGroups {
		given := func(name string) bool { return settings[group.addon+"."+name] != "" }
		if missing := slices.DeleteFunc(slices.Clone(group.needed), given); len(missing) > 0 &&
			slices.ContainsFunc(slices.Concat(group.needed, group.optional), given) {
			p.Fail(AddonSettings, "%s lacks %s; give %s together", group.addon, strings.Join(missing, ", "), strings.Join(group.needed, ", "))
		}
	}
	take := func(key string) string {
		p.Values[AddonSettings] = slices.DeleteFunc(p.Values[AddonSettings], func(entry string) bool { return strings.HasPrefix(entry, key+"=") })
		if len(p.Values[AddonSettings]) == 0 {
			delete(p.Values, AddonSettings)
		}
		return settings[key]
	}
	if interval := take("auto-pause.interval"); interval != "" {
		p.imply(AddonSettings, AutoPauseInterval, Value{interval})
		if !slices.Contains(p.Values[Addons], AutoPauseAddon) && !p.Unknown[Addons] {
			p.WarnOfIdle(AutoPauseAddon)
		}
	}
	if first, last := take("metallb.startIp"), take("metallb.endIp"); first != "" && last != "" {
		if addresses, err := addressRange(first+"-"+last, l); err != nil {
			p.Fail(AddonSettings, "metallb.startIp and endIp %v", err)
		} else {
			p.imply(AddonSettings, LoadBalancerRange, Value{addresses})
		}
	}
}

func (p *Parsed) WarnOfIdle(addon string) {
	p.Warn(AddonSettings, "has settings for %s, which count only once it is enabled; list it in addons", addon)
}
