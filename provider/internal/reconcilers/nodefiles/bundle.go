// Package nodefiles puts a cluster's files, certificate authorities and registries' settings on its nodes.
package nodefiles

import (
	"archive/tar"
	"cmp"
	"context"
	_ "embed"
	"errors"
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
)

// item is a file with what must follow a change of it: a component's name, or a word of install.sh.
type item struct {
	options.File
	then []string
}

// Bundle is all that one node gets.
type Bundle struct {
	runtime string
	items   map[string]item
	// authorities go into the node's trust store, and mirrors into the settings of its Docker.
	authorities, mirrors string
}

// For returns the bundle of a cluster. A user's file takes the place of one of ours.
func For(p *home.Profile, f *home.NodeConfig) Bundle {
	b := Bundle{runtime: p.KubernetesConfig.ContainerRuntime, items: map[string]item{}, authorities: strings.Join(f.CACertificates, "")}
	b.wire(f.Registries)
	b.useProxy(p, f)
	read := p.FilesRead(f.Files)
	read[options.Kubelet] = append(read[options.Kubelet], linked.PullCredentials...) // it would keep the old ones for minutes
	for _, file := range f.Files.Files() {
		readers := slices.DeleteFunc(slices.Sorted(maps.Keys(read)), func(component string) bool { return !slices.Contains(read[component], file.Path) })
		b.items[file.Path] = item{file, readers}
	}
	return b
}

// contents returns the archive's files, in order. The list has a line for each item: its mode, what follows, and its path.
func (b Bundle) contents() []options.File {
	var list strings.Builder
	var files []options.File
	for _, name := range slices.Sorted(maps.Keys(b.items)) {
		one := b.items[name]
		fmt.Fprintf(&list, "%o %s %s\n", one.Mode, cmp.Or(strings.Join(one.then, ","), "-"), name)
		files = append(files, options.File{Path: "files" + name, Mode: one.Mode, Content: one.Content})
	}
	for _, part := range [][2]string{{"list", list.String()}, {"runtime", b.runtime}, {"authorities", b.authorities}, {"mirrors", b.mirrors}} {
		files = append(files, options.File{Path: part[0], Mode: 0o600, Content: []byte(part[1])})
	}
	return files
}

func (b Bundle) digest() string {
	var digests []string
	for _, file := range b.contents() {
		digests = append(digests, home.Digest(string(file.Content)))
	}
	return home.Digest(strings.Join(digests, ""))
}

// write sends the bundle, with the mount points of the host's folders, which the script must leave alone.
func (b Bundle) write(to io.Writer, hostMounts []string) error {
	archive := tar.NewWriter(to)
	files := append(b.contents(),
		options.File{Path: "digest", Mode: 0o600, Content: []byte(b.digest())},
		options.File{Path: "host-mounts", Mode: 0o600, Content: []byte(strings.Join(hostMounts, "\n"))},
	)
	for _, file := range files {
		err := archive.WriteHeader(&tar.Header{Name: file.Path, Mode: int64(file.Mode), Size: int64(len(file.Content))})
		if err == nil {
			_, err = archive.Write(file.Content)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// script gives one of ours the store's place and the functions that both have. It can be given standard input.
func script(body string) string {
	return "(\nstore=" + linked.NodeStore + "\n" + sharedScript + body + ")"
}

//go:embed shared.sh
var sharedScript string

// Lacking returns those of the nodes that don't have just this bundle.
func (b Bundle) Lacking(ctx context.Context, nodes machines.Machines, names []string) (lacking []string, err error) {
	digest := b.digest()
	for _, name := range names {
		verdict, err := nodes.Shell(ctx, name, script(verifyScript), digest)
		if err != nil {
			return nil, err
		}
		if verdict != "whole" {
			lacking = append(lacking, name)
		}
	}
	return lacking, nil
}

// Install puts it on the nodes, takes off what an earlier one had more, and restarts what reads a change.
func (b Bundle) Install(ctx context.Context, nodes machines.Machines, names []string) error {
	var hostMounts []string
	for _, name := range names {
		for _, mount := range nodes.HostMounts(name) {
			hostMounts = append(hostMounts, mount.NodePath)
		}
	}
	write := func(to io.Writer) error { return b.write(to, hostMounts) }
	if err := nodes.Feed(ctx, names, script(installScript), write); err != nil {
		return errors.Join(errors.New("the files, certificates and registries could not be put on the nodes"), err)
	}
	return nil
}
