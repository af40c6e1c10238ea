package simulation

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// guestInodes numbers the host's files as the fake engine sees them. That engine plays one in a virtual machine, whose
// inode numbers are not the host's.
var guestInodes struct {
	sync.Mutex
	files []os.FileInfo
}

// mountedAtStart holds, for each *fakeNode, the inode that its last start found for each node path.
var mountedAtStart sync.Map

// guestInode returns the inode number that a file of the host has in the engine, or "gone".
func guestInode(hostPath string) string {
	info, err := os.Stat(hostPath)
	if err != nil {
		return "gone"
	}
	guestInodes.Lock()
	defer guestInodes.Unlock()
	guestInodes.files = append(guestInodes.files, info)
	first := slices.IndexFunc(guestInodes.files, func(other os.FileInfo) bool { return os.SameFile(info, other) })
	return fmt.Sprint(1e15 + first)
}

// mountFolders resolves the node's host paths to inodes, as the start of a container does.
func (n *fakeNode) mountFolders() {
	inodes := map[string]string{}
	if n.mounts != "" {
		for _, mount := range options.Value(strings.Split(n.mounts, ",")).Mounts() {
			inodes[mount.NodePath] = guestInode(mount.HostPath)
		}
	}
	if folder, target, given := strings.Cut(n.made.mountString, ":"); given {
		inodes[target] = guestInode(folder)
	}
	mountedAtStart.Store(n, inodes)
}

func (n *fakeNode) mountedInodes() map[string]string {
	if _, started := mountedAtStart.Load(n); !started { // A new container runs before its kubelet.
		n.mountFolders()
	}
	inodes, _ := mountedAtStart.Load(n)
	return inodes.(map[string]string)
}

// inodesAt is the script that prints the inode mounted at each of a node's paths.
func (n *fakeNode) inodesAt(paths []string) (printed string) {
	for _, path := range paths {
		inode, mounted := n.mountedInodes()[path]
		if !mounted {
			inode = "gone"
		}
		printed += inode + "\n"
	}
	return printed
}

// inodesOfBinds is the same script in a new container that has those values of --mount.
func inodesOfBinds(binds []string) (printed string, err error) {
	for _, bind := range binds {
		fields, err := csv.NewReader(strings.NewReader(bind)).Read()
		if err != nil {
			return "", err
		}
		printed += guestInode(strings.TrimPrefix(fields[1], "source=")) + "\n"
	}
	return printed, nil
}
