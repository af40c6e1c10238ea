package nodefiles

import (
	"archive/tar"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/machines"
)

var (
	//go:embed install.sh
	installScript string
	//go:embed verify.sh
	verifyScript string
	//go:embed shared.sh
	sharedScript string
)

// These are the actions that install.sh can take after a file has changed. The name of a Kubernetes component is an
// action too, which restarts that component.
const (
	reloadRuntime  = "reload"
	restartRuntime = "runtime"
	// reloadUnits has systemd read its units again. If it is a file's only action, that file's unit is restarted too.
	reloadUnits = "units"
)

// bundleFile is a file for a node, with the actions that must follow a change of it.
type bundleFile struct {
	options.File
	actions []string
}

// bundle is all that one node gets.
type bundle struct {
	runtime string
	// files has each file by its path on the node.
	files map[string]bundleFile
	// caCertificates go into the node's trust store, in PEM.
	caCertificates string
	// dockerMirrors is a JSON list that goes into the settings of the node's Docker, or "".
	dockerMirrors string
}

// newBundle returns the bundle for a cluster's nodes. A user's file takes the place of one of ours at the same path.
func newBundle(p *home.Profile, nodeConfig *home.NodeConfig) *bundle {
	b := &bundle{
		runtime:        p.KubernetesConfig.ContainerRuntime,
		files:          map[string]bundleFile{},
		caCertificates: strings.Join(nodeConfig.CACertificates, ""),
	}
	b.addRegistries(nodeConfig.Registries)
	b.addProxy(p, nodeConfig)
	b.addUserFiles(p, nodeConfig.Files)
	return b
}

// addUserFiles adds the input files. A change of one restarts the components that read it.
func (b *bundle) addUserFiles(p *home.Profile, files options.Value) {
	filesOf := p.FilesRead(files)
	// Without a restart, the kubelet would keep using the old credentials for minutes.
	filesOf[options.Kubelet] = append(filesOf[options.Kubelet], linked.PullCredentials...)

	for _, file := range files.Files() {
		var readers []string
		for _, component := range slices.Sorted(maps.Keys(filesOf)) {
			if slices.Contains(filesOf[component], file.Path) {
				readers = append(readers, component)
			}
		}
		b.files[file.Path] = bundleFile{File: file, actions: readers}
	}
}

// appendText adds text to the end of one of our own files, which need not be in the bundle yet.
func (b *bundle) appendText(path, text string, actions ...string) {
	file := options.File{Path: path, Mode: 0o644, Content: append(b.files[path].Content, text...)}
	b.files[path] = bundleFile{File: file, actions: actions}
}

// archiveEntries returns the entries of the bundle's archive, always in the same order. The entry "list" has a line for
// each file: its mode, its actions, and its path.
func (b *bundle) archiveEntries() []options.File {
	var entries []options.File
	var list strings.Builder
	for _, path := range slices.Sorted(maps.Keys(b.files)) {
		file := b.files[path]
		actions := cmp.Or(strings.Join(file.actions, ","), "-")
		fmt.Fprintf(&list, "%o %s %s\n", file.Mode, actions, path)
		entries = append(entries, options.File{Path: "files" + path, Mode: file.Mode, Content: file.Content})
	}
	return append(entries,
		metadataEntry("list", list.String()),
		metadataEntry("runtime", b.runtime),
		metadataEntry("authorities", b.caCertificates),
		metadataEntry("mirrors", b.dockerMirrors),
	)
}

// metadataEntry returns an entry of the archive that only the scripts read.
func metadataEntry(name, content string) options.File {
	return options.File{Path: name, Mode: 0o600, Content: []byte(content)}
}

func (b *bundle) digest() string {
	var digests []string
	for _, entry := range b.archiveEntries() {
		digests = append(digests, home.Digest(string(entry.Content)))
	}
	return home.Digest(strings.Join(digests, ""))
}

// writeArchive writes the bundle as a tar archive. hostMounts are the paths at which the node has folders of the host,
// which install.sh must leave alone.
func (b *bundle) writeArchive(to io.Writer, hostMounts []string) error {
	entries := append(b.archiveEntries(),
		metadataEntry("digest", b.digest()),
		metadataEntry("host-mounts", strings.Join(hostMounts, "\n")),
	)

	archive := tar.NewWriter(to)
	for _, entry := range entries {
		header := &tar.Header{Name: entry.Path, Mode: int64(entry.Mode), Size: int64(len(entry.Content))}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(entry.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// withPrelude puts the variable $store and the functions of shared.sh before a script.
func withPrelude(script string) string {
	return "store=" + linked.NodeStore + "\n" + sharedScript + script
}

// outdatedNodes returns those of the named nodes that don't have exactly this bundle.
func (b *bundle) outdatedNodes(ctx context.Context, nodes machines.Machines, names []string) ([]string, error) {
	digest := b.digest()
	var outdated []string
	for _, name := range names {
		verdict, err := nodes.Shell(ctx, name, withPrelude(verifyScript), digest)
		if err != nil {
			return nil, err
		}
		if verdict != "whole" {
			outdated = append(outdated, name)
		}
	}
	return outdated, nil
}

// install puts the bundle on the named nodes, removes what only an earlier bundle had, and restarts whatever reads a
// file that has changed.
func (b *bundle) install(ctx context.Context, nodes machines.Machines, names []string) error {
	var hostMounts []string
	for _, name := range names {
		for _, mount := range nodes.HostMounts(name) {
			hostMounts = append(hostMounts, mount.NodePath)
		}
	}

	write := func(to io.Writer) error { return b.writeArchive(to, hostMounts) }
	if err := nodes.Feed(ctx, names, withPrelude(installScript), write); err != nil {
		return fmt.Errorf("the files, certificates and registries could not be put on the nodes\n%w", err)
	}
	return nil
}
