package options

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// MaxBundle is the most bytes in an entry of caCertificates.
const MaxBundle = 1 << 20

// parseCertificates parses the option caCertificates into a Value with one PEM block in each entry. No message quotes
// the input, which may be a private key.
func (*Library) parseCertificates(parsed *Parsed, input any) {
	var value Value
	for _, entry := range parsed.entriesOf(CaCertificates, input, MaxEntries) {
		text, _ := entry.input.(string)
		blocks, err := certificatesIn(text)
		if err != nil {
			parsed.dropEntry(CaCertificates, entry, err)
			continue
		}
		value = append(value, blocks...)
	}

	value = sortedSet(value)
	if len(value) > MaxEntries {
		parsed.refuse(CaCertificates, "has %d certificates; the limit is %d", len(value), MaxEntries)
	}
	parsed.setValue(CaCertificates, value)
}

// certificatesIn returns each certificate in a PEM text as a block of its own, in canonical form.
func certificatesIn(text string) ([]string, error) {
	if len(text) > MaxBundle {
		return nil, fmt.Errorf("has %d bytes; the limit is %d", len(text), MaxBundle)
	}
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil, errors.New("holds a private key, which must not go to the nodes; give only the certificates")
	}
	text = cleanPEM(text)

	var blocks []string
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return nil, fmt.Errorf("holds a %.40q, which is no certificate; remove it", block.Type)
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("has a certificate, number %d, that no runtime could read: %w", len(blocks)+1, err)
		}
		withoutHeaders := &pem.Block{Type: block.Type, Bytes: block.Bytes}
		blocks = append(blocks, string(pem.EncodeToMemory(withoutHeaders)))
	}

	// pem.Decode skips a damaged block without an error, so we count the blocks' first and last lines too.
	expected := max(strings.Count(text, "-----BEGIN"), strings.Count(text, "-----END"))
	if expected == 0 {
		return nil, errors.New("has no -----BEGIN CERTIFICATE-----; give the content of a PEM file, not its path")
	}
	if expected != len(blocks) {
		return nil, errors.New("has a certificate that is cut short or damaged")
	}
	return blocks, nil
}

// lineBreak matches a line break with the white space around it. That includes Windows' line ends, and the two
// characters \n that an environment variable may hold instead. It also matches the text's start and a byte order mark.
var lineBreak = regexp.MustCompile(`[ \t\r]*(\n|\\n|^|\x{feff})[ \t\r\x{feff}]*`)

// cleanPEM repairs the ways in which pasting or joining files changes a PEM text.
func cleanPEM(text string) string {
	text = lineBreak.ReplaceAllString(text, "\n")
	// Two files that were joined may have no line break between them.
	return strings.ReplaceAll(text, "----------", "-----\n-----")
}
