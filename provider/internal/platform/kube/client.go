// Package kube reads and changes a cluster through the Kubernetes API. It judges the health of nodes, DNS and
// workloads, and adapts the objects of a restored snapshot to their new cluster.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/kubeconfig"
)

// Client talks to one API server.
type Client struct {
	kubernetes.Interface
	// Metadata and Dynamic reach objects of any kind.
	Metadata metadata.Interface
	Dynamic  dynamic.Interface
	// Version returns the server's version. Unlike the clientset's own call, it can be cancelled.
	Version func(context.Context) (string, error)
	// KubeletDown reports whether a node's kubelet refuses connections from the API server. That shows a dead kubelet
	// at once, while the node's Ready condition stays true for most of a minute.
	KubeletDown func(ctx context.Context, node string) bool
}

// Connect returns a client. It sends no request.
func Connect(a kubeconfig.Access) (*Client, error) {
	config := &rest.Config{
		Host:        a.Host,
		CAData:      a.CA,
		CertData:    a.ClientCertificate,
		KeyData:     a.ClientKey,
		ContentType: runtime.ContentTypeProtobuf,
		// The cluster is local, so a proxy that is meant for the internet could not reach it.
		Proxy:          func(*http.Request) (*url.URL, error) { return nil, nil },
		QPS:            -1,
		UserAgent:      "pulumi-resource-minikube",
		WarningHandler: rest.NoWarnings{},
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}

	clientset, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	dynamicClient, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}

	raw := rawClient{clientset.CoreV1().RESTClient()}
	return &Client{
		Interface:   clientset,
		Metadata:    metadataClient,
		Dynamic:     dynamicClient,
		Version:     raw.version,
		KubeletDown: raw.kubeletDown,
	}, nil
}

// rawClient makes the requests for which the clientset has no suitable method.
type rawClient struct{ rest.Interface }

func (r rawClient) version(ctx context.Context) (string, error) {
	body, err := r.Get().AbsPath("/version").SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return "", err
	}
	var server version.Info
	err = json.Unmarshal(body, &server)
	return server.GitVersion, err
}

func (r rawClient) kubeletDown(ctx context.Context, node string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	err := r.Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("healthz").MaxRetries(0).Do(ctx).Error()

	// Only a refused connection counts. Any other failure may be about certificates or permissions.
	var fromAPIServer apierrors.APIStatus
	return errors.As(err, &fromAPIServer) && strings.Contains(err.Error(), "connection refused")
}

// mergePatch returns a JSON merge patch that sets keys under one top-level field, such as "metadata".
func mergePatch(field string, value map[string]any) []byte {
	patch, _ := json.Marshal(map[string]any{field: value}) // callers pass only values that can be marshalled
	return patch
}
