package simulation

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/step"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/home"
)

var errInjected = errors.New("an injected fault")

// fault makes one call to the fake fail.
type fault struct {
	// nth counts from 1, among the calls whose names start with prefix.
	nth    int
	prefix string
	// changesOnly leaves questions, which are most calls, out of the count.
	changesOnly bool
	// kill ends the plugin. Otherwise the call returns an error.
	kill bool
	// after lets the call take effect first.
	after bool
}

type faults struct {
	armed *fault
	// struck names the call that failed.
	struck string
	cancel context.CancelFunc
	// filesAtKill is set from a kill until the end of its run.
	filesAtKill map[string][]byte
}

// life stands for one life of the plugin. After a kill the lifecycle still tidies up on its way out,
// which a dead process would not, so the files are put back as they were.
func (f *fake) life(planned *fault, steps ...step.Step) (err error) {
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	f.faults, f.changes = faults{cancel: cancel}, nil
	if planned != nil {
		f.armed = new(*planned)
	}
	for _, next := range steps {
		if err = next(ctx); err != nil || f.killed() {
			break
		}
	}
	if f.killed() {
		f.restoreFiles(f.filesAtKill)
		err = context.Canceled
	}
	f.faults = faults{struck: f.struck}
	return err
}

func (f *fake) killed() bool { return f.filesAtKill != nil }

// change is a call that changes something, and ask one that does not.
func (f *fake) change(name string, effect func() error) error { return f.call(name, true, effect) }
func (f *fake) ask(name string, effect func() error) error    { return f.call(name, false, effect) }

func (f *fake) call(name string, changing bool, effect func() error) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.killed() {
		return context.Canceled
	}
	due := f.faultDue(name, changing)
	var err error
	if due == nil || due.after {
		if err = effect(); err == nil && changing {
			f.changes = append(f.changes, name)
		}
	}
	switch {
	case due == nil:
		return err
	case !due.kill:
		return errInjected
	}
	f.filesAtKill = f.readFiles()
	f.cancel()
	return context.Canceled
}

func (f *fake) faultDue(name string, changing bool) *fault {
	armed := f.armed
	if armed == nil || armed.changesOnly && !changing || !strings.HasPrefix(name, armed.prefix) {
		return nil
	}
	if armed.nth--; armed.nth > 0 {
		return nil
	}
	f.armed, f.struck = nil, name
	return armed
}

// keptPaths are where the lifecycle keeps what the next run reads.
func (f *fake) keptPaths() []string {
	paths := []string{f.site.Kubeconfig[0]}
	for _, h := range f.homes {
		paths = append(append(paths, clusterFolders(h)...), registryNotes(h))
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
