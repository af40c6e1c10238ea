package linked

import (
	"go/ast"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	linkname   = regexp.MustCompile(`(?m)^//go:linkname\b.*`)
	linkTarget = regexp.MustCompile(
		`^//go:linkname (\w+) (` + regexp.QuoteMeta(modulePath) + `(/[\w/-]+))\.(\w+)\s*$`,
	)
	majorVersion = regexp.MustCompile(`/v\d+$`)
)

func TestEachLinknameHasTheTypeOfItsTarget(t *testing.T) {
	checked := 0
	for _, ourPath := range goFiles(t, ".") {
		content, err := os.ReadFile(ourPath)
		require.NoError(t, err)
		for _, directive := range linkname.FindAllString(string(content), -1) {
			hasOwnTest := strings.HasPrefix(directive, "//go:linkname Downloader ") ||
				strings.HasPrefix(directive, "//go:linkname globalRegistry ")
			if hasOwnTest {
				continue
			}
			parts := linkTarget.FindStringSubmatch(directive)
			require.NotNil(t, parts, "only minikube's functions and variables can be checked: %s", directive)
			ourName, theirPackage, theirName := parts[1], parts[2], parts[4]
			folder := inModule(t, parts[3])
			ours := typeOf(t, ourPath, "linked", ourName)
			require.NotEmpty(t, ours, directive)

			// A package may declare the name once for each system.
			var theirs []string
			for _, theirPath := range goFiles(t, folder) {
				if filepath.Dir(theirPath) == folder {
					theirs = append(theirs, typeOf(t, theirPath, theirPackage, theirName)...)
				}
			}
			require.Equal(t, ours, slices.Compact(theirs), directive)
			checked++
		}
	}
	require.NotZero(t, checked)
}

// typeOf returns the type of each function or variable of that name at the top of a file.
func typeOf(t *testing.T, filePath, inPackage, name string) (found []string) {
	file := parse(t, filePath)
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			if function.Recv == nil && function.Name.Name == name {
				found = append(found, spell(function.Type, file, inPackage))
			}
			continue
		}
		for _, spec := range all[*ast.ValueSpec](declaration) {
			i := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == name })
			if i < 0 {
				continue
			}
			if spec.Type != nil {
				found = append(found, "var "+spell(spec.Type, file, inPackage))
				continue
			}
			literal, ok := spec.Values[i].(*ast.BasicLit)
			require.True(t, ok, "%s in %s has neither a declared type nor a literal value", name, filePath)
			found = append(found, "var "+strings.ToLower(literal.Kind.String()))
		}
	}
	return found
}

// spell writes a type the same way in any file: with whole import paths, and no parameter names.
func spell(expression ast.Expr, file *ast.File, inPackage string) string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		imported := stringOf(spec.Path)
		if spec.Name != nil {
			imports[spec.Name.Name] = imported
		} else {
			imports[path.Base(majorVersion.ReplaceAllString(imported, ""))] = imported
		}
	}
	// The fields of "a, b T" share one T, which must be rewritten once.
	done := map[ast.Node]bool{}
	ast.Inspect(expression, func(node ast.Node) bool {
		if done[node] {
			return false
		}
		done[node] = true
		switch node := node.(type) {
		case *ast.FieldList:
			var unnamed []*ast.Field
			for _, field := range node.List {
				unnamed = append(unnamed, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(1, len(field.Names)))...)
			}
			node.List = unnamed
		case *ast.SelectorExpr:
			node.X = ast.NewIdent(imports[types.ExprString(node.X)])
			return false
		case *ast.Ident:
			if types.Universe.Lookup(node.Name) == nil {
				node.Name = inPackage + "." + node.Name
			}
		}
		return true
	})
	return types.ExprString(expression)
}
