package minikube

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// keptLogs is how many operations' logs a home keeps.
const keptLogs = 50

// operationLog is the private, redacted log of one operation. It makes its file at the first line,
// and drops what it can't write, so that a full disk does not stop a delete.
type operationLog struct {
	folder, label string

	mutex  sync.Mutex
	redact func(string) string
	file   *os.File
}

func (l *operationLog) write(line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil && os.MkdirAll(l.folder, 0o700) == nil {
		l.prune()
		l.file, _ = os.CreateTemp(l.folder, time.Now().UTC().Format("20060102-150405-")+l.label+"-*.log")
	}
	if l.file != nil {
		_, _ = fmt.Fprintln(l.file, l.redact(line))
	}
}

func (l *operationLog) hide(secrets []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.redact = Redactor(secrets)
}

func (l *operationLog) prune() {
	oldestFirst, _ := os.ReadDir(l.folder)
	for _, old := range oldestFirst[:max(0, len(oldestFirst)-keptLogs+1)] {
		_ = os.Remove(filepath.Join(l.folder, old.Name()))
	}
}

// close returns the log's path, or "" when there is none.
func (l *operationLog) close() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil {
		return ""
	}
	_ = l.file.Close()
	return l.file.Name()
}
