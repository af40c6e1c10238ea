package audit

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/ingress/plugins/dispatch"
)

// router is one HTTP router, as Traefik's API lists it.
type router struct {
	Name          string
	Error         []string
	Observability struct {
		Metadata struct {
			Ingress struct{ Namespace, IngressName string }
		}
	}
}

// traefikState is what Traefik has made of the cluster's objects.
type traefikState struct {
	routers []router
	// lastErrors returns the last error that Traefik has logged of each Ingress or IngressRoute, by its key.
	lastErrors func() map[string]string
}

func newTraefikState(routersJSON []byte, log func() string) (*traefikState, error) {
	if routersJSON == nil {
		return &traefikState{lastErrors: func() map[string]string { return nil }}, nil
	}
	state := &traefikState{lastErrors: sync.OnceValue(func() map[string]string { return parseLog(log()) })}
	if err := json.Unmarshal(routersJSON, &state.routers); err != nil {
		return nil, fmt.Errorf("reading Traefik's routers: %w", err)
	}
	return state, nil
}

func parseLog(log string) map[string]string {
	lastErrors := map[string]string{}
	for line := range strings.Lines(log) {
		var entry struct{ Level, Namespace, Ingress, Message, Error string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			continue // Kubernetes' client logs plain text.
		}
		if entry.Level == "error" && entry.Ingress != "" {
			lastErrors[entry.Namespace+"/"+entry.Ingress] = strings.Trim(entry.Message+": "+entry.Error, ": ")
		}
	}
	return lastErrors
}

func (t *traefikState) routersOfIngress(ingress dispatch.Metadata) []router {
	var found []router
	for _, r := range t.routers {
		source := r.Observability.Metadata.Ingress
		if source.Namespace == ingress.Namespace && source.IngressName == ingress.Name {
			found = append(found, r)
		}
	}
	return found
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// routersNamed returns the routers that Traefik has named after an object. The suffix is a regular expression.
func (t *traefikState) routersNamed(prefix string, object dispatch.Metadata, suffix string) []router {
	name := prefix + separators.ReplaceAllString(object.Key(), "-")
	pattern := regexp.MustCompile(`^(web-|websecure-)?` + name + suffix)
	var found []router
	for _, r := range t.routers {
		if pattern.MatchString(r.Name) {
			found = append(found, r)
		}
	}
	return found
}

// problems returns the errors of an object's routers, or says why it has none. The log also has errors that have since
// been put right, so it is asked only about an object that has no router now.
func (t *traefikState) problems(object dispatch.Metadata, routers []router) []string {
	if len(routers) > 0 {
		return routerErrors(routers)
	}
	if logged := t.lastErrors()[object.Key()]; logged != "" {
		return []string{"Traefik has no route for it: " + logged}
	}
	return nil
}

// quotedUser matches the end of an error that quotes a line from a Secret of passwords.
var quotedUser = regexp.MustCompile(`(?s)(error parsing (Basic|Digest)User).*`)

func routerErrors(routers []router) []string {
	var problems []string
	for _, r := range routers {
		for _, message := range r.Error {
			problem := "Traefik says: " + quotedUser.ReplaceAllString(message, "$1")
			if strings.HasSuffix(message, `@kubernetescrd" does not exist`) {
				problem += " (it needs that object, and all of Traefik's CRDs)"
			}
			problems = append(problems, problem)
		}
	}
	return problems
}
