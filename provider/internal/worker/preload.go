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

//go:embed missing_images.sh
var missingImagesScript string

//go:embed pull.sh
var pullScript string

//go:embed import_preload.sh
var importPreloadScript string

// usedImageStore is the image store of a container node that already has images. It gives the node Kubernetes' images
// one by one, so that minikube need not unpack the preload.
//
// minikube unpacks the preload over a node whenever one of Kubernetes' images is missing. That replaces the runtime's
// index: the node's other images are lost, and pods fail on their layers. Only with the docker runtime does minikube
// merge the two indexes.
type usedImageStore struct {
	// engine is "docker" or "podman".
	engine  string
	runtime string
	// preloadPath is the preload's path on the host. The file need not exist.
	preloadPath string
	// needed lists Kubernetes' images for the first node.
	needed []string
	// cacheFiles holds, by image, the host's file that minikube would load it from. It is nil if minikube loads none.
	cacheFiles map[string]string
}

// usedImageStoreOf returns nil if the job has no image store to protect. It may write to the library's log, so it must
// run before minikube does.
func usedImageStoreOf(j job.Job) *usedImageStore {
	node, loadsCache := nodeWithImages(j)
	if node == nil || !driver.IsKIC(node.Driver) || node.Runtime == constants.Docker {
		return nil
	}

	// Without this list we supply nothing, and the images are pulled.
	needed, _ := images.Kubeadm(node.ImageRepository, node.Release)
	store := &usedImageStore{
		engine:      node.Driver,
		runtime:     node.Runtime,
		preloadPath: download.TarballPath(node.Release, node.Runtime),
		needed:      needed,
	}
	if loadsCache {
		store.cacheFiles = map[string]string{}
		for _, image := range needed {
			store.cacheFiles[image] = localpath.SanitizeCacheDir(filepath.Join(detect.ImageCacheDir(), image))
		}
	}
	return store
}

// nodeWithImages describes the first node if it has images already: it has run before, or gets a snapshot's data.
// Otherwise node is nil. loadsCache says whether minikube will load images from the host's cache into it.
func nodeWithImages(j job.Job) (node *job.NodeWithImages, loadsCache bool) {
	hasRunBefore := j.RefuseWipe
	if !hasRunBefore {
		return j.Restores, false
	}
	saved, err := loadProfile(j.Profile)
	if err != nil || !saved.HasKubernetes() {
		return j.Restores, false
	}

	settings := saved.KubernetesConfig
	node = &job.NodeWithImages{
		Driver:          saved.Driver,
		Runtime:         settings.ContainerRuntime,
		Release:         settings.KubernetesVersion,
		ImageRepository: settings.ImageRepository,
	}
	return node, settings.ShouldLoadCachedImages && !slices.Contains(j.Args, "--cache-images=false")
}

// supplyFirstNode gives the first node Kubernetes' images. It fails if minikube must not go on, because it would lose
// images that the node has.
func (s *usedImageStore) supplyFirstNode(machine string) error {
	missing := s.importFromPreload(machine, s.needed)
	if len(missing) == 0 || !s.cacheLoadCouldLoseImages(missing) {
		return nil
	}
	if err := s.run(machine, pullScript, nil, missing); err != nil {
		return fmt.Errorf("the node lacks %s, which neither a preload nor a registry could supply. "+
			"The cluster's data and images are intact; try again with a network, or declare the release that it had. "+
			"The pull said: %w", strings.Join(missing, ", "), err)
	}
	return nil
}

// cacheLoadCouldLoseImages reports whether the node has one of Kubernetes' images that minikube's cache lacks. When any
// image is missing, minikube removes each one that it can't verify with a registry, and only then looks in its cache.
func (s *usedImageStore) cacheLoadCouldLoseImages(missing []string) bool {
	if s.cacheFiles == nil {
		return false
	}
	for _, image := range s.needed {
		onNode := !slices.Contains(missing, image)
		if onNode && !home.Exists(s.cacheFiles[image]) {
			return true
		}
	}
	return false
}

// supplyFurtherNode gives a node other than the first those of Kubernetes' images that can run on any node.
func (s *usedImageStore) supplyFurtherNode(machine string) {
	var wanted []string
	for _, image := range s.needed {
		if containsAny(image, "/pause:", "/kube-proxy:", "/coredns:") {
			wanted = append(wanted, image)
		}
	}
	s.importFromPreload(machine, wanted)
}

// importFromPreload copies the wanted images that the node lacks from the preload. It returns those that the node
// still lacks.
func (s *usedImageStore) importFromPreload(machine string, wanted []string) []string {
	missing, err := s.missingImages(machine, wanted)
	if err != nil {
		return nil // The runtime does not answer, and minikube will report that.
	}
	if len(missing) == 0 || s.runtime != constants.Containerd || !viper.GetBool("preload") {
		return missing
	}

	if err := s.runImportScript(machine, missing); err != nil {
		fmt.Fprintf(os.Stderr, "taking images from the preload: %v\n", err)
	}

	stillMissing, err := s.missingImages(machine, missing)
	if err != nil {
		return missing
	}
	return stillMissing
}

func (s *usedImageStore) runImportScript(machine string, images []string) error {
	preload, err := os.Open(s.preloadPath)
	if err != nil {
		return err
	}
	defer preload.Close()
	return s.run(machine, importPreloadScript, preload, images)
}

// missingImages returns the wanted images that the node's runtime lacks.
func (s *usedImageStore) missingImages(machine string, wanted []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	output, err := engineClient(s.engine).Exec(ctx, machine, container.Bash(missingImagesScript, wanted...)...)
	if err != nil {
		return nil, err
	}
	return strings.Fields(output), nil
}

// run runs a script on the node, with the images as its arguments. input may be nil.
func (s *usedImageStore) run(machine, script string, input io.Reader, images []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), viper.GetDuration("wait-timeout"))
	defer cancel()
	return engineClient(s.engine).Feed(ctx, machine, input, container.Bash(script, images...)...)
}
