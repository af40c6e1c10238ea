package protocol

import (
	"context"
	"fmt"

	p "github.com/pulumi/pulumi-go-provider"
)

// Logger shows a resource's messages to the user, with the secrets taken out.
type Logger struct{ ctx context.Context }

// Log returns the call's logger. Resources use it in place of Pulumi's own, which would print secrets.
func Log(ctx context.Context) Logger {
	return Logger{ctx}
}

// Info shows a message.
func (l Logger) Info(message string) {
	l.show(p.Logger.Info, message)
}

// Warning shows a warning.
func (l Logger) Warning(message string) {
	l.show(p.Logger.Warning, message)
}

// Warningf shows a formatted warning.
func (l Logger) Warningf(format string, args ...any) {
	l.Warning(fmt.Sprintf(format, args...))
}

func (l Logger) show(write func(p.Logger, string), message string) {
	call := CallOf(l.ctx)
	if call.quiet {
		return
	}
	redact := call.redactor()
	write(p.GetLogger(l.ctx), redact(message))
}

// reporter shows the messages of an operation. The operation's log has already taken the secrets out.
type reporter struct {
	log  p.Logger
	call *Call
}

func (r reporter) Status(message string) {
	r.call.statusShown.Store(true)
	r.log.InfoStatus(message)
}

func (r reporter) Info(message string) {
	r.log.Info(message)
}

func (r reporter) Warning(message string) {
	r.log.Warning(message)
}
