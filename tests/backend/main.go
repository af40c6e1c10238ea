// Command backend is the workload behind the ingress tests. With a URL and a file of authorities, it is a client that
// asks DNS.
// With the one argument "webhook", it is a policy engine.
package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"k8s.io/client-go/util/cert"
)

func main() {
	var err error
	switch len(os.Args) {
	case 1:
		err = serve()
	case 2:
		err = serveWebhook()
	default:
		err = get(os.Args[1], os.Args[2])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	calls := grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(calls, health.NewServer())
	http.Handle("/grpc.health.v1.Health/", calls)
	http.Handle("/echo", websocket.Handler(func(socket *websocket.Conn) { _, _ = io.Copy(socket, socket) }))
	http.HandleFunc("/upload", func(w http.ResponseWriter, r *http.Request) {
		count, _ := io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, count)
	})
	http.HandleFunc("/megabytes/{count}", func(w http.ResponseWriter, r *http.Request) {
		count, _ := strconv.Atoi(r.PathValue("count"))
		for megabyte := make([]byte, 1<<20); count > 0; count-- {
			_, _ = w.Write(megabyte)
		}
	})
	http.HandleFunc("/check-token", checkToken)
	http.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, "first event")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Path", r.URL.RequestURI())
		w.Header().Set("X-Pod", os.Getenv("HOSTNAME"))
		w.Header().Set("X-User", r.Header.Get("X-User"))
		_, _ = fmt.Fprintf(w, "served %s://%s", r.Header.Get("X-Forwarded-Proto"), r.Host)
	})
	server := &http.Server{Addr: ":80", ReadHeaderTimeout: time.Minute, Protocols: &http.Protocols{}}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)

	failed := make(chan error)
	go func() { failed <- server.ListenAndServe() }()
	go func() { failed <- serveSelfSigned() }()
	return <-failed
}

// serveSelfSigned serves the same handlers over HTTPS.
func serveSelfSigned() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("backend.invalid", nil, nil)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return err
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	return (&http.Server{Addr: ":443", ReadHeaderTimeout: time.Minute, TLSConfig: config}).ListenAndServeTLS("", "")
}

// checkToken is a service for external authentication, which knows one user.
func checkToken(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer valid" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	w.Header().Set("X-User", "tester")
}

func get(url, authorities string) error {
	roots, err := cert.NewPool(authorities)
	if err != nil {
		return err
	}
	answer, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}).Get(url)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	_, err = io.Copy(os.Stdout, answer.Body)
	return err
}
