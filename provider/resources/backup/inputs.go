// Package backup reads and checks the inputs that Snapshot and Restore both have: path, passphrase, claims and
// triggers. A claim is a PersistentVolumeClaim.
package backup

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/features/claims"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
	"github.com/pulumi-minikube/pulumi-minikube/provider/resources/protocol"
)

// ParsePath returns the absolute path of a snapshot's file. A relative one starts at the plugin's working folder,
// where Pulumi also runs the program.
func ParsePath(given string) (string, error) {
	path := strings.TrimSpace(given)
	namesFile := path != "" && !os.IsPathSeparator(path[len(path)-1])
	if !namesFile || len(path) > options.MaxText {
		return "", errors.New(`must name a file, such as "dev.snapshot"`)
	}
	return home.AbsolutePath(path)
}

// Path returns the absolute path for an input that has passed Check. It returns "" for an unknown one.
func Path(given string) string {
	path, _ := ParsePath(given)
	return path
}

// RealPath resolves the links in a path's folder, so that two paths of one file compare equal. The file need not exist.
func RealPath(path string) string {
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return path
	}
	return filepath.Join(folder, filepath.Base(path))
}

// ClaimNames returns each claim as NAMESPACE/NAME, for an input that has passed Check. It returns nil if none is given.
func ClaimNames(given []string) []string {
	names, _ := claims.Names(given)
	return names
}

// ValidateClaims adds what is wrong with the input claims to problems.
func ValidateClaims(call *protocol.Call, given []string, problems *protocol.Problems) {
	names, err := claims.Names(given)
	call.HideDerived("claims", names...)

	// Leaving claims out means everything. A list that a program has computed, and that came out empty, must not.
	if list := call.Inputs.Get("claims"); list.IsArray() && list.AsArray().Len() == 0 {
		problems.Addf("claims", "is empty; name at least one, or leave it out")
		return
	}
	problems.Add("claims", err)
}

// TriggersChanged reports whether the input triggers has changed, or is unknown.
func TriggersChanged(call *protocol.Call) bool {
	return call.Unknown("triggers") || !reflect.DeepEqual(triggersIn(call.OldInputs), triggersIn(call.Inputs))
}

// triggersIn returns nil for an empty list too, because that means the same as no triggers.
func triggersIn(inputs property.Map) []any {
	triggers, _ := withHashes(protocol.Plain(inputs.Get("triggers"))).([]any)
	if len(triggers) == 0 {
		return nil
	}
	return triggers
}

// contentHash stands for an asset or an archive.
type contentHash string

// withHashes puts the hash of each asset and archive in its place. Pulumi leaves all else out of the old inputs, and
// a file's path changes when the project moves.
func withHashes(plain any) any {
	switch value := plain.(type) {
	case []any:
		for i, entry := range value {
			value[i] = withHashes(entry)
		}
	case map[string]any:
		for key, entry := range value {
			value[key] = withHashes(entry)
		}
	case property.Value:
		if value.IsAsset() {
			return contentHash(value.AsAsset().Hash)
		}
		if value.IsArchive() {
			return contentHash(value.AsArchive().Hash)
		}
	}
	return plain
}
