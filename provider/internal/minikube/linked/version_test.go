package linked

import (
	"os"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/assets"
	"k8s.io/minikube/pkg/version"
)

func TestVersionsAreThoseOfMinikubesOwnBuild(t *testing.T) {
	release, _ := module(t)
	require.Equal(t, release, Supported().Version)

	content, err := os.ReadFile(inModule(t, "Makefile"))
	require.NoError(t, err)
	makefile := string(content)
	variable := func(name string) string {
		found := regexp.MustCompile(`(?m)^` + name + ` \?= (\S+)`).FindStringSubmatch(makefile)
		require.NotNil(t, found, name)
		return found[1]
	}
	require.Equal(t, variable("ISO_VERSION"), version.GetISOVersion())
	require.Equal(t, variable("STORAGE_PROVISIONER_TAG"), version.GetStorageProvisionerVersion())

	// Both are read while the library initialises, so they show that we were in time.
	require.Contains(t, path.Base(startFlags()["iso-url"].Default[0]), "-"+variable("ISO_VERSION")+"-")
	provisionerImage := assets.Addons[Provisioner].Images["StorageProvisioner"]
	require.Regexp(t, ":"+variable("STORAGE_PROVISIONER_TAG")+"$", provisionerImage)

	var given []string
	flags := regexp.MustCompile(`(?m)^MINIKUBE_LDFLAGS .*`).FindString(makefile)
	for _, found := range regexp.MustCompile(`-X \S+\.(\w+)=`).FindAllStringSubmatch(flags, -1) {
		given = append(given, found[1])
	}
	require.ElementsMatch(t, []string{"version", "isoVersion", "storageProvisionerVersion", "gitCommitID"}, given,
		"earlyversion must set what minikube's build gives to the linker, but for the commit")
}
