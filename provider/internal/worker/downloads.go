package worker

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/minikube/pkg/minikube/constants"
	library "k8s.io/minikube/pkg/minikube/download"
	"k8s.io/minikube/pkg/minikube/localpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/worker/download"
)

// carryDownloads takes over minikube's, which show their progress only on a terminal and end at the first cut.
func carryDownloads() *download.Transport {
	plain := http.DefaultTransport.(*http.Transport).Clone()
	plain.ResponseHeaderTimeout = time.Minute
	transport := &download.Transport{
		Next: plain, Silence: 30 * time.Second, Retries: wait.Backoff{Duration: time.Second, Factor: 2, Steps: 6},
		Progress: func(file string, fraction float64) { _ = job.EmitProgress(os.Stdout, file, fraction) },
	}
	linked.Downloader.Transport = transport
	return transport
}

// lacksKubernetes says why a new node could not get Kubernetes' programs, or "". minikube would make
// the node first. It runs inside an event, so it must not have the library send one.
func lacksKubernetes(profile string, transport *download.Transport) string {
	saved, err := loadProfile(profile)
	if err != nil || !saved.HasKubernetes() {
		return ""
	}
	settings := saved.KubernetesConfig
	missing := func(program string) bool {
		return !home.Exists(localpath.MakeMiniPath("cache", "linux", runtime.GOARCH, settings.KubernetesVersion, program))
	}
	source := cmp.Or(saved.BinaryMirror, library.DefaultKubeBinariesURL())
	if home.Exists(library.TarballPath(settings.KubernetesVersion, settings.ContainerRuntime)) ||
		!slices.ContainsFunc(constants.KubernetesReleaseBinaries, missing) || !strings.HasPrefix(source, "http") {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if request, err := http.NewRequestWithContext(ctx, http.MethodHead, source, nil); err == nil {
		if response, err := transport.RoundTrip(request); err == nil {
			_ = response.Body.Close()
		}
	}
	if trouble := transport.Trouble(); trouble != nil {
		return fmt.Sprintf("Kubernetes %s is not in minikube's cache, and %v", settings.KubernetesVersion, trouble)
	}
	return ""
}
