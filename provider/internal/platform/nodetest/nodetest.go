//go:build linux

// Package nodetest lets a test run a node's scripts as they are, on real folders and mounts. Its node is a mount
// namespace whose root is a private overlay on this machine's, so a script that goes wrong harms nothing.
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

// HostFolder is where the node has the test's stand-in for the host's files. It is on the same file system as /var, so
// that a device number does not tell a mount of it.
const HostFolder = "/machine/host"

// Node has its own /, /var and /tmp. Its lz4 does not compress, and its systemctl and crictl only note their arguments in
// /run/calls. Its kubelet is a process that does nothing.
type Node struct {
	t   *testing.T
	pid int
}

// New returns a node that ends with the test.
func New(t *testing.T) *Node {
	if os.Geteuid() != 0 {
		t.Skip("making mounts takes root")
	}
	boot := exec.Command("unshare", "--mount", "bash", "-c", bootScript, "bash", t.TempDir())
	lifeline, err := boot.StdinPipe()
	require.NoError(t, err)
	output, err := boot.StdoutPipe()
	require.NoError(t, err)
	boot.Stderr = boot.Stdout
	require.NoError(t, boot.Start())
	t.Cleanup(func() {
		require.NoError(t, lifeline.Close())
		require.NoError(t, boot.Wait())
	})
	said, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(t, "ready\n", said)
	return &Node{t: t, pid: boot.Process.Pid}
}

// Run runs a script with that standard input, which may be nil, and returns its standard output.
func (n *Node) Run(script string, input io.Reader, args ...string) (string, error) {
	line := []string{"--target", strconv.Itoa(n.pid), "--mount", "--root", "--wd", "bash", "-c", script, "bash"}
	command := exec.Command("nsenter", append(line, args...)...)
	var complaints bytes.Buffer
	command.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	command.Stdin, command.Stderr = input, &complaints
	output, err := command.Output()
	if err != nil {
		return string(output), fmt.Errorf("%w: %s", err, &complaints)
	}
	return string(output), nil
}

// Must is Run for a script that takes no input and has to succeed.
func (n *Node) Must(script string, args ...string) string {
	n.t.Helper()
	output, err := n.Run(script, nil, args...)
	require.NoError(n.t, err)
	return output
}

// Sh runs commands until one fails, which ends the test. It returns what they print, without the last line break.
func (n *Node) Sh(commands string, args ...string) string {
	n.t.Helper()
	return strings.TrimSpace(n.Must("set -euo pipefail\n"+commands, args...))
}

// Write makes a file with its folders.
func (n *Node) Write(path, content string) {
	n.t.Helper()
	n.Sh(`mkdir -p "${1%/*}"; printf %s "$2" >"$1"`, path, content)
}

// Mount mounts a folder or a file, as the container engine does.
func (n *Node) Mount(source, target string) {
	n.t.Helper()
	n.Sh(`mkdir -p "${2%/*}/"; if [[ -d $1 ]]; then mkdir -p "$2"; else touch "$2"; fi; mount --rbind "$1" "$2"`, source, target)
}

// Files lists the files under a folder, each as PATH=CONTENT, in order.
func (n *Node) Files(folder string) []string {
	n.t.Helper()
	listing := n.Sh(`cd "$1"; find . -type f -printf '%P=' -exec cat {} ';' -printf '\n' | LC_ALL=C sort`, folder)
	if listing == "" {
		return nil
	}
	return strings.Split(listing, "\n")
}
