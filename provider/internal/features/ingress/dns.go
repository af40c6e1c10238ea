package ingress

import (
	"fmt"
	"regexp"
)

var serverBlock = regexp.MustCompile(`(?m)^\.(:53)? *\{ *\r?\n`)

// withRewrite has CoreDNS answer the domain's names with the address of the controller's Service.
// It reports false for a Corefile that has no place for that.
func withRewrite(corefile string, c Controller, clusterDomain string) (string, bool) {
	line := fmt.Sprintf(`    rewrite stop name regex ^(.+\.)?%s\.$ %s.%s.svc.%s. answer auto`+"\n", regexp.QuoteMeta(c.Domain), c.Name(), Namespace, clusterDomain)
	if rewriteOf(c.Name()).FindString(corefile) == line {
		return corefile, true
	}
	others := withoutRewrite(corefile, c.Name())
	block := serverBlock.FindStringIndex(others)
	if block == nil {
		return corefile, false
	}
	return others[:block[1]] + line + others[block[1]:], true
}

func withoutRewrite(corefile, name string) string {
	return rewriteOf(name).ReplaceAllString(corefile, "")
}

// rewriteOf goes by the target, since an upgrade of CoreDNS drops comments.
func rewriteOf(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*rewrite .* ` + regexp.QuoteMeta(name+"."+Namespace+".svc.") + `.*\n`)
}
