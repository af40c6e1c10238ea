package kube

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

const dnsSelector = "k8s-app=kube-dns"

// Shell runs a bash script on a node. Arguments reach it as $1 and so on.
type Shell func(ctx context.Context, node, script string, args ...string) (string, error)

//go:embed resolve.sh
var resolveScript string

// Resolve looks a name up from each node, through the address that pods use.
func (c *Client) Resolve(ctx context.Context, shell Shell, name string, nodes []string) error {
	service, err := c.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return errors.New(oplog.WithCause("for want of its Service", err))
	}
	server, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil {
		return fmt.Errorf("for want of an address: %w", err)
	}
	query, err := escapedQuery(name + ".")
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error {
			output, err := shell(ctx, node, resolveScript, server.String(), query)
			if code, parseErr := strconv.Atoi(output); err != nil || parseErr != nil || code&0xf != int(dnsmessage.RCodeSuccess) {
				return errors.New("on the node " + node)
			}
			return nil
		})
	}
	return group.Wait()
}

// escapedQuery returns a DNS query for TCP, in the escapes of printf.
func escapedQuery(host string) (string, error) {
	name, err := dnsmessage.NewName(host)
	if err != nil {
		return "", err
	}
	message := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: name, Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}}}
	packed, err := message.Pack()
	var escaped strings.Builder
	for _, b := range append(binary.BigEndian.AppendUint16(nil, uint16(len(packed))), packed...) {
		fmt.Fprintf(&escaped, `\x%02x`, b)
	}
	return escaped.String(), err
}

var (
	logDirective    = regexp.MustCompile(`(?m)^ {4}log\n`)
	errorsDirective = regexp.MustCompile(`(?m)^ {4}errors\b`)
)

// LogQueries turns CoreDNS's log of queries on or off, and has its pods read that at once.
func (c *Client) LogQueries(ctx context.Context, on bool) error {
	_, err := c.EditCorefile(ctx, func(corefile string) string {
		if corefile = logDirective.ReplaceAllString(corefile, ""); on {
			return errorsDirective.ReplaceAllString(corefile, "    log\n$0")
		}
		return corefile
	})
	if err != nil {
		return err
	}
	return c.RestartDNS(ctx)
}

// Corefile returns CoreDNS's configuration.
func (c *Client) Corefile(ctx context.Context) (string, error) {
	saved, err := c.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return saved.Data["Corefile"], nil
}

// EditCorefile changes it. CoreDNS by itself reads that within about two minutes.
func (c *Client) EditCorefile(ctx context.Context, edit func(string) string) (changed bool, err error) {
	settings := c.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		saved, err := settings.Get(ctx, "coredns", metav1.GetOptions{})
		if err != nil {
			return err
		}
		corefile := edit(saved.Data["Corefile"])
		if changed = corefile != saved.Data["Corefile"]; changed {
			saved.Data["Corefile"] = corefile
			_, err = settings.Update(ctx, saved, metav1.UpdateOptions{})
		}
		return err
	})
	return changed, err
}

// RestartDNS replaces CoreDNS's pods. An old one goes on answering for some seconds.
func (c *Client) RestartDNS(ctx context.Context) error {
	return c.CoreV1().Pods(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: dnsSelector})
}
