//go:build unix

package hostservice

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// fakeTools gives the script a table of connections. Its conntrack filters by destination, and prints each delete.
const fakeTools = `
exec 3>&1
socat() { :; }
entry() {
  echo "tcp      6 86399 ESTABLISHED src=192.168.49.1 dst=$1 sport=40000 dport=$2" \
    "src=$3 dst=10.244.0.1 sport=$4 dport=50000 [ASSURED] mark=0 use=1"
}
conntrack() {
  if [[ $1 == --delete ]]; then
    echo "$5:$7 $9" >&3
    return
  fi
  local address='[0-9.]*' port
  while (($#)); do
    case $1 in
      --orig-dst) address=$2 ;;
      --orig-port-dst) port=$2 ;;
    esac
    shift
  done
  {
    entry 10.96.0.30 80 10.244.0.9 8080
    entry 10.96.0.31 80 192.168.49.200 8080
    entry 192.168.49.2 30080 10.244.0.9 8080
    entry 192.168.49.2 30080 192.168.49.200 8080
    entry 192.0.2.7 30080 192.0.2.7 30080
    entry 192.0.2.1 80 10.244.0.9 8080
    entry 192.168.49.100 80 10.244.0.9 8080
    entry 192.168.49.101 80 10.244.0.10 8080
  } | grep "dst=$address sport=40000 dport=$port "
}
`

func runConnections(t *testing.T, action, ip string, entrances ...string) []string {
	args := []string{"-ec", fakeTools + connectionsScript, "bash", action, ip, "80", "192.168.49.200"}
	output, err := exec.CommandContext(t.Context(), "bash", append(args, entrances...)...).CombinedOutput()
	require.NoError(t, err, string(output))
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestTheProbeTellsTheRelayFromAPod(t *testing.T) {
	require.Equal(t, []string{"pod"}, runConnections(t, "probe", "10.96.0.30"))
	require.Equal(t, []string{"relay"}, runConnections(t, "probe", "10.96.0.31"))
}

func TestConnectionsToPodsAreCutAtEveryEntranceOfTheService(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		ClusterIP:   "10.96.0.30",
		ExternalIPs: []string{"192.0.2.1"},
		Ports:       []corev1.ServicePort{{Port: 80, NodePort: 30080}},
	}}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "192.168.49.100"}, {Hostname: "a.test"}}
	address, _ := addressOf(service, "")

	require.Equal(t, []string{
		"10.96.0.30:80 10.244.0.9",
		"192.168.49.2:30080 10.244.0.9",
		"192.0.2.1:80 10.244.0.9",
		"192.168.49.100:80 10.244.0.9",
	}, runConnections(t, "cut", address.ip, address.entrances...))
}
