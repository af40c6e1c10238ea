package audit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress/plugins/dispatch"
)

// The forms of value that Traefik reads. It takes any other for the default, and says nothing.
var (
	anyText  = regexp.MustCompile(``)
	boolean  = regexp.MustCompile(`^(?i:true|false)$`)
	integer  = regexp.MustCompile(`^[+-]?\d+$`)
	size     = regexp.MustCompile(`^(?i)\s*\d+\s*[bkmg]?\s*$`)
	onOrOff  = regexp.MustCompile(`^(on|off)$`)
	protocol = regexp.MustCompile(`^(?i:https?|grpcs?)$`)
)

// nginxAnnotations has the annotations that take effect in Traefik 3.7.1, by the form of their values. It lacks those
// for ModSecurity, which needs a commercial edition, and custom-headers, which needs a list of allowed headers. It
// also lacks those for retries, which the plugin dispatch turns off.
var nginxAnnotations = map[*regexp.Regexp][]string{
	anyText: {
		"affinity-canary-behavior", "allowlist-source-range", "auth-method", "auth-realm", "auth-response-headers",
		"auth-secret", "auth-secret-type", "auth-signin", "auth-snippet", "auth-tls-secret", "auth-tls-verify-client",
		"auth-type", "auth-url", "canary-by-cookie", "canary-by-header", "canary-by-header-pattern",
		"canary-by-header-value", "configuration-snippet", "cors-allow-headers", "cors-allow-methods",
		"cors-expose-headers", "custom-http-errors", "default-backend", "permanent-redirect",
		"proxy-ssl-name", "proxy-ssl-secret", "proxy-ssl-server-name", "rewrite-target", "server-alias",
		"server-snippet", "session-cookie-domain", "session-cookie-name", "session-cookie-path",
		"session-cookie-samesite", "temporal-redirect", "upstream-hash-by", "upstream-vhost", "whitelist-source-range",
		"x-forwarded-prefix",
	},
	boolean: {
		"auth-tls-pass-certificate-to-upstream", "canary", "cors-allow-credentials", "enable-access-log", "enable-cors",
		"enable-global-auth", "force-ssl-redirect", "from-to-www-redirect", "service-upstream", "session-cookie-secure",
		"ssl-passthrough", "ssl-redirect", "use-regex",
	},
	integer: {
		"canary-weight", "canary-weight-total", "cors-max-age", "limit-burst-multiplier", "limit-connections",
		"limit-rpm", "limit-rps", "permanent-redirect-code", "proxy-buffers-number", "proxy-connect-timeout",
		"proxy-read-timeout", "proxy-send-timeout",
		"session-cookie-expires", "session-cookie-max-age", "temporal-redirect-code",
	},
	size:     {"client-body-buffer-size", "proxy-body-size", "proxy-buffer-size", "proxy-max-temp-file-size"},
	onOrOff:  {"proxy-buffering", "proxy-request-buffering", "proxy-ssl-verify"},
	protocol: {"backend-protocol"},

	regexp.MustCompile(`^/`):           {"app-root"},
	regexp.MustCompile(`^off$`):        {"proxy-next-upstream"},
	regexp.MustCompile(`^cookie$`):     {"affinity"},
	regexp.MustCompile(`^1\.1$`):       {"proxy-http-version"},
	regexp.MustCompile(`^(\*|[^*]*)$`): {"cors-allow-origin"}, // Traefik knows no wildcard inside an origin.
}

// forAController matches the annotations that are meant for some ingress controller.
var forAController = regexp.MustCompile(
	`^([a-z-]+\.)?(ingress\.kubernetes\.io|nginx\.org|nginx\.com|haproxy\.org|konghq\.com|projectcontour\.io)/`)

// oldNginxPrefix is what nginx's controller read before 2018. Some charts still set each annotation under both.
const oldNginxPrefix = "ingress.kubernetes.io/"

// annotationProblems names each annotation that is meant for a controller, and has no effect.
func annotationProblems(decision *dispatch.Decision) []string {
	annotations := decision.Ingress.Metadata.Annotations
	var problems []string
	for name, value := range annotations {
		hasTwin := strings.HasPrefix(name, oldNginxPrefix) && annotations["nginx."+name] == value
		if hasTwin || !forAController.MatchString(name) {
			continue
		}
		if verdict := judgeAnnotation(decision, name, value); verdict != "" {
			problems = append(problems, "its annotation "+name+" "+verdict)
		}
	}
	return problems
}

// judgeAnnotation says what is wrong with an annotation, or returns "". It quotes no value, which may be a secret.
func judgeAnnotation(decision *dispatch.Decision, name, value string) string {
	if setting, isNginx := strings.CutPrefix(name, dispatch.NginxPrefix); isNginx {
		return judgeNginxAnnotation(decision, setting, value)
	}

	setting, isTraefik := strings.CutPrefix(name, dispatch.TraefikRouterPrefix)
	switch {
	case !isTraefik, strings.EqualFold(setting, "tls.certresolver"):
		return "has no effect"
	case decision.Dialect != dispatch.Traefik:
		return "has no effect with the class nginx"
	default:
		return "" // Traefik reports a setting that it does not know.
	}
}

func judgeNginxAnnotation(decision *dispatch.Decision, name, value string) string {
	if decision.Dialect != dispatch.Nginx {
		return "has no effect beside Traefik's class or annotations"
	}
	if name == "custom-headers" {
		return "is not supported, and makes it answer 503"
	}

	form := formOf(name)
	isUnbuffered := decision.Ingress.NginxAnnotation("proxy-request-buffering") == "off"
	missing := missingSwitch(decision.Ingress, name)
	switch {
	case form == nil:
		return "has no effect"
	case !form.MatchString(value):
		return "has no effect with that value"
	case isPassthrough(decision) && !slices.Contains(withPassthrough, name):
		return "has no effect beside ssl-passthrough"
	case missing != "":
		return "has no effect without " + missing
	case name == "proxy-body-size" && value != "0" && isUnbuffered:
		return "has no effect while proxy-request-buffering is off"
	default:
		return ""
	}
}

// switches has the annotations that turn a feature on, each with the names of that feature's other annotations.
var switches = map[string]*regexp.Regexp{
	"auth-type":       regexp.MustCompile(`^auth-(secret|secret-type|realm)$`),
	"auth-url":        regexp.MustCompile(`^auth-(signin|method|response-headers|snippet)$`),
	"auth-tls-secret": regexp.MustCompile(`^auth-tls-(verify-client|pass-certificate-to-upstream)$`),
	"enable-cors":     regexp.MustCompile(`^cors-`),
	"affinity":        regexp.MustCompile(`^session-cookie-`),
	"canary":          regexp.MustCompile(`^canary-`),
}

// missingSwitch returns the annotation that the named one needs and the Ingress lacks, or "". A switch that is set to
// false is not missing, since the user has turned the feature off.
func missingSwitch(ingress *dispatch.Ingress, name string) string {
	for needed, dependents := range switches {
		if dependents.MatchString(name) && ingress.NginxAnnotation(needed) == "" {
			return needed
		}
	}
	return ""
}

// withPassthrough has the annotations that still hold when TLS is passed through to the pod.
var withPassthrough = []string{"ssl-passthrough", "backend-protocol", "service-upstream"}

// formOf returns the form of an annotation's values, or nil for an annotation that Traefik does not know.
func formOf(name string) *regexp.Regexp {
	for form, names := range nginxAnnotations {
		if slices.Contains(names, name) {
			return form
		}
	}
	return nil
}

func isPassthrough(decision *dispatch.Decision) bool {
	return isOn(decision, "ssl-passthrough")
}

// isOn reports whether one of nginx's annotations is read, and is true.
func isOn(decision *dispatch.Decision, name string) bool {
	return decision.Dialect == dispatch.Nginx && decision.Ingress.IsOn(name)
}
