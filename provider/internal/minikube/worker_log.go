package minikube

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"k8s.io/minikube/pkg/drivers/kic/oci"
	"k8s.io/minikube/pkg/minikube/constants"
	"k8s.io/minikube/pkg/minikube/driver"
	"k8s.io/minikube/pkg/minikube/localpath"
)

// workerLog receives minikube's log in the worker. minikube logs just before it acts and waits for
// the line to be written, so the log can hold it back until a service is up, or act ahead of it.
type workerLog struct {
	profile string
	// machine returns the one that minikube is starting, or "".
	machine func() string
	// greeted holds the machines whose SSH server has been waited for.
	greeted sync.Map
	// resumePreload is set from our unpacking of the preload until minikube has passed over its own.
	resumePreload func()
	// reapply has minikube apply kubeadm's settings even if it finds them saved.
	reapply bool
	// newManifests is set from minikube's writing of the control plane's until the kubelet has restarted.
	newManifests bool
}

func (l *workerLog) Write(line []byte) (int, error) {
	switch {
	// The first holds the whole environment, and the second the key of a node's Docker daemon.
	case bytes.Contains(line, []byte("&exec.Cmd")) || bytes.Contains(line, []byte("PRIVATE KEY-----")):
		return len(line), nil
	case bytes.HasPrefix(line, []byte("Using SSH client type")):
		l.awaitSSH() // saves 3 seconds
	case bytes.HasSuffix(line, []byte("for crictl version\n")):
		l.runOnNode(awaitRuntime) // saves 5 to 15
	case bytes.Contains(line, []byte("] Successfully prepared a docker volume")):
		if unpackPreload(l.machine()) == nil { // saves 3; after a failure, minikube does it
			l.resumePreload = suspendPreload()
		}
	case l.reapply && bytes.Contains(line, []byte("] restartPrimaryControlPlane start")):
		l.runOnNode(outdateSettings)
	case bytes.Contains(line, []byte("kubeadm init phase etcd local")):
		l.newManifests = true
	case l.newManifests && bytes.Contains(line, []byte("] waiting for apiserver process")):
		l.newManifests = false
		l.runOnNode(forgetOldManifests)
	case bytes.Contains(line, []byte("] Run: ")) && l.resumePreload != nil:
		l.resumePreload()
		l.resumePreload = nil
	}
	return os.Stderr.Write(line)
}

// longestHold leaves anything slower to minikube's own retries.
const longestHold = 10 * time.Second

// container must not call into the library, which would log while its log is locked.
func (l *workerLog) container() (engine containerEngine, name string, found bool) {
	profile, _ := readProfile(filepath.Join(localpath.Profile(l.profile), profileFile), l.profile)
	if name = l.machine(); name == "" || profile == nil || !driver.IsKIC(profile.Driver) {
		return engine, "", false
	}
	return containerEngine{program: profile.Driver, rootless: os.Getenv(constants.MinikubeRootlessEnv) == "true"}, name, true
}

const (
	awaitRuntime = `until crictl version; do sleep 0.1; done`
	// minikube starts the kubelet before it writes the new manifests. The kubelet gives up an old pod
	// only once the API answers, so an old etcd or API server that can't run would block it for good.
	forgetOldManifests = `systemctl restart kubelet`
)

// minikube saves kubeadm's settings before it applies them, and skips those that it finds saved.
var outdateSettings = `echo '# not applied yet' >>` + constants.KubeadmYamlPath

func (l *workerLog) runOnNode(script string) {
	if engine, name, found := l.container(); found {
		ctx, cancel := context.WithTimeout(context.Background(), longestHold)
		defer cancel()
		if _, err := engine.run(ctx, "exec", name, "timeout", "10", "/bin/bash", "-c", script); err != nil {
			fmt.Fprintf(os.Stderr, "running %q on %s: %v\n", script, name, err)
		}
	}
}

// awaitSSH is called from the machine layer's log, which is not klog and has no lock.
func (l *workerLog) awaitSSH() {
	if _, done := l.greeted.LoadOrStore(l.machine(), true); done {
		return
	}
	engine, name, found := l.container()
	if !found {
		return
	}
	port, err := oci.ForwardedPort(engine.program, name, constants.SSHPort)
	address := net.JoinHostPort(oci.DaemonHost(engine.program), strconv.Itoa(port))
	for deadline := time.Now().Add(longestHold); err == nil && time.Now().Before(deadline) && !greets(address); {
		time.Sleep(25 * time.Millisecond)
	}
}

func greets(address string) bool {
	connection, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return false
	}
	defer connection.Close()
	_ = connection.SetReadDeadline(time.Now().Add(time.Second))
	_, err = connection.Read(make([]byte, 1))
	return err == nil
}
