package snapshot

import (
	"fmt"
	"sync"

	"filippo.io/age"
)

// maxWorkFactor refuses a file whose header asks scrypt for more than 1 GB of memory. age itself writes 18.
const maxWorkFactor = 20

// cachingPassphrase is an age.Recipient and an age.Identity that runs scrypt only once for each file. A run takes about
// a second and 256 MB, and one `pulumi up` opens a file many times.
type cachingPassphrase string

// keyCache holds the outcome of each passphrase that this process has used on a file. Its lock is held while scrypt
// runs, so that several files do not need that memory at once.
var keyCache = struct {
	sync.Mutex
	outcomes map[keyAttempt]keyOutcome
}{outcomes: map[keyAttempt]keyOutcome{}}

type keyAttempt struct {
	passphrase cachingPassphrase
	// stanzas is the text of the file's stanzas, which have its random salt and its wrapped key.
	stanzas string
}

type keyOutcome struct {
	fileKey []byte
	err     error
}

func (p cachingPassphrase) attemptOn(stanzas []*age.Stanza) keyAttempt {
	attempt := keyAttempt{passphrase: p}
	for _, stanza := range stanzas {
		attempt.stanzas += fmt.Sprintf("%q", *stanza)
	}
	return attempt
}

// Wrap is part of age.Recipient.
func (p cachingPassphrase) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	keyCache.Lock()
	defer keyCache.Unlock()

	recipient, err := age.NewScryptRecipient(string(p))
	if err != nil {
		return nil, err
	}
	stanzas, err := recipient.Wrap(fileKey)
	if err != nil {
		return nil, err
	}
	keyCache.outcomes[p.attemptOn(stanzas)] = keyOutcome{fileKey: fileKey}
	return stanzas, nil
}

// Unwrap is part of age.Identity.
func (p cachingPassphrase) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	keyCache.Lock()
	defer keyCache.Unlock()

	attempt := p.attemptOn(stanzas)
	if outcome, cached := keyCache.outcomes[attempt]; cached {
		return outcome.fileKey, outcome.err
	}

	identity, err := age.NewScryptIdentity(string(p))
	if err != nil {
		return nil, err
	}
	identity.SetMaxWorkFactor(maxWorkFactor)
	fileKey, err := identity.Unwrap(stanzas)
	keyCache.outcomes[attempt] = keyOutcome{fileKey: fileKey, err: err}
	return fileKey, err
}
