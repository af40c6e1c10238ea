package worker

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/config"
	"k8s.io/minikube/pkg/minikube/constants"
	minikubedownload "k8s.io/minikube/pkg/minikube/download"
	"k8s.io/minikube/pkg/minikube/localpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/worker/download"
)

// installDownloadTransport sends minikube's downloads through our own transport. Without it they show their progress
// only on a terminal, and fail as soon as a connection is cut.
func installDownloadTransport() *download.Transport {
	plain := http.DefaultTransport.(*http.Transport).Clone()
	plain.ResponseHeaderTimeout = time.Minute
	transport := &download.Transport{
		Next:     plain,
		Silence:  30 * time.Second,
		Retries:  wait.Backoff{Duration: time.Second, Factor: 2, Steps: 6},
		Progress: func(file string, fraction float64) { _ = job.EmitProgress(os.Stdout, file, fraction) },
	}
	linked.Downloader.Transport = transport
	return transport
}

// whyKubernetesIsUnavailable returns a message if Kubernetes' programs are not cached and their server can't be
// reached, and otherwise "". minikube would find that out only after it has created the node.
//
// It runs while minikube is sending an event, so it must call nothing in the library that sends another.
func whyKubernetesIsUnavailable(profile string, transport *download.Transport) string {
	saved, err := loadProfile(profile)
	if err != nil || !saved.HasKubernetes() {
		return ""
	}
	settings := saved.KubernetesConfig
	source := cmp.Or(saved.BinaryMirror, minikubedownload.DefaultKubeBinariesURL())
	if isKubernetesCached(settings) || !strings.HasPrefix(source, "http") {
		return ""
	}

	probe(transport, source)
	if unreachable := transport.Unreachable(); unreachable != nil {
		return fmt.Sprintf("Kubernetes %s is not in minikube's cache, and %v", settings.KubernetesVersion, unreachable)
	}
	return ""
}

// isKubernetesCached reports whether minikube's cache has a preload of the release, or each of its programs.
func isKubernetesCached(settings config.KubernetesConfig) bool {
	release := settings.KubernetesVersion
	if home.Exists(minikubedownload.TarballPath(release, settings.ContainerRuntime)) {
		return true
	}
	for _, program := range constants.KubernetesReleaseBinaries {
		if !home.Exists(localpath.MakeMiniPath("cache", "linux", runtime.GOARCH, release, program)) {
			return false
		}
	}
	return true
}

// probe sends a HEAD request and ignores the answer. The transport remembers whether it could reach the server.
func probe(transport *download.Transport, url string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return
	}
	_ = response.Body.Close()
}
