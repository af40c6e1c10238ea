//go:build linux

package machines

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/nodetest"
)

// nodeWithMounts returns a node with one folder of the host mounted at each of the targets. The test fails if that
// folder changes.
func nodeWithMounts(t *testing.T, targets ...string) *nodetest.Node {
	node := nodetest.New(t)
	node.Write(nodetest.HostFolder+"/page", "the host's")
	for _, target := range targets {
		node.Mount(nodetest.HostFolder, target)
	}
	t.Cleanup(func() { require.Equal(t, []string{"page=the host's"}, node.Files(nodetest.HostFolder)) })
	return node
}

func TestARestoreWritesBeneathTheHostsFolders(t *testing.T) {
	saved := nodetest.New(t)
	files := []string{
		"/var/www/rows", "/var/www/theme/page", "/var/www/theme/other", "/opt/site/other", "/var/lib/docker/image",
	}
	for _, file := range files {
		saved.Write(file, "saved")
	}
	archive, err := saved.Run(contentsScript, strings.NewReader("/opt/site"), "pack")
	require.NoError(t, err)

	node := nodeWithMounts(t, "/var/www/theme", "/opt/site")
	node.Write("/var/lib/docker/stale", "the new node's")
	_, err = node.Run(contentsScript, strings.NewReader(archive), "stage", packedFiles)
	require.NoError(t, err)
	node.Sh("touch /run/pulumi-minikube-resting")
	node.Must(contentsScript, "take_over", contentsScript)

	require.Equal(t, []string{"rows=saved", "theme/page=the host's"}, node.Files("/var/www"))
	require.Equal(t, []string{"image=saved"}, node.Files("/var/lib/docker"))
	node.Sh("test ! -e /var/pulumi-minikube-staged")
}

func TestAFileThatChangesFailsASave(t *testing.T) {
	node := nodetest.New(t)
	// The fake lz4 appends to the large file while tar is still reading it.
	node.Sh(`head -c 8M /dev/urandom >/var/large
		printf '#!/bin/sh\nhead -c 1M; echo more >>/var/large; cat\n' >/usr/local/bin/lz4`)
	_, err := node.Run(contentsScript, strings.NewReader(""), "pack")
	require.ErrorContains(t, err, "changed as we read it")
}

func TestPodsDataIsKeptWithoutTheHostsFiles(t *testing.T) {
	node := nodeWithMounts(t, "/opt/site/theme", "/tmp/site/theme", "/var/log/site/theme", "/opt/shared")
	folders := []string{"/opt/site", "/tmp/site", "/var/log/site"}
	for _, folder := range folders {
		node.Write(folder+"/rows", "kept")
	}
	node.Write("/var/lib/site/rows", "in the volume")
	// The script is not told of the mounts, and must detect them itself.
	node.Must(hostPathsScript, "guard", hostPathsScript, "/run")
	node.Must(hostPathsScript, append([]string{"save", "/opt/shared", "/var/lib/site"}, folders...)...)
	require.Equal(t, "opt/site\ntmp/site\nvar/log/site", node.Sh("cat /var/pulumi-minikube-hostpaths.list"))
	require.NotContains(t, node.Sh("tar --list --file /var/pulumi-minikube-hostpaths.tar"), "page")

	node.Sh("rm /opt/site/rows /tmp/site/rows /var/log/site/rows")
	node.Must(hostPathsScript, "put_back")
	for _, folder := range folders {
		require.Equal(t, []string{"rows=kept", "theme/page=the host's"}, node.Files(folder))
	}
	require.Equal(t, []string{"site/rows=kept"}, node.Files("/var/pulumi-minikube-tmp"))
}

// The storage provisioner mounts /tmp, and its container may start at any moment while /tmp is moved to the volume.
func TestTheClaimsFolderIsInTmpAtEveryMoment(t *testing.T) {
	node := nodetest.New(t)
	node.Write("/var/hostpath-provisioner/rows", "kept")
	node.Mount("/var/hostpath-provisioner", "/tmp/hostpath-provisioner")
	node.Write("/usr/local/bin/mount", `#!/bin/bash
		/bin/mount "$@" || exit
		cat /tmp/hostpath-provisioner/rows >>/run/seen || echo "lost after: $*" >>/run/seen`)
	node.Sh("chmod +x /usr/local/bin/mount")

	node.Must(hostPathsScript, "guard", hostPathsScript, "/run")
	node.Must(hostPathsScript, "put_back")
	node.Sh("test /tmp -ef /var/pulumi-minikube-tmp")
	require.Regexp(t, "^(kept)+$", node.Sh("cat /run/seen"))
	require.Equal(t, []string{"hostpath-provisioner/rows=kept"}, node.Files("/tmp"))
	require.Empty(t, node.Files("/var/pulumi-minikube-tmp"))
}

func TestPodsDataIsNeverPutBackIntoAFolderOfTheHost(t *testing.T) {
	node := nodeWithMounts(t)
	node.Write("/opt/site/page", "a pod's")
	node.Write("/opt/link/site/page", "a pod's")
	node.Must(hostPathsScript, "guard", hostPathsScript, "/run")
	node.Must(hostPathsScript, "save", "/opt/site", "/opt/link/site")

	// The next container has a mount where the data was, and a link into one.
	node.Mount(nodetest.HostFolder, "/opt/site")
	node.Sh("rm -r /opt/link; ln -s /opt/site /opt/link")
	node.Must(hostPathsScript, "put_back")
	node.Sh("test ! -e /var/pulumi-minikube-hostpaths.tar")
}

func TestAPreStopHookRunsBeforeItsContainerStops(t *testing.T) {
	const (
		execHook  = `{"exec":{"command":["sh","-c","echo $(a b)"]}}`
		sleepHook = `{"sleep":{"seconds":60}}`
		httpHook  = `{"httpGet":{"port":"admin","path":"/drain","host":"10.0.0.1",
			"httpHeaders":[{"name":"A","value":"b c"}]}}`
		noHook = ""
	)
	for hook, want := range map[string]string{
		execHook:  "crictl --timeout 1m exec --sync db sh -c echo $(a b)\ncrictl stop --timeout 2 db",
		sleepHook: "crictl stop --timeout 2 db",
		httpHook: "curl --silent --insecure --globoff " +
			"--noproxy * --max-time 1 --header A: b c http://10.0.0.1:9000/drain\ncrictl stop --timeout 2 db",
		noHook: "crictl stop --timeout 1 db",
	} {
		node := nodetest.New(t)
		node.Sh(`sed s/crictl/curl/ /usr/local/bin/crictl >/usr/local/bin/curl; chmod +x /usr/local/bin/curl`)
		listed := listedContainer{Annotations: map[string]string{
			"io.kubernetes.container.preStopHandler": hook,
			"io.kubernetes.container.ports":          `[{"name":"admin","containerPort":9000}]`,
		}}
		node.Must(stopScript, stopArgs([][]PodContainer{{{ID: "db", grace: 1, preStop: listed.preStop()}}})...)
		require.Equal(t, want, node.Sh("grep -v systemctl /run/calls"))
	}
}
