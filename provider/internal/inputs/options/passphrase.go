package options

import (
	"fmt"
	"strings"
)

// ParsePassphrase returns a passphrase without the white space around it, such as the line end of a file or of a CI
// system's secret. Its error never quotes the passphrase.
func ParsePassphrase(given string) (string, error) {
	if len(given) > MaxText {
		return "", fmt.Errorf("has %d bytes; the limit is %d", len(given), MaxText)
	}
	return strings.TrimSpace(given), nil
}

func (*Library) parseSnapshotPassphrase(parsed *Parsed, input any) {
	given, isText := input.(string)
	if !isText {
		parsed.refuse(FromSnapshotPassphrase, "must be %s; put it in quotes", String)
		return
	}
	passphrase, err := ParsePassphrase(given)
	if err != nil {
		parsed.refuse(FromSnapshotPassphrase, "%v", err)
		return
	}
	if passphrase != "" {
		parsed.setValue(FromSnapshotPassphrase, Value{passphrase})
	}
}

// awaitSnapshotPassphrase makes fromSnapshot unknown while its passphrase is, since the file can't be read until then.
func awaitSnapshotPassphrase(p *Parsed) {
	hasSnapshot := p.Values[FromSnapshot] != nil
	namesSnapshot := hasSnapshot || p.Unknown[FromSnapshot] || p.SnapshotMissing
	if p.Values[FromSnapshotPassphrase] != nil && !namesSnapshot {
		p.Warn(FromSnapshotPassphrase, "has no effect without fromSnapshot")
	}

	if hasSnapshot && p.Unknown[FromSnapshotPassphrase] {
		delete(p.Values, FromSnapshot)
		p.Unknown[FromSnapshot] = true
	}
}
