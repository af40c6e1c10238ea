package linked

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/drivers/kic"
)

func TestTheDriversCreateIsTheOneThatContainerParamsFollows(t *testing.T) {
	source := use{file: kicFile, function: "Create"}.source(t)
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(source)))
	require.Equal(
		t,
		"ebeb94bef5ff2ec1",
		digest,
		"compare Create with ContainerParams, and then put its new digest here",
	)
}

func TestANodeGetsItsAddressFromItsName(t *testing.T) {
	gateway := net.ParseIP("192.168.49.1")
	addresses := map[string]string{"dev": "192.168.49.2", "dev-m02": "192.168.49.3", "dev-m10": "192.168.49.11"}
	for machine, want := range addresses {
		require.Equal(t, want, ContainerParams(kic.Config{MachineName: machine}, "dev", gateway).IP)
	}
	static := kic.Config{MachineName: "dev", StaticIP: "192.168.49.77"}
	require.Equal(t, "192.168.49.77", ContainerParams(static, "dev", gateway).IP)
	require.Empty(t, ContainerParams(kic.Config{MachineName: "dev"}, "bridge", nil).Network)
}

func TestTheCoveredFoldersAreThoseThatTheBaseImageMounts(t *testing.T) {
	script, err := os.ReadFile(inModule(t, "deploy/kicbase/automount/minikube-automount"))
	require.NoError(t, err)
	var mounted []string
	for _, match := range regexp.MustCompile(`mount --bind \S+ (\S+)`).FindAllStringSubmatch(string(script), -1) {
		mounted = append(mounted, match[1])
	}
	require.Equal(t, mounted, coveredFolders)
}
