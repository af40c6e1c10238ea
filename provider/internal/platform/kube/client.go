// Package kube asks and changes a cluster through the Kubernetes API: its health, DNS, workloads and restored objects.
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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// Version asks for the server's version. The clientset's own call can't be cancelled.
	Version func(context.Context) (string, error)
	// KubeletDown reports whether a node refuses the API server. Its Ready condition stays for most of a minute.
	KubeletDown func(ctx context.Context, node string) bool
}

// Connect returns a client, and sends nothing yet.
func Connect(a kubeconfig.Access) (*Client, error) {
	config := &rest.Config{
		Host:            a.Host,
		TLSClientConfig: rest.TLSClientConfig{CAData: a.CA, CertData: a.ClientCertificate, KeyData: a.ClientKey},
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		// The cluster is local; a proxy meant for the internet could not reach it.
		Proxy:          func(*http.Request) (*url.URL, error) { return nil, nil },
		QPS:            -1,
		UserAgent:      "pulumi-resource-minikube",
		WarningHandler: rest.NoWarnings{},
	}
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	clients, err := kubernetes.NewForConfigAndClient(config, transport)
	if err != nil {
		return nil, err
	}
	anyKind, err := metadata.NewForConfigAndClient(config, transport)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfigAndClient(config, transport)
	if err != nil {
		return nil, err
	}
	kubeletDown := func(ctx context.Context, node string) bool {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		err := clients.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("healthz").MaxRetries(0).Do(ctx).Error()
		// Any other failure may be one of certificates or of rights.
		return errors.As(err, new(apierrors.APIStatus)) && strings.Contains(err.Error(), "connection refused")
	}
	return &Client{Interface: clients, Metadata: anyKind, Dynamic: untyped, KubeletDown: kubeletDown, Version: func(ctx context.Context) (string, error) {
		var server version.Info
		body, err := clients.CoreV1().RESTClient().Get().AbsPath("/version").SetHeader("Accept", "application/json").DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(body, &server)
		}
		return server.GitVersion, err
	}}, nil
}

// UnlessNotFound drops that one error.
func UnlessNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// DeleteNode removes a node from Kubernetes, if it is there.
func (c *Client) DeleteNode(ctx context.Context, node string) error {
	return UnlessNotFound(c.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
}
