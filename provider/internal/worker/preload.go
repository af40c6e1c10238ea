package worker

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/viper"
	"k8s.io/minikube/pkg/minikube/bootstrapper/images"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/download"
	"k8s.io/minikube/pkg/minikube/driver"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/job"
)

// usedStore keeps minikube from unpacking the preload over a used node, which it does whenever one of
// Kubernetes' images is missing. That replaces the runtime's index: the node's other images are lost,
// and pods fail on their layers. Docker's is merged by minikube itself.
type usedStore struct {
	client  container.Client
	machine string
	runtime string
	archive string
	needed  []string
}

// usedStoreOf returns nil where there is nothing to guard. It may log, so it runs before minikube does.
func usedStoreOf(j job.Job) *usedStore {
	node := j.Restores
	if j.RefuseWipe {
		if saved, err := loadProfile(j.Profile); err == nil && saved.HasKubernetes() {
			settings := saved.Config.KubernetesConfig
			node = &job.UsedNode{Driver: saved.Config.Driver, Runtime: settings.ContainerRuntime, Release: settings.KubernetesVersion, ImageRepository: settings.ImageRepository}
		}
	}
	if node == nil || !driver.IsKIC(node.Driver) || node.Runtime == constants.Docker {
		return nil
	}
	needed, _ := images.Kubeadm(node.ImageRepository, node.Release) // failing that, they are pulled
	return &usedStore{
		client: container.Client{Program: node.Driver}, machine: j.Profile, runtime: node.Runtime,
		archive: download.TarballPath(node.Release, node.Runtime), needed: needed,
	}
}

const missingScript = `present=$(ctr -n k8s.io images list --quiet) || exit
for image; do grep -qxF "$image" <<<"$present" || echo "$image"; done`

// importScript lets a second containerd serve the preload's images to the node's own.
const importScript = `set -eo pipefail; folder=/var/tmp/pulumi-preload
rm -rf $folder; mkdir -p $folder /var/lib/minikube; trap 'kill $(jobs -p) || true; wait; rm -rf $folder' EXIT
tar --extract --use-compress-program lz4 --read-full-records --exclude '*/snapshots/*' --directory $folder
cp -aln $folder/lib/minikube/binaries /var/lib/minikube/ || true
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >$folder/config.toml
timeout 30m containerd --config $folder/config.toml --root $folder/lib/containerd --state $folder/state --address $folder/socket &>/dev/null &
timeout 30 bash -c 'until [[ -S $1 ]]; do sleep 0.1; done' bash $folder/socket
for image; do
  ctr --address $folder/socket -n k8s.io images export - "$image" | ctr -n k8s.io images import - || failed=1
done
exit ${failed:-0}`

// importMissing is worth trying only with containerd. What it can't bring, minikube loads or the node pulls.
func (s *usedStore) importMissing() error {
	if s.runtime != constants.Containerd || !viper.GetBool("preload") {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), viper.GetDuration("wait-timeout"))
	defer cancel()
	s.client.Rootless = forcedRootless()
	missing, err := s.client.Exec(ctx, s.machine, append([]string{"/bin/bash", "-c", missingScript, "bash"}, s.needed...)...)
	if missing == "" {
		return err
	}
	archive, err := os.Open(s.archive)
	if err != nil {
		return err
	}
	defer archive.Close()
	return s.client.Feed(ctx, s.machine, archive, append([]string{"/bin/bash", "-c", importScript, "bash"}, strings.Fields(missing)...)...)
}
