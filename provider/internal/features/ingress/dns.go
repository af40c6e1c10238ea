package ingress

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/lifecycle/observe"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kube"
)

// Pods resolve a controller's domain through one rewrite rule in CoreDNS's Corefile.

// serverBlockStart matches the first line of the Corefile's block for all names.
var serverBlockStart = regexp.MustCompile(`(?m)^\.(:53)? *\{ *\r?\n`)

var errNoServerBlock = errors.New(
	`pods can't resolve the domain, because the Corefile in kube-system/coredns has no block ".:53 {"; add one`)

// addToDNS adds the controller's rule to the Corefile, and restarts CoreDNS if that was a change.
func (c Controller) addToDNS(ctx context.Context, cluster *observe.Cluster) error {
	hasServerBlock := true
	changed, err := cluster.API.EditCorefile(ctx, func(corefile string) string {
		corefile, hasServerBlock = withRewrite(corefile, c, cluster.KubernetesConfig.DNSDomain)
		return corefile
	})
	if !hasServerBlock {
		return errNoServerBlock
	}
	if err != nil {
		return err
	}
	if !changed {
		return nil
	}
	return cluster.API.RestartDNS(ctx)
}

// removeFromDNS takes the controller's rule out of the Corefile, if the cluster has one.
func (c Controller) removeFromDNS(ctx context.Context, api *kube.Client) error {
	_, err := api.EditCorefile(ctx, func(corefile string) string { return withoutRewrite(corefile, c.Name()) })
	return kube.UnlessNotFound(err)
}

// dnsDrift says that addToDNS would change the Corefile, or returns "".
func (c Controller) dnsDrift(ctx context.Context, cluster *observe.Cluster) (string, error) {
	corefile, err := cluster.API.Corefile(ctx)
	if err != nil {
		return "", err
	}
	wanted, _ := withRewrite(corefile, c, cluster.KubernetesConfig.DNSDomain)
	if wanted != corefile {
		return "pods can't resolve its domain", nil
	}
	return "", nil
}

// withRewrite returns the Corefile with a rule that answers the domain's names with the address of the controller's
// Service. It reports false, and changes nothing, if the Corefile has no server block to put the rule in.
func withRewrite(corefile string, c Controller, clusterDomain string) (string, bool) {
	names := `^(.+\.)?` + regexp.QuoteMeta(c.Domain) + `\.$`
	service := fmt.Sprintf("%s.%s.svc.%s.", c.Name(), Namespace, clusterDomain)
	rule := fmt.Sprintf("    rewrite stop name regex %s %s answer auto\n", names, service)
	if rewritePattern(c.Name()).FindString(corefile) == rule {
		return corefile, true
	}

	rest := withoutRewrite(corefile, c.Name())
	match := serverBlockStart.FindStringIndex(rest)
	if match == nil {
		return corefile, false
	}
	insertAt := match[1]
	return rest[:insertAt] + rule + rest[insertAt:], true
}

// withoutRewrite returns the Corefile without the rule of the controller that has this name.
func withoutRewrite(corefile, name string) string {
	return rewritePattern(name).ReplaceAllString(corefile, "")
}

// rewritePattern matches a controller's rule by the Service that it leads to. A comment can't mark the rule, because
// an upgrade of CoreDNS drops comments.
func rewritePattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*rewrite .* ` + regexp.QuoteMeta(name+"."+Namespace+".svc.") + `.*\n`)
}
