package options

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mitchellh/go-homedir"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
)

// The limits of files.
const (
	MaxFiles     = 100
	MaxFileBytes = 16 << 20
)

// File is one for every node.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// entry is the file as a Value holds it.
func (f File) entry() string {
	return fmt.Sprintf("%s\t%o\t%s", f.Path, f.Mode, base64.StdEncoding.EncodeToString(f.Content))
}

// Files returns those of the option files.
func (v Value) Files() []File {
	files := make([]File, len(v))
	for i, entry := range v {
		name, rest, _ := strings.Cut(entry, "\t")
		mode, content, _ := strings.Cut(rest, "\t")
		bits, _ := strconv.ParseUint(mode, 8, 32)
		files[i] = File{Path: name, Mode: fs.FileMode(bits)}
		files[i].Content, _ = base64.StdEncoding.DecodeString(content)
	}
	return files
}

// parseFiles reads each source, so that the Value changes when a source does.
func (l *Library) parseFiles(parsed *Parsed, input any) {
	var value Value
	var paths []string
	room := MaxFileBytes
	for i, entry := range parsed.entriesOf(Files, input, MaxFiles) {
		file, err := l.readFile(entry, room)
		if other := slices.IndexFunc(paths, func(other string) bool { return file.Path != "" && Nested(file.Path, other) }); other >= 0 {
			err = fmt.Errorf("has the path %s, which clashes with the earlier %s; keep one", file.Path, paths[other])
		} else if file.Path != "" {
			paths = append(paths, file.Path)
		}
		if errors.Is(err, errUnknown) {
			parsed.Unknown[Files] = true
		} else if err != nil {
			parsed.refuse(Files, "entry %d %v", i, err)
		} else {
			value, room = append(value, file.entry()), room-len(file.Content)
		}
	}
	if value != nil && !parsed.Unknown[Files] {
		parsed.Values[Files] = Syntax{}.arrange(value)
	}
}

func Within(file, folder string) bool { return file == folder || strings.HasPrefix(file, folder+"/") }

func Nested(a, b string) bool { return Within(a, b) || Within(b, a) }

var fileFields = []string{"content", "mode", "path", "source"}

func (l *Library) readFile(entry any, room int) (file File, err error) {
	fields, isMap := entry.(map[string]any)
	if !isMap {
		return file, errors.New("must have a path, and content or source")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(fileFields, name) {
			return file, fmt.Errorf("has %q, which %w", name, unknownName("field", name, fileFields))
		}
	}
	if file.Path, err = l.nodePath(fields["path"]); err != nil {
		return file, err
	}
	if file.Mode, err = fileMode(fields["mode"]); err != nil {
		return file, err
	}
	source, err := scalarText(fields["source"])
	switch content := fields["content"].(type) {
	case Unknown:
		return file, errUnknown
	case string:
		if file.Content = []byte(content); source != "" {
			return file, errors.New("has both content and source; keep one")
		}
	case nil:
		if err == nil {
			file.Content, err = readSource(strings.TrimSpace(source), room)
		}
	default:
		return file, errors.New("has content that is no text; put it in quotes")
	}
	if err == nil && len(file.Content) > room {
		err = fmt.Errorf("takes the files past their limit of %d MB together; use mountString or an Image for more", MaxFileBytes>>20)
	}
	return file, err
}

func readSource(source string, room int) ([]byte, error) {
	if source == "" {
		return nil, errors.New("needs content or source")
	}
	source, err := homedir.Expand(source)
	if err != nil {
		return nil, err
	}
	opened, err := userfile.Open(source)
	if errors.Is(err, userfile.ErrIrregular) {
		return nil, fmt.Errorf("has the source %s, which is no plain file; list each file by itself", source)
	}
	if err != nil {
		return nil, fmt.Errorf("has a source that can't be read: %w", err)
	}
	defer opened.Close()
	return io.ReadAll(io.LimitReader(opened, int64(room)+1))
}

func (l *Library) nodePath(input any) (string, error) {
	text, err := scalarText(input)
	text = strings.TrimSpace(text)
	switch clean := path.Clean(text); {
	case err != nil:
		return "", err
	case !path.IsAbs(text) || strings.HasSuffix(text, "/") || clean == "/":
		return "", fmt.Errorf(`has the path %q, which must be a file's absolute path on the node, such as "/etc/audit/policy.yaml"`, text)
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == '\\' || r == '"' }):
		return "", fmt.Errorf("has the path %q; take the quote, backslash or control character out", text)
	default:
		if owned := slices.IndexFunc(l.OwnedPaths, func(owned string) bool { return Nested(clean, owned) }); owned >= 0 {
			return "", fmt.Errorf("has the path %s, but %s belongs to minikube or the system; choose another, such as one under /etc", clean, l.OwnedPaths[owned])
		}
		return clean, nil
	}
}

// fileMode reads octal digits. YAML and the languages turn 0644 into 420, so a number without a leading zero
// may also be the mode itself, where only that reading gives a usual one.
func fileMode(input any) (fs.FileMode, error) {
	text, err := scalarText(input)
	if text = strings.ToLower(strings.TrimSpace(text)); text == "" {
		return 0o644, err
	}
	read := func(base int) (mode fs.FileMode, valid, usual bool) {
		bits, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), base, 9)
		owner, group, others := bits>>6, bits>>3&7, bits&7
		readable := func(who uint64) bool { return who == 0 || who&4 != 0 }
		return fs.FileMode(bits), err == nil, err == nil && owner&4 != 0 && readable(group) && readable(others) && group&^owner == 0 && others&^group == 0 && others&2 == 0
	}
	octal, isOctal, usualOctal := read(8)
	itself, isItself, usualItself := read(10)
	switch {
	case isOctal && (text[0] == '0' || !isItself || usualOctal && !usualItself):
		return octal, nil
	case usualItself && !usualOctal:
		return itself, nil
	case isOctal:
		return 0, fmt.Errorf(`has the mode %s, which could mean "0%o" or "0%o"; write one of those, in quotes`, text, octal, itself)
	}
	return 0, fmt.Errorf(`has the mode %q, which must be octal digits up to "0777", such as "0600"`, text)
}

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

// Kubelet runs on the node itself. The other components that read files run in pods, and see only what is mounted.
const Kubelet = "kubelet"

// ControlPlane lists the components that can be given mounts.
var ControlPlane = []string{"apiserver", "controller-manager", "scheduler"}

// FlagPaths returns the parts of an extraConfig entry, with the absolute paths in its value.
func FlagPaths(entry string) (component, flag string, paths []string) {
	setting, value, _ := strings.Cut(entry, "=")
	component, flag, _ = strings.Cut(setting, ".")
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == ':' }) {
		if path.IsAbs(part) && !strings.HasPrefix(part, "//") {
			paths = append(paths, path.Clean(part))
		}
	}
	return component, flag, paths
}

// NamesPaths reports whether files could give the control plane a mount.
func NamesPaths(extraConfig Value) bool {
	return slices.ContainsFunc(extraConfig, func(entry string) bool {
		component, _, paths := FlagPaths(entry)
		return paths != nil && slices.Contains(ControlPlane, component)
	})
}

// FilesRead returns, by component, the paths of the files that its flags name, and of those that these name in turn.
func FilesRead(extraConfig Value, files []File) map[string][]string {
	read := map[string][]string{}
	var add func(component string, reader File)
	add = func(component string, reader File) {
		if slices.Contains(read[component], reader.Path) {
			return
		}
		read[component] = append(read[component], reader.Path)
		for _, file := range files {
			if bytes.Contains(reader.Content, []byte(file.Path)) {
				add(component, file)
			}
		}
	}
	for _, entry := range extraConfig {
		component, _, paths := FlagPaths(entry)
		for _, file := range files {
			if slices.Contains(paths, file.Path) {
				add(component, file)
			}
		}
	}
	for _, paths := range read {
		slices.Sort(paths)
	}
	return read
}
