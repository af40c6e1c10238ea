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

// parseCertificates gives a Value with one PEM block in each entry. No message quotes the input, which may be a key.
func (*Library) parseCertificates(parsed *Parsed, input any) {
	var value Value
	for i, entry := range parsed.entriesOf(CaCertificates, input, MaxEntries) {
		text, _ := entry.(string)
		blocks, err := certificatesIn(text)
		if err != nil {
			parsed.refuse(CaCertificates, "entry %d %v", i, err)
		}
		value = append(value, blocks...)
	}
	if value = (Syntax{}).arrange(value); len(value) > MaxEntries {
		parsed.refuse(CaCertificates, "has %d certificates; the limit is %d", len(value), MaxEntries)
	}
	if value != nil && !parsed.Unknown[CaCertificates] {
		parsed.Values[CaCertificates] = value
	}
}

// margins matches a byte order mark, indentation, and the ends of lines from Windows or from a variable.
var margins = regexp.MustCompile(`[ \t\r]*(\n|\\n|^|\x{feff})[ \t\r\x{feff}]*`)

func certificatesIn(text string) (blocks []string, err error) {
	if len(text) > MaxBundle {
		return nil, fmt.Errorf("has %d bytes; the limit is %d", len(text), MaxBundle)
	}
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil, errors.New("holds a private key, which must not go to the nodes; give only the certificates")
	}
	// Two files that were joined may have no line break between them.
	text = strings.ReplaceAll(margins.ReplaceAllString(text, "\n"), "----------", "-----\n-----")
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return nil, fmt.Errorf("holds a %.40q, which is no certificate; remove it", block.Type)
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("has a certificate, number %d, that no runtime could read: %w", len(blocks)+1, err)
		}
		blocks = append(blocks, string(pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})))
	}
	switch begun := max(strings.Count(text, "-----BEGIN"), strings.Count(text, "-----END")); {
	case begun == 0:
		return nil, errors.New("has no -----BEGIN CERTIFICATE-----; give the content of a PEM file, not its path")
	case begun != len(blocks):
		return nil, errors.New("has a certificate that is cut short or damaged")
	}
	return blocks, nil
}
