package options

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mitchellh/go-homedir"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/userfile"
)

// The limits of the option files. MaxFileBytes is for all files together.
const (
	MaxFiles     = 100
	MaxFileBytes = 16 << 20
)

// File is an entry of the option files: a file that every node gets.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// entry returns the file as an entry of a Value: its path, octal mode and content in base64, with tabs between them.
func (f File) entry() string {
	return fmt.Sprintf("%s\t%o\t%s", f.Path, f.Mode, base64.StdEncoding.EncodeToString(f.Content))
}

// Files decodes a value of the option files.
func (v Value) Files() []File {
	files := make([]File, len(v))
	for i, entry := range v {
		nodePath, rest, _ := strings.Cut(entry, "\t")
		octalMode, encoded, _ := strings.Cut(rest, "\t")
		mode, _ := strconv.ParseUint(octalMode, 8, 32)
		content, _ := base64.StdEncoding.DecodeString(encoded)
		files[i] = File{Path: nodePath, Mode: fs.FileMode(mode), Content: content}
	}
	return files
}

// parseFiles parses the option files. It reads each source file, so that the Value changes when a source does.
func (l *Library) parseFiles(parsed *Parsed, input any) {
	var value Value
	var taken takenPaths
	bytesLeft := MaxFileBytes
	for _, entry := range parsed.entriesOf(Files, input, MaxFiles) {
		file, err := l.readFile(entry.input, bytesLeft)
		if earlier := taken.claim(file.Path); earlier != "" {
			err = fmt.Errorf("has the path %s, which clashes with the earlier %s; keep one", file.Path, earlier)
		}
		if err != nil {
			parsed.dropEntry(Files, entry, err)
			continue
		}
		value = append(value, file.entry())
		bytesLeft -= len(file.Content)
	}
	parsed.setValue(Files, sortedSet(value))
}

var fileFields = []string{"content", "mode", "path", "source"}

// readFile parses one entry of files. Even with an error, the result has the entry's path if that is valid, so that a
// preview finds clashing paths while the content is still unknown.
func (l *Library) readFile(input any, bytesLeft int) (File, error) {
	fields, isMap := input.(map[string]any)
	if !isMap {
		return File{}, errors.New("must have a path, and content or source")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(fileFields, name) {
			return File{}, unknownField(name, fileFields)
		}
	}

	nodePath, err := l.filePath(fields["path"])
	if err != nil {
		return File{}, err
	}
	mode, err := fileMode(fields["mode"])
	if err != nil {
		return File{Path: nodePath}, err
	}
	content, err := fileContent(fields["content"], fields["source"], bytesLeft)
	if err != nil {
		return File{Path: nodePath}, err
	}
	if len(content) > bytesLeft {
		return File{Path: nodePath}, fmt.Errorf(
			"takes the files past their limit of %d MB together; use mountString or an Image for more",
			MaxFileBytes>>20)
	}
	return File{Path: nodePath, Mode: mode, Content: content}, nil
}

// filePath returns the clean form of a file's path on the node.
func (l *Library) filePath(input any) (string, error) {
	text, err := scalarText(input)
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(text)
	clean := path.Clean(text)

	namesAFolder := strings.HasSuffix(text, "/") || clean == "/"
	if !path.IsAbs(text) || namesAFolder {
		return "", fmt.Errorf(
			`has the path %q, which must be a file's absolute path on the node, such as "/etc/audit/policy.yaml"`, text)
	}
	isForbidden := func(r rune) bool { return !unicode.IsPrint(r) || r == '\\' || r == '"' }
	if strings.ContainsFunc(text, isForbidden) {
		return "", fmt.Errorf("has the path %q; take the quote, backslash or control character out", text)
	}
	for _, owned := range l.OwnedPaths {
		if Nested(clean, owned) {
			return "", fmt.Errorf("has the path %s, but %s belongs to minikube or the system; "+
				"choose another, such as one under /etc", clean, owned)
		}
	}
	return clean, nil
}

// fileContent returns an entry's content, or else that of its source file.
func fileContent(contentInput, sourceInput any, bytesLeft int) ([]byte, error) {
	if isUnknown(contentInput) {
		return nil, errUnknown
	}
	content, hasContent := contentInput.(string)
	if !hasContent && contentInput != nil {
		return nil, errors.New("has content that is no text; put it in quotes")
	}

	source, err := scalarText(sourceInput)
	if err != nil {
		return nil, err
	}
	if !hasContent {
		return readSource(strings.TrimSpace(source), bytesLeft)
	}
	if source != "" {
		return nil, errors.New("has both content and source; keep one")
	}
	return []byte(content), nil
}

// readSource reads a host's file. It stops one byte past bytesLeft, which is enough to show that the file is too large.
func readSource(source string, bytesLeft int) ([]byte, error) {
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
	return io.ReadAll(io.LimitReader(opened, int64(bytesLeft)+1))
}

const defaultFileMode = 0o644

// fileMode parses a file's mode, which is meant to be octal digits.
//
// But YAML and the programming languages turn an unquoted 0644 into the number 420. So digits without a leading zero
// have two readings, octal and decimal. If both are modes, we take the one that is a usual mode, and refuse the input
// when that does not settle it.
func fileMode(input any) (fs.FileMode, error) {
	text, err := scalarText(input)
	if err != nil {
		return 0, err
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
		return defaultFileMode, nil
	}

	octal, isOctal := parseMode(text, 8)
	decimal, isDecimal := parseMode(text, 10)
	usualOctal := isOctal && isUsualMode(octal)
	usualDecimal := isDecimal && isUsualMode(decimal)
	hasLeadingZero := text[0] == '0'

	switch {
	case isOctal && (hasLeadingZero || !isDecimal):
		return octal, nil
	case usualOctal && !usualDecimal:
		return octal, nil
	case usualDecimal && !usualOctal:
		return decimal, nil
	case isOctal:
		return 0, fmt.Errorf(`has the mode %s, which could mean "0%o" or "0%o"; write one of those, in quotes`,
			text, octal, decimal)
	}
	return 0, fmt.Errorf(`has the mode %q, which must be octal digits up to "0777", such as "0600"`, text)
}

// parseMode reports false unless the text is a number in that base which fits the nine permission bits.
func parseMode(text string, base int) (fs.FileMode, bool) {
	bits, err := strconv.ParseUint(strings.TrimPrefix(text, "0o"), base, 9)
	return fs.FileMode(bits), err == nil
}

// isUsualMode reports whether a mode is one that people commonly give a file, such as 0644, 0600 or 0755.
func isUsualMode(mode fs.FileMode) bool {
	const read, write = 0o4, 0o2
	owner := (mode >> 6) & 0o7
	group := (mode >> 3) & 0o7
	others := mode & 0o7

	readsOrHasNothing := func(rights fs.FileMode) bool { return rights == 0 || rights&read != 0 }
	anyAccessIncludesRead := owner&read != 0 && readsOrHasNothing(group) && readsOrHasNothing(others)
	rightsOnlyShrink := group&^owner == 0 && others&^group == 0
	worldWritable := others&write != 0
	return anyAccessIncludesRead && rightsOnlyShrink && !worldWritable
}
