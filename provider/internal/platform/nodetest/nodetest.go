//go:build linux

// Package nodetest lets a test run a node's scripts unchanged, on real folders and mounts. The test's node is a mount
// namespace whose root is a private overlay on this machine's root, so a script that goes wrong harms nothing.
package nodetest

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed boot.sh
var bootScript string

// HostFolder is the node's folder that stands in for the host's files. It is on the same file system as /var, so a
// script can't recognise a mount of it by its device number.
const HostFolder = "/machine/host"

// Node is a fake node with its own /, /var and /tmp. Its lz4 does not compress, and its systemctl and crictl only log
// their arguments to /run/calls. Its kubelet is a process that does nothing.
type Node struct {
	t   *testing.T
	pid int
}

// New starts a node that ends with the test. It skips the test unless that runs as root.
func New(t *testing.T) *Node {
	if os.Geteuid() != 0 {
		t.Skip("making mounts takes root")
	}

	// The node lives until its standard input is closed.
	boot := exec.Command("unshare", "--mount", "bash", "-c", bootScript, "bash", t.TempDir())
	input, err := boot.StdinPipe()
	require.NoError(t, err)
	output, err := boot.StdoutPipe()
	require.NoError(t, err)
	boot.Stderr = boot.Stdout
	require.NoError(t, boot.Start())
	t.Cleanup(func() {
		require.NoError(t, input.Close())
		require.NoError(t, boot.Wait())
	})

	firstLine, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(t, "ready\n", firstLine)
	return &Node{t: t, pid: boot.Process.Pid}
}

// Run runs a script on the node, and returns its standard output. input may be nil.
func (n *Node) Run(script string, input io.Reader, args ...string) (string, error) {
	line := []string{"--target", strconv.Itoa(n.pid), "--mount", "--root", "--wd", "bash", "-c", script, "bash"}
	command := exec.Command("nsenter", append(line, args...)...)
	var stderr bytes.Buffer
	command.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	command.Stdin = input
	command.Stderr = &stderr

	output, err := command.Output()
	if err != nil {
		return string(output), fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(output), nil
}

// Must runs a script with no input, and returns its standard output. It ends the test if the script fails.
func (n *Node) Must(script string, args ...string) string {
	n.t.Helper()
	output, err := n.Run(script, nil, args...)
	require.NoError(n.t, err)
	return output
}

// Sh runs shell commands, and returns their trimmed output. It ends the test at the first command that fails.
func (n *Node) Sh(commands string, args ...string) string {
	n.t.Helper()
	return strings.TrimSpace(n.Must("set -euo pipefail\n"+commands, args...))
}

// Write creates a file on the node, with any missing parent folders.
func (n *Node) Write(path, content string) {
	n.t.Helper()
	n.Sh(`mkdir -p "${1%/*}"; printf %s "$2" >"$1"`, path, content)
}

// Mount bind-mounts a folder or a file, and creates the target first, as the container engine does.
func (n *Node) Mount(source, target string) {
	n.t.Helper()
	n.Sh(`mkdir -p "${2%/*}/"
		if [[ -d $1 ]]; then mkdir -p "$2"; else touch "$2"; fi
		mount --rbind "$1" "$2"`, source, target)
}

// Files lists the files under a folder, each as PATH=CONTENT, sorted by path.
func (n *Node) Files(folder string) []string {
	n.t.Helper()
	listing := n.Sh(`cd "$1"; find . -type f -printf '%P=' -exec cat {} ';' -printf '\n' | LC_ALL=C sort`, folder)
	if listing == "" {
		return nil
	}
	return strings.Split(listing, "\n")
}
