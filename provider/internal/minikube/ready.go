package minikube

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/minikube/pkg/minikube/config"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/options"
)

const pollInterval = 200 * time.Millisecond

// WaitsUntilUsable reports whether the wait option leaves the first promise in force.
func WaitsUntilUsable(values options.Values) bool {
	return values["wait"] == nil || slices.Contains(values["wait"], "all")
}

// poll repeats check until it reports no trouble, for at most waitTimeout.
func (op *operation) poll(ctx context.Context, check func(context.Context) string) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go watchFirstNode(ctx, op.c.engine, op.c.Name, abort)
	limit := op.waitTimeout()
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	last := "nothing answered"
	for {
		trouble := check(bounded)
		if trouble == "" {
			return nil
		}
		if bounded.Err() == nil && trouble != last {
			last = trouble
			op.status("Waiting, because " + trouble)
		}
		select {
		case <-time.After(pollInterval):
		case <-bounded.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("after %s (waitTimeout), %s", limit, last)
		}
	}
}

// awaitAPI makes sure that op.c has a client, where the cluster has Kubernetes. One slow answer
// leaves it without.
func (op *operation) awaitAPI(ctx context.Context) error {
	c := op.c
	switch {
	case c.client != nil || !hasKubernetes(c.profile):
		return nil
	case c.Access == nil:
		return fmt.Errorf("the cluster %q runs, but %w", c.Name, errNoCredentials)
	}
	return op.poll(ctx, func(ctx context.Context) string {
		if _, err := c.probe(ctx); err != nil {
			return fmt.Sprintf("the API server does not answer: %v", err)
		}
		return ""
	})
}

// awaitUsable waits for the first promise on the nodes. It alone may use c meanwhile.
func (op *operation) awaitUsable(ctx context.Context, c *Cluster, nodes []config.Node) error {
	nurse := podNurse{op: op, c: c, renewed: map[string]bool{}}
	return op.poll(ctx, func(ctx context.Context) string {
		h, err := c.probe(ctx)
		if err != nil {
			return fmt.Sprintf("the API server does not answer: %v", err)
		}
		if nurse.tend(ctx, h) {
			return "system pods that started too early are starting again"
		}
		if trouble := c.unusable(h, nodes); trouble != "" {
			return trouble
		}
		if err := op.resolveOnNodes(ctx, c, nodes); err != nil {
			return "DNS does not answer " + err.Error()
		}
		return ""
	})
}

// resolveScript sends the DNS query $2 over TCP to $1 and prints the answer's response code.
// It needs only bash and coreutils, which every node has.
const resolveScript = `timeout 2 bash -c 'exec 3<>"/dev/tcp/$1/53" && printf "$2" >&3 && head -c 6 <&3' bash "$@" | od -An -tu1 -j5`

// resolveOnNodes looks up the API's Service from each node, through the address that pods use.
func (op *operation) resolveOnNodes(ctx context.Context, c *Cluster, nodes []config.Node) error {
	service, err := c.client.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("for want of its Service: %w", err)
	}
	server, err := netip.ParseAddr(service.Spec.ClusterIP)
	if err != nil {
		return fmt.Errorf("for want of an address: %w", err)
	}
	query, err := escapedQuery("kubernetes.default.svc." + c.profile.KubernetesConfig.DNSDomain + ".")
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, n := range nodes {
		group.Go(func() error {
			output, err := op.shell(ctx, c, c.machineName(n), resolveScript, server.String(), query)
			if code, parseErr := strconv.Atoi(output); err != nil || parseErr != nil || code&0xf != int(dnsmessage.RCodeSuccess) {
				return errors.New("on the node " + c.machineName(n))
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
