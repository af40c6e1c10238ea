package options

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mitchellh/go-homedir"
)

// MaxMounts is the most entries in mounts.
const MaxMounts = 100

// HostMount is a folder or a file of the host that is mounted in every node.
type HostMount struct {
	HostPath, NodePath string
	ReadOnly           bool
}

// entry returns the mount as an entry of a Value, with tabs between its fields.
func (m HostMount) entry() string {
	return m.NodePath + "\t" + m.HostPath + "\t" + strconv.FormatBool(m.ReadOnly)
}

// Mounts decodes a value of the option mounts.
func (v Value) Mounts() []HostMount {
	mounts := make([]HostMount, len(v))
	for i, entry := range v {
		nodePath, rest, _ := strings.Cut(entry, "\t")
		hostPath, readOnly, _ := strings.Cut(rest, "\t")
		mounts[i] = HostMount{HostPath: hostPath, NodePath: nodePath, ReadOnly: readOnly == "true"}
	}
	return mounts
}

// mountsInput returns a value of the option mounts as a program would write it.
func mountsInput(v Value) []any {
	var input []any
	for _, m := range v.Mounts() {
		input = append(input, map[string]any{"hostPath": m.HostPath, "nodePath": m.NodePath, "readOnly": m.ReadOnly})
	}
	return input
}

// parseMounts parses the option mounts.
func (l *Library) parseMounts(parsed *Parsed, input any) {
	var value Value
	var taken takenPaths
	for _, entry := range parsed.entriesOf(Mounts, input, MaxMounts) {
		mount, err := l.readMount(entry.input)
		// Mounts may not be nested: the engine would create the inner mount point in the outer mount's host folder.
		if earlier := taken.claim(mount.NodePath); earlier != "" {
			err = fmt.Errorf("has the nodePath %s, which clashes with the earlier %s; "+
				"give each its own, and neither inside the other", mount.NodePath, earlier)
		}
		if err != nil {
			parsed.dropEntry(Mounts, entry, err)
			continue
		}
		value = append(value, mount.entry())
	}
	parsed.setValue(Mounts, sortedSet(value))
}

var mountFields = []string{"hostPath", "nodePath", "readOnly"}

// readMount parses one entry of mounts. An error about readOnly or hostPath still comes with the entry's NodePath, so
// that a later entry that clashes with it is found too.
func (l *Library) readMount(input any) (HostMount, error) {
	texts, err := mountTexts(input)
	if err != nil {
		return HostMount{}, err
	}
	nodePath, err := l.mountNodePath(texts["nodePath"])
	if err != nil {
		return HostMount{}, err
	}
	readOnly, err := boolean.canonical(texts["readOnly"], l)
	if err != nil {
		return HostMount{NodePath: nodePath}, fmt.Errorf("has the readOnly %q, which %w", texts["readOnly"], err)
	}
	hostPath, err := mountHostPath(texts["hostPath"])
	if err != nil {
		return HostMount{NodePath: nodePath}, err
	}
	return HostMount{HostPath: hostPath, NodePath: nodePath, ReadOnly: readOnly == "true"}, nil
}

// mountTexts returns the fields of one entry of mounts as trimmed texts, by name.
func mountTexts(input any) (map[string]string, error) {
	fields, isMap := input.(map[string]any)
	if !isMap {
		return nil, errors.New(`must have a hostPath and a nodePath, as in {hostPath: "./src", nodePath: "/src"}`)
	}

	texts := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(mountFields, name) {
			return nil, unknownField(name, mountFields)
		}
		text, err := scalarText(fields[name])
		if err != nil {
			return nil, err
		}
		texts[name] = strings.TrimSpace(text)
	}
	return texts, nil
}

// mountNodePath returns the clean form of a mount's path on the node. It refuses a path that the node needs.
func (l *Library) mountNodePath(text string) (string, error) {
	if !path.IsAbs(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf(`has the nodePath %q, which must be an absolute path on one line, such as "/src/api"`,
			text)
	}

	nodePath := path.Clean(text)
	for _, needed := range slices.Concat(l.NeededPaths, l.SystemPaths) {
		hidesIt := nodePath == "/" || Within(needed, nodePath)
		// The node needs its /tmp, but nothing that is in it.
		liesInIt := Within(nodePath, needed) && needed != "/tmp"
		if hidesIt || liesInIt {
			return "", fmt.Errorf("has the nodePath %s, but the node needs its own %s; choose another, such as %s. "+
				"A pod can mount that anywhere", nodePath, needed, path.Join("/host", nodePath))
		}
	}
	return nodePath, nil
}

// mountHostPath returns a host's path in one form for all its spellings: absolute, and with no symbolic links.
//
// It accepts a path that does not exist, because a stack's old inputs are parsed here too. The package rules refuses
// such a path in new inputs.
func mountHostPath(text string) (string, error) {
	if text == "" {
		return "", errors.New(`needs a hostPath, such as "./src"`)
	}
	expanded, err := homedir.Expand(text)
	if err != nil {
		return "", fmt.Errorf("has the hostPath %q: %w", text, err)
	}
	hostPath, err := filepath.Abs(expanded)
	if err != nil {
		return "", fmt.Errorf("has the hostPath %q: %w", text, err)
	}
	if resolved, err := filepath.EvalSymlinks(hostPath); err == nil {
		hostPath = resolved
	}

	if strings.ContainsFunc(hostPath, unicode.IsControl) {
		return "", fmt.Errorf("has the hostPath %q, which holds a line break or another control character; rename it",
			hostPath)
	}
	return hostPath, nil
}
