// Package dispatch is a plugin for Traefik that gives each Ingress to one of Traefik's two providers for Ingresses.
//
// Those providers choose Ingresses by IngressClass objects. We can't create the classes nginx and traefik, because the
// chart of a real controller could then not be installed. So the providers ask this plugin in place of the API server.
// It shows them those two classes, and each Ingress with the class that Decide has chosen, and passes all other
// requests on. It also writes each Ingress's address, which Traefik would do at five a second while routes wait.
//
// Traefik interprets these files with Yaegi. So they may import only the standard library of Go 1.21, and use no
// generics. Any edit, even of a comment, restarts the Traefik of every user.
package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"
)

const (
	// syncPause lets changes that come together be read together.
	syncPause  = 50 * time.Millisecond
	retryPause = time.Second

	addressPatch = `{"status":{"loadBalancer":{"ingress":[{"ip":"127.0.0.1"}]}}}`
	classFormat  = `{"apiVersion":"networking.k8s.io/v1","kind":"IngressClass","metadata":{"name":%q},` +
		`"spec":{"controller":%q}}`
	tlsStoresPath = "/apis/traefik.io/v1alpha1/tlsstores"
)

// Config is the plugin's part of Traefik's static configuration.
type Config struct {
	// Address is where the plugin listens.
	Address string
	// HTTPSPort is the port of the entry point for HTTPS.
	HTTPSPort string
	// AccountFolder has the token and the CA certificate of the pod's ServiceAccount.
	AccountFolder string
}

// CreateConfig returns the defaults. Traefik calls it, as it does New and the methods of Plugin.
func CreateConfig() *Config {
	return &Config{AccountFolder: "/var/run/secrets/kubernetes.io/serviceaccount"}
}

// Plugin is a provider plugin that provides no routes of its own.
type Plugin struct {
	address   string
	httpsPort string
	api       *apiServer
	proxy     *httputil.ReverseProxy
	ingresses *collection
	classes   *collection
	// changed holds a value while the cluster has changes that sync has not read.
	changed chan bool
	// unaddressed holds the API paths of the Ingresses that had no address at the last sync.
	unaddressed chan []string
	stop        func()
}

// New returns a plugin that does not run yet.
func New(_ context.Context, config *Config, _ string) (*Plugin, error) {
	api, err := newAPIServer(config.AccountFolder)
	if err != nil {
		return nil, err
	}
	proxy := httputil.NewSingleHostReverseProxy(api.address)
	proxy.Transport = api.transport

	classes := newCollection("IngressClass")
	classes.replace(map[string]string{
		Nginx:   fmt.Sprintf(classFormat, Nginx, "k8s.io/ingress-nginx"),
		Traefik: fmt.Sprintf(classFormat, Traefik, "traefik.io/ingress-controller"),
	})
	return &Plugin{
		address:     config.Address,
		httpsPort:   config.HTTPSPort,
		api:         api,
		proxy:       proxy,
		ingresses:   newCollection("Ingress"),
		classes:     classes,
		changed:     make(chan bool, 1),
		unaddressed: make(chan []string, 1),
	}, nil
}

// Init starts the plugin. Traefik calls it before any provider sends a request.
func (p *Plugin) Init() error {
	listener, err := net.Listen("tcp", p.address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: requestTimeout}
	ctx, cancel := context.WithCancel(context.Background())
	p.stop = func() {
		cancel()
		server.Close()
	}

	go func() { _ = server.Serve(listener) }()
	go p.keepWatching(ctx, ingressesPath)
	go p.keepWatching(ctx, ingressRoutesPath)
	go p.keepWatching(ctx, classesPath)
	go p.keepWatching(ctx, servicesPath)
	go p.keepWatching(ctx, secretsPath)
	go p.keepSyncing(ctx)
	go p.keepAddressing(ctx)
	return nil
}

// Provide has nothing to send.
func (p *Plugin) Provide(_ chan<- json.Marshaler) error {
	return nil
}

// Stop ends all that Init has started.
func (p *Plugin) Stop() error {
	p.stop()
	return nil
}

// serve answers a provider. A request that is passed on carries the provider's own token.
func (p *Plugin) serve(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case ingressesPath:
		p.ingresses.serve(w, r)
	case classesPath:
		p.classes.serve(w, r)
	case middlewaresPath:
		p.serveMiddlewares(w, r)
	case tlsStoresPath:
		// Traefik's chart can bring a second default TLSStore. Traefik would then drop both, and our certificate.
		query := r.URL.Query()
		query.Set("fieldSelector", "metadata.name!=default")
		r.URL.RawQuery = query.Encode()
		p.proxy.ServeHTTP(w, r)
	default:
		p.proxy.ServeHTTP(w, r)
	}
}

func (p *Plugin) noteChange() {
	select {
	case p.changed <- true:
	default:
	}
}

func (p *Plugin) keepWatching(ctx context.Context, path string) {
	for ctx.Err() == nil {
		if err := p.api.watch(ctx, path, p.noteChange); err != nil {
			log.Printf("dispatch: watching the cluster: %v", err)
		}
		pause(ctx, retryPause)
	}
}

func (p *Plugin) keepSyncing(ctx context.Context) {
	stopped := ctx.Done()
	for {
		select {
		case <-stopped:
			return
		case <-p.changed:
		}
		if err := p.sync(); err != nil {
			p.retry(ctx, err)
		}
		pause(ctx, syncPause)
	}
}

// sync reads the cluster, and shows the providers the Ingresses that they are to serve.
func (p *Plugin) sync() error {
	cluster, err := ReadCluster(func(path string) ([]byte, error) { return p.api.call(http.MethodGet, path, "") })
	if err != nil {
		return err
	}

	decisions := cluster.Decide()
	var unaddressed []string
	for _, decision := range decisions {
		// An address that is there is left alone, so that we never take turns with another controller.
		if decision.Dialect != "" && !decision.Ingress.HasAddress() {
			metadata := decision.Ingress.Metadata
			path := "/apis/networking.k8s.io/v1/namespaces/" + metadata.Namespace + "/ingresses/" + metadata.Name
			unaddressed = append(unaddressed, path)
		}
	}

	served := map[string]string{}
	for _, ingress := range cluster.presentAll(decisions) {
		encoded, err := json.Marshal(ingress)
		if err != nil {
			return err
		}
		served[ingress.Metadata.Key()] = string(encoded)
	}
	p.ingresses.replace(served)

	// The new list takes the place of one that still waits.
	select {
	case <-p.unaddressed:
	default:
	}
	p.unaddressed <- unaddressed
	return nil
}

func (p *Plugin) keepAddressing(ctx context.Context) {
	stopped := ctx.Done()
	for {
		select {
		case <-stopped:
			return
		case paths := <-p.unaddressed:
			p.writeAddresses(ctx, paths)
		}
	}
}

// writeAddresses goes on after a failure, so that one Ingress which a webhook refuses does not hold up the others.
func (p *Plugin) writeAddresses(ctx context.Context, paths []string) {
	var failure error
	for _, path := range paths {
		if _, err := p.api.call(http.MethodPatch, path+"/status", addressPatch); err != nil {
			failure = err
		}
	}
	if failure != nil {
		p.retry(ctx, failure)
	}
}

// retry logs a failure, and asks for another sync after a while.
func (p *Plugin) retry(ctx context.Context, err error) {
	log.Printf("dispatch: %v", err)
	pause(ctx, retryPause)
	p.noteChange()
}

// pause waits for the duration, or until the plugin is stopped.
func pause(ctx context.Context, duration time.Duration) {
	timed, cancel := context.WithTimeout(ctx, duration)
	defer cancel()
	<-timed.Done()
}
