package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/stretchr/testify/require"
)

// Go refuses an import that two modules provide, so both SDKs must be the same module.
func TestTheGoSDKIsTheModuleThatPackageAddGenerates(t *testing.T) {
	t.Chdir("../../../..")
	pkg, err := bindSchema()
	require.NoError(t, err)
	// `pulumi package add` always sets this.
	pkg.SupportPack = true
	generated, err := gogen.GeneratePackage(generator, pkg, nil)
	require.NoError(t, err)
	ours, err := os.ReadFile(filepath.Join(goFolder, "go.mod"))
	require.NoError(t, err)

	generatedModule, _, _ := strings.Cut(string(generated["go.mod"]), "\n")
	ourModule, _, _ := strings.Cut(string(ours), "\n")
	require.Equal(t, generatedModule, ourModule)
	require.Contains(t, generated, "minikube/cluster.go")
	require.FileExists(t, filepath.Join(goFolder, "minikube", "cluster.go"))
}

// Go finds the versions of a module in a subfolder only by tags that start with that folder.
func TestAReleaseTagsTheGoSDKWithItsFolder(t *testing.T) {
	workflow, err := os.ReadFile("../../../../.github/workflows/release.yml")
	require.NoError(t, err)

	tag := `"` + goFolder + `/$GITHUB_REF_NAME"`
	require.Contains(t, string(workflow), "git tag "+tag)
	require.Contains(t, string(workflow), "git push origin "+tag)
}
