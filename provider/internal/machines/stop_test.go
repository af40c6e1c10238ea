package machines

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStopOrder(t *testing.T) {
	entry := func(id, namespace, name, grace string) string {
		return `{"id":"` + id + `","labels":{"io.kubernetes.pod.namespace":"` + namespace + `","io.kubernetes.container.name":"` + name +
			`"},"annotations":{"io.kubernetes.pod.terminationGracePeriod":"` + grace + `"}}`
	}
	order, err := stopOrder(`{"containers":[` + entry("e", "kube-system", "etcd", "30") + "," + entry("a", "kube-system", "kube-apiserver", "30") + "," +
		entry("db", "default", "coredns", "600") + "," + entry("w", "default", "web", "2") + `]}`)
	require.NoError(t, err)
	require.Equal(t, []string{"30:db", "2:w", "wait", "0:a", "wait", "30:e", "wait"}, order)
}
