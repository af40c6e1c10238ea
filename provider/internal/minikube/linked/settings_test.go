package linked

import (
	"go/ast"
	"go/types"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/minikube/pkg/minikube/constants"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
)

// namedStrings returns the constants and variables of the files that are set to a string literal.
func namedStrings(files ...*ast.File) map[string]string {
	values := map[string]string{}
	for _, file := range files {
		for _, spec := range all[*ast.ValueSpec](file) {
			for i, value := range spec.Values {
				if text := stringOf(value); text != "" {
					values[spec.Names[i].Name] = text
				}
			}
		}
	}
	return values
}

func TestAutomaticSettingsAreAllThatAStartAdds(t *testing.T) {
	components := strings.Join(Builtin().Components, "|")
	setting := regexp.MustCompile(`^((` + components + `)\.[\w-]+=\S+|[A-Z]\w+=(true|false))$`)
	added := map[string]bool{}
	paths := []string{"cmd/minikube/cmd/start.go", "cmd/minikube/cmd/start_flags.go", "pkg/minikube/driver/driver.go"}
	for _, path := range paths {
		file := parse(t, inModule(t, path))
		for _, call := range all[*ast.CallExpr](file) {
			for i, argument := range call.Args {
				text := stringOf(argument)
				if strings.HasSuffix(text, "=%s") && i+1 < len(call.Args) {
					text = strings.TrimSuffix(text, "%s") + namedStrings(file)[types.ExprString(call.Args[i+1])]
				}
				if setting.MatchString(text) {
					added[text] = true
				}
			}
		}
	}
	// minikube adds this gate only before Kubernetes 1.25, which it no longer supports.
	require.Greater(t, constants.OldestKubernetesVersion, "v1.25")
	delete(added, "LocalStorageCapacityIsolation=false")
	require.ElementsMatch(t, AutomaticSettings, slices.Collect(maps.Keys(added)))
}

// settingsRead returns the keys that minikube's source asks viper for.
func settingsRead(t *testing.T) map[string]bool {
	var files []*ast.File
	for _, path := range slices.Concat(goFiles(t, inModule(t, "cmd/minikube")), goFiles(t, inModule(t, "pkg"))) {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		if strings.Contains(string(content), "viper.Get") {
			files = append(files, parse(t, path))
		}
	}
	byPackage := map[string]map[string]string{}
	for _, file := range files {
		if byPackage[file.Name.Name] == nil {
			byPackage[file.Name.Name] = map[string]string{}
		}
		maps.Copy(byPackage[file.Name.Name], namedStrings(file))
	}
	read := map[string]bool{}
	for _, file := range files {
		for _, call := range all[*ast.CallExpr](file) {
			if !strings.HasPrefix(types.ExprString(call.Fun), "viper.Get") || len(call.Args) != 1 {
				continue
			}
			switch key := call.Args[0].(type) {
			case *ast.Ident:
				read[byPackage[file.Name.Name][key.Name]] = true
			case *ast.SelectorExpr:
				read[byPackage[types.ExprString(key.X)][key.Sel.Name]] = true
			default:
				read[stringOf(key)] = true
			}
		}
	}
	return read
}

func TestUnreadSettingsAreTheFlagsThatViperIsNeverAskedFor(t *testing.T) {
	read := settingsRead(t)
	var unread []string
	for _, o := range options.All {
		// The worker overrides the setting of an IgnoresEnvironment option, and a deprecated one is never sent.
		if o.Flag != "" && !o.IgnoresEnvironment && o.Deprecated == "" && !read[o.Flag] {
			unread = append(unread, o.Flag)
		}
	}
	require.ElementsMatch(t, unreadSettings, unread)
}
