package protocol

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// secretStore holds the secrets that one instance of the provider has seen. One resource's messages can quote
// another's inputs, as a Restore does the claims of a Snapshot.
type secretStore struct {
	mutex    sync.Mutex
	settings property.Map
	texts    map[string]bool
}

func (s *secretStore) configure(settings property.Map) {
	s.add(SecretTexts(property.New(settings), false))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.settings = settings
}

func (s *secretStore) setting(name string) property.Value {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.settings.Get(name)
}

// add skips a text so short that it is part of any message, and one as long as a file's content.
func (s *secretStore) add(texts []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, text := range texts {
		if len(text) >= oplog.ShortestValue && len(text) <= options.MaxText {
			s.texts[text] = true
		}
	}
}

func (s *secretStore) all() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(maps.Keys(s.texts))
}

// HideDerived keeps texts that were made from an input out of all later messages and logs, if that input is secret.
// It is for spellings that the input does not contain, such as the name of an object.
func (c *Call) HideDerived(input string, texts ...string) {
	if c.isSecret(input) {
		c.secrets.add(texts)
	}
}

// hideOutputs does the same for the derived outputs in a state. A delete or a refresh knows the spellings from these.
func (c *Call) hideOutputs(state property.Map) {
	for name, output := range state.All {
		derived := len(c.shape.sources(name)) > 0
		if !derived || !output.HasSecrets() && !c.hasSecretSource(name) {
			continue
		}
		values := []property.Value{output}
		if output.IsArray() {
			values = output.AsArray().AsSlice()
		}
		for _, value := range values {
			// An object, such as a node, also has words that are no secret.
			if !value.IsMap() {
				c.secrets.add(SecretTexts(value, true))
			}
		}
	}
}

func (c *Call) ownSecrets() []string {
	return slices.Concat(SecretTexts(property.New(c.Inputs), false), SecretTexts(property.New(c.OldInputs), false))
}

// secretTexts returns all that this call must keep out of messages and logs.
func (c *Call) secretTexts() []string { return slices.Concat(c.ownSecrets(), c.secrets.all()) }

func (c *Call) redactor() func(string) string { return oplog.Redactor(c.secretTexts()) }

// redactError returns the error itself unless it quotes a secret.
func (c *Call) redactError(err error) error {
	if err == nil {
		return nil
	}
	if clean := c.redactor()(err.Error()); clean != err.Error() {
		return errors.New(clean)
	}
	return err
}

// redactReasons edits those of a partial failure, which Pulumi prints and also stores.
func (c *Call) redactReasons(failure *p.InitializationFailed) {
	if failure == nil {
		return
	}
	redact := c.redactor()
	for i, reason := range failure.Reasons {
		failure.Reasons[i] = redact(reason)
	}
}

// Logger shows a resource's messages, with the secrets taken out.
type Logger struct{ ctx context.Context }

// Log returns the call's logger. Resources use it in place of Pulumi's own, which knows of no secrets.
func Log(ctx context.Context) Logger { return Logger{ctx} }

// Info shows a fact.
func (l Logger) Info(message string) { l.show(p.Logger.Info, message) }

// Warning shows a warning.
func (l Logger) Warning(message string) { l.show(p.Logger.Warning, message) }

// Warningf shows a formatted warning.
func (l Logger) Warningf(format string, args ...any) { l.Warning(fmt.Sprintf(format, args...)) }

func (l Logger) show(level func(p.Logger, string), message string) {
	if c := CallOf(l.ctx); !c.quiet {
		level(p.GetLogger(l.ctx), c.redactor()(message))
	}
}

// reporter shows the messages of an operation, whose log has already taken the secrets out.
type reporter struct {
	log  p.Logger
	call *Call
}

func (r reporter) Status(message string) {
	r.call.statusShown.Store(true)
	r.log.InfoStatus(message)
}

func (r reporter) Info(message string)    { r.log.Info(message) }
func (r reporter) Warning(message string) { r.log.Warning(message) }
