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
	require.Equal(t, "ebeb94bef5ff2ec1", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))), "compare it with ContainerParams, and then note its new digest")
}

func TestANodeGetsItsAddressFromItsName(t *testing.T) {
	gateway := net.ParseIP("192.168.49.1")
	for machine, want := range map[string]string{"dev": "192.168.49.2", "dev-m02": "192.168.49.3", "dev-m10": "192.168.49.11"} {
		require.Equal(t, want, ContainerParams(kic.Config{MachineName: machine}, "dev", gateway).IP)
	}
	require.Equal(t, "192.168.49.77", ContainerParams(kic.Config{MachineName: "dev", StaticIP: "192.168.49.77"}, "dev", gateway).IP)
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
