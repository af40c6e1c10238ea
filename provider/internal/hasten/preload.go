package hasten

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/viper"
	"k8s.io/minikube/pkg/drivers/kic"
	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/download"
	"k8s.io/minikube/pkg/minikube/localpath"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/container"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/linked"
)

// unpackPreload fills a new node's volume as minikube would, but in records of 1 MB. In tar's usual
// 10 KB, most of the time goes to system calls. It runs under the log's lock, so it must not log.
func unpackPreload(machine string) error {
	saved, err := os.ReadFile(filepath.Join(localpath.MachinePath(machine), home.ConfigFile))
	if err != nil {
		return err
	}
	var host struct {
		Driver struct{ NodeConfig kic.Config }
	}
	if err := json.Unmarshal(saved, &host); err != nil {
		return err
	}
	node := host.Driver.NodeConfig
	archive := download.TarballPath(node.KubernetesVersion, node.ContainerRuntime)
	if !viper.GetBool("preload") || viper.GetBool("no-kubernetes") || !home.Exists(archive) {
		return errors.New("there is no preload to unpack")
	}
	ctx, cancel := context.WithTimeout(context.Background(), viper.GetDuration("wait-timeout"))
	defer cancel()
	_, err = container.Client{Program: oci.Docker}.Run(ctx, container.Task{
		Image: node.ImageDigest, Volumes: []string{archive + ":/preload:ro", machine + ":/volume"},
		Command: []string{linked.Unpacker, "--extract", "--file", "/preload", "--use-compress-program", "lz4", "--blocking-factor", "2048", "--directory", "/volume"},
	})
	return err
}
