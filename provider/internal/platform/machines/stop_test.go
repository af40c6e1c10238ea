package machines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStopOrder(t *testing.T) {
	entry := func(id, namespace, name, grace string) string {
		return fmt.Sprintf(`{
			"id": %q,
			"labels": {"io.kubernetes.pod.namespace": %q, "io.kubernetes.container.name": %q},
			"annotations": {"io.kubernetes.pod.terminationGracePeriod": %q}
		}`, id, namespace, name, grace)
	}
	entries := []string{
		entry("e", "kube-system", "etcd", "30"),
		entry("a", "kube-system", "kube-apiserver", "30"),
		entry("db", "default", "coredns", "600"),
		entry("w", "default", "web", "2"),
	}
	running, err := ParsePodContainers(`{"containers":[` + strings.Join(entries, ",") + `]}`)
	require.NoError(t, err)
	require.Equal(t, "db 30 0 w 2 0 wait a 0 0 wait e 30 0 wait", strings.Join(stopArgs(stopOrder(running)), " "))
}
