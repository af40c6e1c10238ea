package simulation

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

var errInjected = errors.New("an injected fault")

// fault makes one call to the fake fail.
type fault struct {
	// The fault strikes the nth call, from 1, among those whose names start with prefix.
	nth    int
	prefix string
	// changesOnly leaves the calls that only read, which are most calls, out of the count.
	changesOnly bool
	// kill ends the plugin. Otherwise the call returns an error.
	kill bool
	// after lets the call take effect first.
	after bool
}

// faults is the state of fault injection during one run of the plugin.
type faults struct {
	// armed is the fault that has yet to strike, or nil.
	armed *fault
	// struck names the call that failed.
	struck string
	cancel context.CancelFunc
	// filesAtKill has the home's files as they were at a kill. It is nil unless the plugin was killed in this run.
	filesAtKill map[string][]byte
}

// runWithFault does the work of one plugin process, with the fault if that is not nil. After a kill the provider still
// cleans up on its way out, which a dead process would not. So the files are then put back as they were at the kill.
func (f *fake) runWithFault(planned *fault, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	f.faults = faults{cancel: cancel}
	f.changes = nil
	if planned != nil {
		f.armed = new(*planned)
	}

	err := work(ctx)
	if f.killed() {
		f.restoreFiles(f.filesAtKill)
		err = context.Canceled
	}
	f.faults = faults{struck: f.struck}
	return err
}

func (f *fake) killed() bool { return f.filesAtKill != nil }

// change makes a call that changes the fake.
func (f *fake) change(name string, effect func() error) error { return f.call(name, true, effect) }

// ask makes a call that only reads the fake.
func (f *fake) ask(name string, effect func() error) error { return f.call(name, false, effect) }

// call runs the effect under the fake's mutex, unless a fault strikes first. Tests use the name to aim a fault, and
// find it in f.changes.
func (f *fake) call(name string, changing bool, effect func() error) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.killed() {
		return context.Canceled
	}

	due := f.faultDue(name, changing)
	var err error
	if due == nil || due.after {
		err = effect()
		if err == nil && changing {
			f.changes = append(f.changes, name)
		}
	}

	if due == nil {
		return err
	}
	if !due.kill {
		return errInjected
	}
	f.filesAtKill = f.readFiles()
	f.cancel()
	return context.Canceled
}

// faultDue counts a call, and returns the armed fault if it strikes this one.
func (f *fake) faultDue(name string, changing bool) *fault {
	armed := f.armed
	if armed == nil {
		return nil
	}
	counts := strings.HasPrefix(name, armed.prefix) && (changing || !armed.changesOnly)
	if !counts {
		return nil
	}
	armed.nth--
	if armed.nth > 0 {
		return nil
	}
	f.armed = nil
	f.struck = name
	return armed
}

// keptPaths returns the files and folders that one run of the provider leaves for the next.
func (f *fake) keptPaths() []string {
	paths := []string{f.site.Kubeconfig[0]}
	for _, h := range f.homes {
		paths = append(paths, clusterFolders(h)...)
		paths = append(paths, registryNotes(h))
	}
	return paths
}

func registryNotes(h home.Home) string { return filepath.Join(h.Dir, "pulumi-registries") }

func clusterFolders(h home.Home) []string {
	return []string{h.ProfilePath(""), h.MachinePath(""), filepath.Dir(h.NewHandover("any", "", "").Folder())}
}

func (f *fake) readFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, root := range f.keptPaths() {
		f.must(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path], err = os.ReadFile(path)
			}
			if os.IsNotExist(err) {
				return nil
			}
			return err
		}))
	}
	return files
}

func (f *fake) restoreFiles(files map[string][]byte) {
	for _, root := range f.keptPaths() {
		f.must(os.RemoveAll(root))
	}
	for path, content := range files {
		f.must(writeFile(path, content))
	}
}

func writeFile(path string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
}
