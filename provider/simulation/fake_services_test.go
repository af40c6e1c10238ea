package simulation

import (
	"fmt"
	"net"
	"net/http"
	"strings"
)

// fakeService is a container that is not a node, such as that of a Forward or a Registry.
type fakeService struct {
	id, image, volume string
	// port is what the container publishes, as ADDRESS:HOST_PORT:PORT.
	port   string
	labels map[string]string
	// addresses is by network.
	addresses map[string]string
	// ingress is nil unless the container is a relay of an IngressController.
	ingress *ingressTarget
	// listener is a real socket on the published port, since the provider connects to that.
	listener net.Listener
}

// startService is `docker run --detach`.
func (f *fake) startService(volume string, args []string) error {
	name := flagValue(args, "--name")
	if f.services[name] != nil {
		return fmt.Errorf("the name %s is in use", name)
	}
	s := &fakeService{
		id:        f.unique(name),
		image:     args[len(args)-1],
		volume:    volume,
		port:      flagValue(args, "--publish"),
		labels:    map[string]string{},
		addresses: map[string]string{flagValue(args, "--network"): flagValue(args, "--ip")},
		ingress:   findIngressTarget(args),
	}
	for _, label := range flagValues(args, "--label") {
		key, value, _ := strings.Cut(label, "=")
		s.labels[key] = value
	}
	f.services[name] = s

	if s.ingress != nil {
		return s.listen(func(listener net.Listener) { f.serveRelay(s, listener) })
	}
	if s.port == "" {
		return nil
	}
	isRegistry := volume != ""
	if isRegistry && f.volumes[volume] == nil {
		f.volumes[volume] = &fakeVolume{}
	}
	return s.listen(func(listener net.Listener) { _ = http.Serve(listener, http.NotFoundHandler()) })
}

// listenResults brings listen its result. It is a global, because a channel that is made inside a synctest bubble can't
// be used outside.
var listenResults = make(chan error)

// listen opens the published port. serve runs outside the test's bubble, and must return once the listener is closed.
func (s *fakeService) listen(serve func(net.Listener)) error {
	address, _, _ := strings.CutLast(s.port, ":")
	outside <- func() {
		listener, err := net.Listen("tcp", address)
		if err == nil {
			s.listener = listener
			go serve(listener)
		}
		listenResults <- err
	}
	return <-listenResults
}

func (s *fakeService) close() {
	if s.listener != nil {
		_ = s.listener.Close()
	}
}
