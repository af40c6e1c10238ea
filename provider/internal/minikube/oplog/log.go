// Package oplog tells of an operation, to the user and in a private file, with secrets taken out.
package oplog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// keptLogs is how many operations' logs a folder keeps.
const keptLogs = 50

// Reporter shows an operation's progress. Its methods may be called from several goroutines.
type Reporter interface {
	Status(message string)
	Info(message string)
	Warning(message string)
}

// Log is the log of one operation. It makes its file at the first line, and drops what it can't
// write, so that a full disk does not stop a delete.
type Log struct {
	folder, label string
	began         time.Time
	report        Reporter
	secrets       []string
	// Redact takes the secrets out of a text for the user.
	Redact func(string) string

	mutex      sync.Mutex
	redactLine func(string) string
	file       *os.File
}

// New returns a log whose file, in the folder, has the label in its name.
func New(folder, label string, secrets []string, report Reporter) *Log {
	redact := Redactor(secrets)
	return &Log{folder: folder, label: label, began: time.Now(), report: report, secrets: secrets, Redact: redact, redactLine: redact}
}

type silence struct{}

func (silence) Status(string)  {}
func (silence) Info(string)    {}
func (silence) Warning(string) {}

// Discard returns a log that shows and keeps nothing.
func Discard() *Log { return New("", "", nil, silence{}) }

// Write adds a line to the file.
func (l *Log) Write(line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil && l.folder != "" && os.MkdirAll(l.folder, 0o700) == nil {
		l.prune()
		l.file, _ = os.CreateTemp(l.folder, time.Now().UTC().Format("20060102-150405-")+l.label+"-*.log")
	}
	if l.file != nil {
		_, _ = fmt.Fprintln(l.file, l.redactLine(line))
	}
}

// Notef adds a line of ours, with the seconds since the operation began.
func (l *Log) Notef(format string, args ...any) {
	l.Write(fmt.Sprintf("pulumi +%.2fs %s", time.Since(l.began).Seconds(), fmt.Sprintf(format, args...)))
}

// Status notes what the operation is doing, and shows the first line.
func (l *Log) Status(message string) {
	l.Notef("%s", message)
	headline, _, _ := strings.Cut(l.Redact(message), "\n")
	l.report.Status(headline)
}

// WithCause words a trouble that usually passes. The raw error is for the file and for a failure, and no part of a status.
func WithCause(trouble string, cause error) string { return trouble + "\n" + cause.Error() }

// Progress shows a status that is not worth a line in the file.
func (l *Log) Progress(message string) { l.report.Status(l.Redact(message)) }

// Info notes a fact that outlasts the operation, and shows it.
func (l *Log) Info(message string) {
	l.Notef("%s", message)
	l.report.Info(l.Redact(message))
}

// Warning notes a warning, and shows it.
func (l *Log) Warning(message string) {
	l.Notef("warning: %s", message)
	l.report.Warning(l.Redact(message))
}

// Hide keeps further texts out of the file.
func (l *Log) Hide(texts []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.secrets = slices.Concat(l.secrets, texts)
	l.redactLine = Redactor(l.secrets)
}

func (l *Log) prune() {
	oldestFirst, _ := os.ReadDir(l.folder)
	for _, old := range oldestFirst[:max(0, len(oldestFirst)-keptLogs+1)] {
		_ = os.Remove(filepath.Join(l.folder, old.Name()))
	}
}

// Close returns the log's path, or "" when there is none.
func (l *Log) Close() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil {
		return ""
	}
	_ = l.file.Close()
	return l.file.Name()
}
