package minikube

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
)

// unpackPreload fills a new node's volume as minikube would, but in records of 1 MB. In tar's usual
// 10 KB, most of the time goes to system calls. It runs under the log's lock, so it must not log.
func unpackPreload(machine string) error {
	saved, err := os.ReadFile(filepath.Join(localpath.MachinePath(machine), profileFile))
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
	if !viper.GetBool("preload") || viper.GetBool("no-kubernetes") || !exists(archive) {
		return errors.New("there is no preload to unpack")
	}
	ctx, cancel := context.WithTimeout(context.Background(), viper.GetDuration("wait-timeout"))
	defer cancel()
	_, err = containerEngine{program: oci.Docker}.run(ctx, "run", "--rm", "--network", "none", "--entrypoint", unpacker,
		"--volume", archive+":/preload:ro", "--volume", machine+":/volume", node.ImageDigest,
		"--extract", "--file", "/preload", "--use-compress-program", "lz4", "--blocking-factor", "2048", "--directory", "/volume")
	return err
}

// unpacker is the program by which a delete knows a container that unpacks, ours or minikube's.
const unpacker = "/usr/bin/tar"

// suspendPreload has minikube see no preload until resume is called. It sets the flag, since viper's
// own settings are a map that other goroutines may be reading.
func suspendPreload() (resume func()) {
	flag := startCommand().Flags().Lookup("preload")
	value, changed := flag.Value.String(), flag.Changed
	_ = flag.Value.Set("false")
	flag.Changed = true
	return func() {
		_ = flag.Value.Set(value)
		flag.Changed = changed
	}
}
