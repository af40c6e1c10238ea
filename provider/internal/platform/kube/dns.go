package kube

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// Shell runs a bash script on a node. The arguments reach the script as $1 and so on.
type Shell func(ctx context.Context, node, script string, args ...string) (string, error)

//go:embed resolve.sh
var resolveScript string

// Resolve looks a name up from each of the nodes, at the DNS address that pods use. Its errors are worded to follow a
// phrase such as "DNS does not answer".
func (c *Client) Resolve(ctx context.Context, shell Shell, name string, nodes []string) error {
	service, err := c.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return errors.New(oplog.WithCause("because the Service kube-dns can't be read", err))
	}
	server, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil {
		return fmt.Errorf("because the Service kube-dns has no address: %w", err)
	}
	query, err := escapedQuery(name + ".")
	if err != nil {
		return err
	}

	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error {
			output, err := shell(ctx, node, resolveScript, server.String(), query)
			if err != nil || !isDNSSuccess(output) {
				return errors.New("on the node " + node)
			}
			return nil
		})
	}
	return group.Wait()
}

// isDNSSuccess reads the output of resolve.sh, which is one byte of the answer's header. The low four bits of that byte
// are the response code.
func isDNSSuccess(output string) bool {
	headerByte, err := strconv.Atoi(output)
	return err == nil && headerByte&0xf == int(dnsmessage.RCodeSuccess)
}

// escapedQuery returns a DNS query as it is sent over TCP, with each byte written as an escape for printf.
func escapedQuery(host string) (string, error) {
	name, err := dnsmessage.NewName(host)
	if err != nil {
		return "", err
	}
	question := dnsmessage.Question{Name: name, Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
	message := dnsmessage.Message{Questions: []dnsmessage.Question{question}}
	packed, err := message.Pack()
	if err != nil {
		return "", err
	}

	// Over TCP, a message starts with its length.
	query := binary.BigEndian.AppendUint16(nil, uint16(len(packed)))
	query = append(query, packed...)

	var escaped strings.Builder
	for _, b := range query {
		fmt.Fprintf(&escaped, `\x%02x`, b)
	}
	return escaped.String(), nil
}
