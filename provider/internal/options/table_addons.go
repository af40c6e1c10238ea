package options

import (
	"encoding/json"
	"errors"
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
	{Addon: "registry-aliases", Name: "aliases", List: true, parse: hostNames, Doc: "Host names that lead to the `registry` addon."},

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
