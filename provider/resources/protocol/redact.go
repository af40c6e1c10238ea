package protocol

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

// This file keeps secrets out of messages, errors and logs. secrets.go keeps them out of the plain state.

// secretStore holds the secrets that one instance of the provider has seen. All resources share it, because one
// resource's messages can quote another's inputs: a Restore names the claims of a Snapshot.
type secretStore struct {
	mutex sync.Mutex
	// settings is the provider's configuration, with its secret marks.
	settings property.Map
	texts    map[string]bool
}

func newSecretStore() *secretStore {
	return &secretStore{texts: map[string]bool{}}
}

// configure remembers the provider's configuration, and the secrets in it.
func (s *secretStore) configure(settings property.Map) {
	s.add(SecretTexts(property.New(settings)))

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.settings = settings
}

func (s *secretStore) setting(name string) property.Value {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.settings.Get(name)
}

// add remembers secrets. It skips a text so short that any message may contain it, and one as long as a file's content.
func (s *secretStore) add(texts []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, text := range texts {
		if len(text) >= oplog.ShortestValue && len(text) <= options.MaxText {
			s.texts[text] = true
		}
	}
}

func (s *secretStore) has(text string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.texts[text]
}

func (s *secretStore) all() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(maps.Keys(s.texts))
}

// SecretTexts returns the strings and numbers in a value that are marked as secret, or are inside a list or a map
// that is.
func SecretTexts(value property.Value) []string {
	return collectTexts(value, false)
}

// allTexts returns the strings and numbers in a value, as if all of it were secret.
func allTexts(value property.Value) []string {
	return collectTexts(value, true)
}

func collectTexts(value property.Value, insideSecret bool) []string {
	secret := insideSecret || value.Secret()

	var texts []string
	switch {
	case value.IsString() && secret:
		texts = append(texts, value.AsString())
	case value.IsNumber() && secret:
		if text := strconv.FormatFloat(value.AsNumber(), 'f', -1, 64); len(text) >= oplog.ShortestValue {
			texts = append(texts, text)
		}
	case value.IsArray():
		for _, entry := range value.AsArray().All {
			texts = append(texts, collectTexts(entry, secret)...)
		}
	case value.IsMap():
		for _, entry := range value.AsMap().All {
			texts = append(texts, collectTexts(entry, secret)...)
		}
	}
	return texts
}

// HideDerived keeps texts that were made from an input out of all later messages and logs, if that input is secret.
// A resource calls it for each text that is spelt differently from the input, such as the name of a Kubernetes object.
func (c *Call) HideDerived(input string, texts ...string) {
	if c.isSecret(input) {
		c.secrets.add(texts)
	}
}

// hideDerivedOutputs keeps the outputs that are derived from secret inputs out of all later messages and logs. A
// delete or a refresh does not parse the inputs, so it learns the derived texts from the state.
func (c *Call) hideDerivedOutputs(state property.Map) {
	for name, output := range state.All {
		isDerived := len(c.shape.sources(name)) > 0
		isSecret := output.HasSecrets() || c.hasSecretSource(name)
		if !isDerived || !isSecret {
			continue
		}

		values := []property.Value{output}
		if output.IsArray() {
			values = output.AsArray().AsSlice()
		}
		for _, value := range values {
			// An object is skipped, because it also has words that are no secret, such as a node's role.
			if !value.IsMap() {
				c.secrets.add(allTexts(value))
			}
		}
	}
}

// ownSecrets returns the secrets in the call's new and old inputs.
func (c *Call) ownSecrets() []string {
	return slices.Concat(SecretTexts(property.New(c.Inputs)), SecretTexts(property.New(c.OldInputs)))
}

// secretTexts returns every text that this call must keep out of messages and logs.
func (c *Call) secretTexts() []string {
	return slices.Concat(c.ownSecrets(), c.secrets.all())
}

// redactor returns a function that takes those texts out of a message.
func (c *Call) redactor() func(string) string {
	return oplog.Redactor(c.secretTexts())
}

// redactError returns an error without secrets. An error that quotes none is returned as it is, and keeps its type.
func (c *Call) redactError(err error) error {
	if err == nil {
		return nil
	}
	redact := c.redactor()
	if redacted := redact(err.Error()); redacted != err.Error() {
		return errors.New(redacted)
	}
	return err
}

// redactReasons takes the secrets out of a partial failure, whose reasons Pulumi prints and also stores.
func (c *Call) redactReasons(failure *p.InitializationFailed) {
	if failure == nil {
		return
	}
	redact := c.redactor()
	for i, reason := range failure.Reasons {
		failure.Reasons[i] = redact(reason)
	}
}
