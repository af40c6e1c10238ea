package kube

import (
	"context"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// dnsSelector is the label selector for CoreDNS's Deployment, ReplicaSets and pods.
const dnsSelector = "k8s-app=kube-dns"

var (
	logDirective    = regexp.MustCompile(`(?m)^ {4}log\n`)
	errorsDirective = regexp.MustCompile(`(?m)^ {4}errors\b`)
)

// LogQueries turns CoreDNS's query log on or off, and restarts CoreDNS so that the change takes effect at once.
func (c *Client) LogQueries(ctx context.Context, on bool) error {
	_, err := c.EditCorefile(ctx, func(corefile string) string {
		withoutLog := logDirective.ReplaceAllString(corefile, "")
		if !on {
			return withoutLog
		}
		return errorsDirective.ReplaceAllString(withoutLog, "    log\n$0")
	})
	if err != nil {
		return err
	}
	return c.RestartDNS(ctx)
}

// Corefile returns CoreDNS's configuration.
func (c *Client) Corefile(ctx context.Context) (string, error) {
	configMap, err := c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return configMap.Data["Corefile"], nil
}

// EditCorefile changes CoreDNS's configuration. Without RestartDNS, CoreDNS reads the change within about two minutes.
func (c *Client) EditCorefile(ctx context.Context, edit func(string) string) (changed bool, err error) {
	configMaps := c.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		configMap, err := configMaps.Get(ctx, "coredns", metav1.GetOptions{})
		if err != nil {
			return err
		}

		corefile := edit(configMap.Data["Corefile"])
		changed = corefile != configMap.Data["Corefile"]
		if !changed {
			return nil
		}
		configMap.Data["Corefile"] = corefile
		_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
		return err
	})
	return changed, err
}

// RestartDNS deletes CoreDNS's pods, so that new ones are made. An old pod goes on answering for some seconds.
func (c *Client) RestartDNS(ctx context.Context) error {
	ofDNS := metav1.ListOptions{LabelSelector: dnsSelector}
	return c.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, ofDNS)
}
