package worker

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/viper"
	"k8s.io/minikube/pkg/minikube/bootstrapper/images"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/detect"
	"k8s.io/minikube/pkg/minikube/download"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/localpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/job"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
)

// usedStore keeps minikube from unpacking the preload over a used node, which it does whenever one of
// Kubernetes' images is missing. That replaces the runtime's index: the node's other images are lost,
// and pods fail on their layers. Docker's is merged by minikube itself.
type usedStore struct {
	client  container.Client
	runtime string
	archive string
	// needed are the first node's images, and cached the files that minikube would load them from.
	needed []string
	cached map[string]string
}

// usedStoreOf returns nil where there is nothing to guard. It may log, so it runs before minikube does.
func usedStoreOf(j job.Job) *usedStore {
	node, loadsCache := j.Restores, false
	if j.RefuseWipe {
		if saved, err := loadProfile(j.Profile); err == nil && saved.HasKubernetes() {
			settings := saved.KubernetesConfig
			node = &job.NodeWithImages{Driver: saved.Driver, Runtime: settings.ContainerRuntime, Release: settings.KubernetesVersion, ImageRepository: settings.ImageRepository}
			loadsCache = settings.ShouldLoadCachedImages && !slices.Contains(j.Args, "--cache-images=false")
		}
	}
	if node == nil || !driver.IsKIC(node.Driver) || node.Runtime == constants.Docker {
		return nil
	}
	needed, _ := images.Kubeadm(node.ImageRepository, node.Release) // failing that, they are pulled
	store := &usedStore{client: container.Client{Program: node.Driver}, runtime: node.Runtime, archive: download.TarballPath(node.Release, node.Runtime), needed: needed}
	if loadsCache {
		store.cached = map[string]string{}
		for _, image := range needed {
			store.cached[image] = localpath.SanitizeCacheDir(filepath.Join(detect.ImageCacheDir(), image))
		}
	}
	return store
}

//go:embed missing.sh
var missingScript string

//go:embed pull.sh
var pullScript string

//go:embed import_preload.sh
var importScript string

// supplyFirst gives the first node Kubernetes' images. It returns a refusal where minikube would go on to lose some:
// when one is missing, it removes each that no registry vouches for, and only then looks for it in its cache.
func (s *usedStore) supplyFirst(machine string) (refusal string) {
	missing := s.supply(machine, s.needed)
	if len(missing) == 0 || s.cached == nil || !slices.ContainsFunc(s.needed, func(image string) bool {
		return !slices.Contains(missing, image) && !home.Exists(s.cached[image])
	}) {
		return ""
	}
	err := s.run(machine, pullScript, nil, missing)
	if err == nil {
		return ""
	}
	return fmt.Sprintf("the node lacks %s, which neither a preload nor a registry could supply. The cluster's data and images are intact; "+
		"try again with a network, or declare the release that it had. The pull said: %v", strings.Join(missing, ", "), err)
}

// supplyFurther gives another node those that run on every node.
func (s *usedStore) supplyFurther(machine string) {
	s.supply(machine, slices.DeleteFunc(slices.Clone(s.needed), func(image string) bool {
		return !slices.ContainsFunc([]string{"/pause:", "/kube-proxy:", "/coredns:"}, func(name string) bool { return strings.Contains(image, name) })
	}))
}

// supply takes the missing images from the preload, and returns those that are missing still.
func (s *usedStore) supply(machine string, wanted []string) []string {
	s.client.Rootless = forcedRootless()
	missing := s.lacking(machine, wanted, nil) // minikube then fails on the runtime
	if len(missing) == 0 || s.runtime != constants.Containerd || !viper.GetBool("preload") {
		return missing
	}
	archive, err := os.Open(s.archive)
	if err == nil {
		defer archive.Close()
		err = s.run(machine, importScript, archive, missing)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "taking images from the preload: %v\n", err)
	}
	return s.lacking(machine, missing, missing)
}

// lacking returns unsure when the runtime does not answer.
func (s *usedStore) lacking(machine string, wanted, unsure []string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	missing, err := s.client.Exec(ctx, machine, container.Bash(missingScript, wanted...)...)
	if err != nil {
		return unsure
	}
	return strings.Fields(missing)
}

func (s *usedStore) run(machine, script string, input io.Reader, images []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), viper.GetDuration("wait-timeout"))
	defer cancel()
	return s.client.Feed(ctx, machine, input, container.Bash(script, images...)...)
}
