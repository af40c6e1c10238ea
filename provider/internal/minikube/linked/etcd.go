package linked

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver"
	"k8s.io/minikube/pkg/minikube/bootstrapper/bsutil"
	"k8s.io/minikube/pkg/minikube/cni"
)

// From Kubernetes 1.31 on, minikube writes broken YAML for a profile that has an etcd entry, because its template
// for kubeadm lacks a newline (minikube#21840). The CLI then resets the cluster. A template that is repaired in our
// worker would not help a start with the CLI, so such a profile holds etcd's flags in another entry.
//
// That entry, the etcd carrier, is the pods' address range, which minikube writes unescaped just after the etcd
// section. We append a second etcd section to its value, and kubeadm takes the later of the two. minikube also writes
// the range into kube-proxy's configuration. There kubeadm ignores the extra sections, and fills in an empty range.
const (
	etcdPrefix     = bsutil.Etcd + "."
	podRangePrefix = bsutil.Kubeadm + ".pod-network-cidr="
	// etcdSectionStart closes the quote of the range. minikube closes the last quote of networkingSection.
	etcdSectionStart  = "\"\netcd:\n  local:\n"
	etcdSectionBody   = "    dataDir: %s\n    extraArgs:\n"
	etcdFlag          = "      - name: \"%s\"\n        value: \"%s\"\n"
	networkingSection = "networking:\n  dnsDomain: %s\n  podSubnet: \"%s"
)

var carriedEtcdFlag = regexp.MustCompile(fmt.Sprintf(etcdFlag, "(.*)", "(.*)"))

// WithEtcdCarrier returns the extraConfig entries with etcd's flags moved into the carrier, if the Kubernetes release
// needs that.
func WithEtcdCarrier(entries []string, release, dnsDomain string) []string {
	entries = WithoutEtcdCarrier(entries)
	if templateTakesEtcdFlags(release) {
		return entries
	}

	var others []string
	var flags, declaredRange string
	for _, entry := range entries {
		switch {
		case strings.HasPrefix(entry, etcdPrefix):
			name, value, _ := strings.Cut(strings.TrimPrefix(entry, etcdPrefix), "=")
			flags += fmt.Sprintf(etcdFlag, name, value)
		case strings.HasPrefix(entry, podRangePrefix):
			declaredRange = strings.TrimPrefix(entry, podRangePrefix)
		default:
			others = append(others, entry)
		}
	}
	if flags == "" {
		return entries
	}

	podRange := cmp.Or(declaredRange, cni.DefaultPodCIDR)
	etcd := etcdSectionStart + fmt.Sprintf(etcdSectionBody, bsutil.EtcdDataDir()) + flags
	networking := fmt.Sprintf(networkingSection, dnsDomain, podRange)
	return append(others, podRangePrefix+declaredRange+etcd+networking)
}

// WithoutEtcdCarrier undoes WithEtcdCarrier, except for the order of the entries.
func WithoutEtcdCarrier(entries []string) []string {
	carrier := slices.IndexFunc(entries, func(entry string) bool {
		return strings.HasPrefix(entry, podRangePrefix) && strings.Contains(entry, etcdSectionStart)
	})
	if carrier < 0 {
		return entries
	}

	plain := slices.Concat(entries[:carrier], entries[carrier+1:])
	podRange, sections, _ := strings.Cut(entries[carrier], etcdSectionStart)
	for _, flag := range carriedEtcdFlag.FindAllStringSubmatch(sections, -1) {
		plain = append(plain, etcdPrefix+flag[1]+"="+flag[2])
	}
	if podRange != podRangePrefix {
		plain = append(plain, podRange)
	}
	return plain
}

// templateTakesEtcdFlags reports whether minikube's template for the release writes etcd's flags correctly. It is false
// for a word such as "stable", which stands for a recent release.
func templateTakesEtcdFlags(release string) bool {
	version, err := semver.ParseTolerant(release)
	return err == nil && version.LT(semver.Version{Major: 1, Minor: 31})
}
