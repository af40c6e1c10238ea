package options

import (
	"fmt"
	"slices"
	"strings"
)

// EntriesOf returns the extraConfig entries of one component.
func EntriesOf(component string, extraConfig Value) []string {
	return slices.DeleteFunc(slices.Clone(extraConfig), func(entry string) bool {
		return !strings.HasPrefix(entry, component+".")
	})
}

// RunsKubeProxy reports whether the cluster has kube-proxy. extraConfig can tell kubeadm to skip it.
func RunsKubeProxy(extraConfig Value) bool {
	for _, entry := range extraConfig {
		if phases, found := strings.CutPrefix(entry, "kubeadm.skip-phases="); found {
			return !slices.ContainsFunc(strings.Split(phases, ","), func(phase string) bool {
				return phase == "addon" || phase == "addon/kube-proxy"
			})
		}
	}
	return true
}

// UnusableSetting is a setting in extraConfig that can't take effect.
type UnusableSetting struct {
	// Setting is COMPONENT.FLAG. Its value is left out, since it may be secret.
	Setting string
	// Reason continues a sentence about the setting, and ends with the fix.
	Reason string
}

const (
	namedAfterCluster = "can't rename the node, which is named after the cluster; remove it, or set clusterName, " +
		"which replaces the cluster"
	refusedByKubeadm = "is refused by the `kubeadm init` that minikube runs; remove it"
)

// unusableSettings holds the reason for each setting that minikube accepts, and then drops or can't start with.
var unusableSettings = map[string]string{
	"etcd.data-dir":                     "would start etcd without the cluster's data; remove it",
	"kubeadm.certificate-key":           refusedByKubeadm,
	"kubeadm.cri-socket":                "is refused by the `kubeadm init` that minikube runs; set criSocket instead",
	"kubeadm.dry-run":                   "would leave the node without Kubernetes; set dryRun instead",
	"kubeadm.experimental-upload-certs": refusedByKubeadm,
	"kubeadm.kubeconfig":                refusedByKubeadm,
	"kubeadm.kubeconfig-dir":            refusedByKubeadm,
	"kubeadm.node-name":                 namedAfterCluster,
	"kubeadm.rootfs":                    "would hide minikube's files from kubeadm; remove it",
	"kubelet.FailCgroupV1":              "is ignored by the kubelet; write kubelet.fail-cgroupv1",
	"kubelet.hostname-override":         namedAfterCluster,
}

// kubeProxyFields maps a flag of kube-proxy to its field in kube-proxy's configuration file, for each field that
// minikube can set. minikube gives kube-proxy no flags: it writes each entry as a string at the top level of that file.
var kubeProxyFields = map[string]string{
	"bind-address":                    "bindAddress",
	"cluster-cidr":                    "clusterCIDR",
	"config-sync-period":              "configSyncPeriod",
	"detect-local-mode":               "detectLocalMode",
	"healthz-bind-address":            "healthzBindAddress",
	"metrics-bind-address":            "metricsBindAddress",
	"proxy-mode":                      "mode",
	"show-hidden-metrics-for-version": "showHiddenMetricsForVersion",
}

// UnusableSettings returns the settings in the values' extraConfig that can't take effect.
func UnusableSettings(values Values) []UnusableSetting {
	var unusable []UnusableSetting
	for _, entry := range values[ExtraConfig] {
		setting, _, _ := strings.Cut(entry, "=")
		if reason := whyUnusable(setting, values); reason != "" {
			unusable = append(unusable, UnusableSetting{Setting: setting, Reason: reason})
		}
	}
	return unusable
}

// whyUnusable returns the reason why a COMPONENT.FLAG can't take effect, or "" if it can.
func whyUnusable(setting string, values Values) string {
	component, flag, _ := strings.Cut(setting, ".")
	getsFeatureGates := component == Kubelet || slices.Contains(ControlPlane, component)
	switch {
	case component == "kube-proxy" && !RunsKubeProxy(values[ExtraConfig]):
		return "has no effect, since kubeadm.skip-phases leaves kube-proxy out; remove one of them"
	case component == "kube-proxy":
		return whyNoKubeProxyField(flag)
	case flag == "feature-gates" && getsFeatureGates && values[FeatureGates] != nil:
		return "is overwritten by featureGates; move its gates there"
	}
	return unusableSettings[setting]
}

// whyNoKubeProxyField returns "" if the key is one of kubeProxyFields' fields, and otherwise what to do about it.
func whyNoKubeProxyField(key string) string {
	var fields []string
	for flag, field := range kubeProxyFields {
		if key == field {
			return ""
		}
		if strings.EqualFold(key, flag) || strings.EqualFold(key, field) {
			return "is ignored, since kube-proxy takes its configuration file's names; write kube-proxy." + field
		}
		fields = append(fields, field)
	}
	slices.Sort(fields)
	return fmt.Sprintf("is not among the settings that minikube can give kube-proxy, which are %s; remove it",
		strings.Join(fields, ", "))
}
