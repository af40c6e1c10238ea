package simulation

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

// This file plays an IngressController at work: Traefik's pods, and the relays that lead to them from the host. The
// provider probes a controller with real requests, so each such relay listens on a real port.

// traefikPod is the running pod of one controller's Deployment. It has the Deployment's name.
type traefikPod struct {
	template corev1.PodTemplateSpec
	// certificate is the one that the Secret had when the pod started.
	certificate tls.Certificate
}

// syncTraefik does the work of Kubernetes' controllers, so that each controller's Deployment has a pod of its current
// template on the first node.
func (f *fake) syncTraefik(p *fakeControlPlane) {
	deploymentKind := appsv1.SchemeGroupVersion.WithKind("Deployment")
	list, err := p.etcd.List(deploymentsResource, deploymentKind, metav1.NamespaceSystem)
	f.must(err)
	templates := map[string]corev1.PodTemplateSpec{}
	for _, deployment := range list.(*appsv1.DeploymentList).Items {
		if deployment.Spec.Template.Labels["minikube.pulumi.com/ingress"] != "" {
			templates[deployment.Name] = deployment.Spec.Template
		}
	}

	for name, pod := range p.traefik {
		isCurrent := p.pod(name) != nil && equality.Semantic.DeepEqual(pod.template, templates[name])
		if !isCurrent {
			p.stopTraefik(name)
		}
	}
	for name, template := range templates {
		if p.traefik[name] == nil {
			f.startTraefik(p, name, template)
		}
	}
}

// startTraefik starts a pod, unless the Secret that it mounts is missing or has no usable certificate.
func (f *fake) startTraefik(p *fakeControlPlane, name string, template corev1.PodTemplateSpec) {
	found, err := p.etcd.Get(secretsResource, metav1.NamespaceSystem, name)
	if err != nil {
		return
	}
	data := found.(*corev1.Secret).Data
	certificate, err := tls.X509KeyPair(data["domain.crt"], data["domain.key"])
	if err != nil {
		return
	}

	pod := systemPod(name, p.firstNode)
	pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	f.must(p.etcd.Add(pod))
	p.traefik[name] = &traefikPod{template: template, certificate: certificate}
}

func (p *fakeControlPlane) stopTraefik(name string) {
	delete(p.traefik, name)
	_ = p.etcd.Delete(podsResource, metav1.NamespaceSystem, name) // Someone else may have deleted the pod.
}

// restartTraefik replaces all of Traefik's pods, as a start of their node's kubelet does.
func (f *fake) restartTraefik(p *fakeControlPlane) {
	for name := range p.traefik {
		p.stopTraefik(name)
	}
	f.syncTraefik(p)
}

// ingressTarget is the port of a controller's Service that a relay leads to.
type ingressTarget struct {
	service string
	port    int
}

var ingressTargetPattern = regexp.MustCompile(`^(ingress-[a-z0-9-]+)\.kube-system\.svc\.[a-z0-9.-]+:(\d+)$`)

// findIngressTarget searches the arguments of `docker run`. It returns nil unless they start a controller's relay.
func findIngressTarget(args []string) *ingressTarget {
	for _, arg := range args {
		if match := ingressTargetPattern.FindStringSubmatch(arg); match != nil {
			port, _ := strconv.Atoi(match[2])
			return &ingressTarget{service: match[1], port: port}
		}
	}
	return nil
}

// serveRelay answers the connections to a controller's relay, until the listener is closed.
func (f *fake) serveRelay(relay *fakeService, listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go f.answerAsTraefik(relay, connection)
	}
}

// answerAsTraefik answers one request with the status 200 and an empty list of routers. It closes the connection if
// no pod is behind the relay.
func (f *fake) answerAsTraefik(relay *fakeService, connection net.Conn) {
	defer connection.Close()
	// A check for a busy port sends nothing and waits for nothing. It must not make us read the fake, because the test
	// may be changing that by now.
	buffered := bufio.NewReader(connection)
	if _, err := buffered.Peek(1); err != nil {
		return
	}
	pod, isHTTPS := f.podBehind(relay)
	if pod == nil {
		return
	}

	var stream net.Conn = bufferedConn{Conn: connection, reader: buffered}
	if isHTTPS {
		stream = tls.Server(stream, &tls.Config{Certificates: []tls.Certificate{pod.certificate}})
	}
	if _, err := http.ReadRequest(bufio.NewReader(stream)); err == nil {
		_, _ = io.WriteString(stream, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]")
	}
}

// bufferedConn is a connection whose first bytes have already been read into a buffer.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(into []byte) (int, error) { return c.reader.Read(into) }

// podBehind follows a relay through its cluster's network and the Service's port to a pod, or returns nil.
func (f *fake) podBehind(relay *fakeService) (pod *traefikPod, isHTTPS bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	cluster := relay.labels[machines.GuestLabel]
	if !f.answers(cluster) || relay.addresses[f.nodes[cluster].made.network] == "" {
		return nil, false
	}

	plane := f.controlPlane(cluster)
	found, err := plane.etcd.Get(servicesResource, metav1.NamespaceSystem, relay.ingress.service)
	if err != nil {
		return nil, false
	}
	ports := found.(*corev1.Service).Spec.Ports
	i := slices.IndexFunc(ports, func(port corev1.ServicePort) bool { return int(port.Port) == relay.ingress.port })
	if i < 0 {
		return nil, false
	}
	return plane.traefik[relay.ingress.service], ports[i].Name == "https"
}

// lookUpLocalhost is a resolver that knows only the names under .localhost.
func lookUpLocalhost(_ context.Context, name string) ([]net.IPAddr, error) {
	if !strings.HasSuffix(name, ".localhost") {
		return nil, &net.DNSError{Name: name, IsNotFound: true}
	}
	return []net.IPAddr{{IP: net.IPv6loopback}}, nil
}
