package dispatch

import (
	"regexp"
	"strconv"
	"strings"
)

// The types of an Ingress's path.
const (
	exactType    = "Exact"
	prefixType   = "Prefix"
	specificType = "ImplementationSpecific"
)

// match is the way in which a route's path is compared with that of a request.
type match int

const (
	byPrefix match = iota
	// byNginxPattern is a regular expression that ignores case, and must match from the start of the path.
	byNginxPattern
	// byTraefikPattern is a regular expression that may match anywhere.
	byTraefikPattern
	exactly
)

// route is one path of one Ingress, for one host.
type route struct {
	ingress *Ingress
	// dialect is the one in which the path is written. A locked Ingress goes to nginx's provider whatever this is.
	dialect string
	host    string
	// written is the path as the user wrote it, and shown is the part of the Ingress that Traefik will see.
	written Path
	shown   *Path
	match   match
}

// routesOf returns the routes of an Ingress that already has the class of its provider. It returns none for an Ingress
// whose paths must reach Traefik as they are.
func routesOf(decision *Decision, patternHosts map[string]bool) []*route {
	ingress := decision.Ingress
	if keepsItsPaths(ingress) {
		return nil
	}
	var routes []*route
	for _, rule := range ingress.Spec.Rules {
		for i, path := range rule.HTTP.Paths {
			if path.Path == "" {
				path.Path = "/"
			}
			r := &route{ingress: ingress, dialect: decision.Dialect, host: rule.Host, written: path}
			r.shown = &rule.HTTP.Paths[i]
			r.match = r.findMatch(patternHosts[rule.Host])
			routes = append(routes, r)
		}
	}
	return routes
}

// keepsItsPaths reports whether the Ingress's paths must stay as they are written. With ssl-passthrough they play no
// part, and otherwise the user may have ranked them.
func keepsItsPaths(ingress *Ingress) bool {
	if ingress.Class() == Nginx {
		return ingress.IsOn("ssl-passthrough")
	}
	return isHandRanked(ingress)
}

func (r *route) isForNginx() bool {
	return r.ingress.Class() == Nginx
}

func (r *route) findMatch(hostHasPatterns bool) match {
	if r.written.PathType == exactType {
		return exactly
	}
	if r.dialect == Traefik && r.written.PathType != prefixType {
		switch r.ingress.TraefikAnnotation("pathmatcher") {
		case "Path":
			return exactly
		case "PathRegexp":
			return byTraefikPattern
		}
	}
	if r.isForNginx() && (hostHasPatterns || asksForPatterns(r.ingress)) {
		return byNginxPattern
	}
	return byPrefix
}

// show writes the route's path for Traefik, without padding. nginx's provider reads either all paths of a host as
// regular expressions or none, and onRegexHost says which.
func (r *route) show(onRegexHost bool) {
	isPattern := r.match == byNginxPattern || r.match == byTraefikPattern
	isReadAsPattern := r.isForNginx() && onRegexHost
	if isPattern || isReadAsPattern {
		r.showAsPattern()
		return
	}
	r.shown.Path = r.written.Path
	r.shown.PathType = prefixType
	if r.match == exactly {
		r.shown.PathType = exactType
	}
}

func (r *route) showAsPattern() {
	r.shown.Path = r.pattern()
	r.shown.PathType = specificType
}

// pattern returns a regular expression with which the route's provider matches the same requests as with its path.
func (r *route) pattern() string {
	path := r.written.Path
	// nginx's provider puts "(?i)^" in front of each expression.
	start := "^"
	if r.isForNginx() {
		start = "(?-i)"
	}

	switch r.match {
	case exactly:
		return start + regexp.QuoteMeta(path) + "$"
	case byNginxPattern:
		return path + restToRewrite(r.ingress, path)
	case byTraefikPattern:
		if r.isForNginx() {
			return start + "(?s:.*)(?:" + path + ")"
		}
		return path
	}
	if path == "/" {
		return path
	}
	return start + regexp.QuoteMeta(strings.TrimSuffix(path, "/")) + "(?:/|$)"
}

// matchesToTheEnd finds the usual endings of an expression that consumes the rest of a path.
var matchesToTheEnd = regexp.MustCompile(`(\.[*+]\)*|\$)$`)

// restToRewrite returns the ending with which a rewrite-target replaces the whole path, as it does in nginx. Traefik
// replaces only the part that matched, so with the path /app and the target /, it would turn /app/x into //x.
func restToRewrite(ingress *Ingress, path string) string {
	target := ingress.NginxAnnotation("rewrite-target")
	if target == "" || target == path || matchesToTheEnd.MatchString(path) {
		return ""
	}
	return ".*"
}

// priority returns the length of the rule that Traefik 3.7.1 makes of the route as it is shown.
func (r *route) priority() int {
	rule := ""
	if r.host != "" {
		rule = "Host(" + strconv.Quote(r.host) + ") && "
	}

	path := r.shown.Path
	switch r.shown.PathType {
	case exactType:
		return len(rule + "Path(" + strconv.Quote(path) + ")")
	case specificType:
		if r.isForNginx() {
			path = "(?i)^" + path
		}
		return len(rule + patternRule(path))
	}
	return len(rule + prefixRule(path))
}

func patternRule(pattern string) string {
	return "PathRegexp(" + strconv.Quote(pattern) + ")"
}

func prefixRule(path string) string {
	if path == "/" {
		return `PathPrefix("/")`
	}
	path = strings.TrimSuffix(path, "/")
	return "(Path(" + strconv.Quote(path) + ") || PathPrefix(" + strconv.Quote(path+"/") + "))"
}

// padding is a regular expression that matches the empty text, and so only makes a rule longer.
const padding = "(?:)"

// raiseAbove makes the route's rule longer than the floor, if it is not so already.
func (r *route) raiseAbove(floor int) {
	if r.priority() > floor {
		return
	}
	r.showAsPattern()
	missing := floor + 1 - r.priority()
	if missing > 0 {
		r.shown.Path = strings.Repeat(padding, (missing+len(padding)-1)/len(padding)) + r.shown.Path
	}
}
