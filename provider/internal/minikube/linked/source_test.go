package linked

import (
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const modulePath = "k8s.io/minikube"

var (
	positions  = token.NewFileSet()
	listModule = sync.OnceValues(exec.Command("go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", modulePath).Output)
)

// module returns the linked minikube's version, and the folder of its source.
func module(t *testing.T) (version, folder string) {
	listed, err := listModule()
	require.NoError(t, err)
	version, folder, _ = strings.Cut(strings.TrimSpace(string(listed)), " ")
	return version, folder
}

func inModule(t *testing.T, path string) string {
	_, folder := module(t)
	return filepath.Join(folder, path)
}

// parse leaves comments out, so that none can pass for code.
func parse(t *testing.T, path string) *ast.File {
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	require.NoError(t, err)
	return file
}

// goFiles returns the Go files at or under a path, for all systems, without tests.
func goFiles(t *testing.T, root string) (paths []string) {
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// all returns the nodes of one kind under root.
func all[N ast.Node](root ast.Node) (found []N) {
	for node := range ast.Preorder(root) {
		if one, ok := node.(N); ok {
			found = append(found, one)
		}
	}
	return found
}

func code(t *testing.T, node ast.Node) string {
	var text strings.Builder
	require.NoError(t, printer.Fprint(&text, positions, node))
	return text.String()
}

// stringOf returns the value of a string literal, and "" for anything else.
func stringOf(expression ast.Expr) (value string) {
	if literal, ok := expression.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		value, _ = strconv.Unquote(literal.Value)
	}
	return value
}
