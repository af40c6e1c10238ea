// Package oplog reports an operation's progress to the user, and keeps its log in a private file. It takes secrets out
// of both.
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

// Reporter shows an operation's progress to the user. Its methods may be called from several goroutines.
type Reporter interface {
	Status(message string)
	Info(message string)
	Warning(message string)
}

// Log is the log of one operation. It creates its file when the first line is written. It drops any line that it can't
// write, so that a full disk does not stop a delete.
type Log struct {
	folder   string
	label    string
	began    time.Time
	reporter Reporter
	// Redact takes the secrets out of a text that the user will see.
	Redact func(string) string

	// mutex guards the fields below it.
	mutex sync.Mutex
	// fileSecrets are the texts that are kept out of the file, and redactLine takes them out of a line.
	fileSecrets []string
	redactLine  func(string) string
	file        *os.File
}

// New returns a log whose file will be in the folder, with the label in its name.
func New(folder, label string, secrets []string, reporter Reporter) *Log {
	redact := Redactor(secrets)
	return &Log{
		folder:      folder,
		label:       label,
		began:       time.Now(),
		reporter:    reporter,
		Redact:      redact,
		fileSecrets: secrets,
		redactLine:  redact,
	}
}

type silentReporter struct{}

func (silentReporter) Status(string)  {}
func (silentReporter) Info(string)    {}
func (silentReporter) Warning(string) {}

// Discard returns a log that shows nothing and writes no file.
func Discard() *Log { return New("", "", nil, silentReporter{}) }

// Write adds a line to the file.
func (l *Log) Write(line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil {
		l.file = l.createFile()
	}
	if l.file != nil {
		_, _ = fmt.Fprintln(l.file, l.redactLine(line))
	}
}

// createFile returns nil if the log has no folder, or the file can't be created.
func (l *Log) createFile() *os.File {
	if l.folder == "" {
		return nil
	}
	if err := os.MkdirAll(l.folder, 0o700); err != nil {
		return nil
	}
	l.removeOldFiles()

	timestamp := time.Now().UTC().Format("20060102-150405")
	file, err := os.CreateTemp(l.folder, timestamp+"-"+l.label+"-*.log")
	if err != nil {
		return nil
	}
	return file
}

// removeOldFiles makes room for one more log in the folder.
func (l *Log) removeOldFiles() {
	// ReadDir sorts by name, and each name begins with a timestamp.
	oldestFirst, _ := os.ReadDir(l.folder)
	surplus := max(0, len(oldestFirst)+1-keptLogs)
	for _, old := range oldestFirst[:surplus] {
		_ = os.Remove(filepath.Join(l.folder, old.Name()))
	}
}

// Notef adds a line of our own to the file, marked with the seconds since the operation began.
func (l *Log) Notef(format string, args ...any) {
	l.Write(fmt.Sprintf("pulumi +%.2fs %s", time.Since(l.began).Seconds(), fmt.Sprintf(format, args...)))
}

// Status says what the operation is doing. The file gets the whole message, and the user sees its first line.
func (l *Log) Status(message string) {
	l.Notef("%s", message)
	firstLine, _, _ := strings.Cut(l.Redact(message), "\n")
	l.reporter.Status(firstLine)
}

// WithCause describes a problem that usually passes, with its raw error on a second line. The error then reaches the
// file and a failure's message, but not the user's status line.
func WithCause(problem string, cause error) string { return problem + "\n" + cause.Error() }

// Progress shows a status to the user without writing it to the file.
func (l *Log) Progress(message string) { l.reporter.Status(l.Redact(message)) }

// Info shows a message that still matters after the operation, and writes it to the file.
func (l *Log) Info(message string) {
	l.Notef("%s", message)
	l.reporter.Info(l.Redact(message))
}

// Warning shows a warning, and writes it to the file.
func (l *Log) Warning(message string) {
	l.Notef("warning: %s", message)
	l.reporter.Warning(l.Redact(message))
}

// Hide keeps more texts out of the file. The user may still see them.
func (l *Log) Hide(texts []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.fileSecrets = slices.Concat(l.fileSecrets, texts)
	l.redactLine = Redactor(l.fileSecrets)
}

// Conceal keeps more texts out of both the file and the user's messages. No other goroutine may be showing a message
// during the call.
func (l *Log) Conceal(texts []string) {
	l.Hide(texts)
	redactEarlier := l.Redact
	redactTexts := Redactor(texts)
	l.Redact = func(message string) string { return redactEarlier(redactTexts(message)) }
}

// Close closes the file and returns its path, or "" if there is no file.
func (l *Log) Close() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil {
		return ""
	}
	_ = l.file.Close()
	return l.file.Name()
}
