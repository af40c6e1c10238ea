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

// HostMount is a folder or a file of the host that every node has.
type HostMount struct {
	HostPath, NodePath string
	ReadOnly           bool
}

func (m HostMount) entry() string {
	return m.NodePath + "\t" + m.HostPath + "\t" + strconv.FormatBool(m.ReadOnly)
}

// Mounts returns those of the option mounts.
func (v Value) Mounts() []HostMount {
	mounts := make([]HostMount, len(v))
	for i, entry := range v {
		target, rest, _ := strings.Cut(entry, "\t")
		source, readOnly, _ := strings.Cut(rest, "\t")
		mounts[i] = HostMount{HostPath: source, NodePath: target, ReadOnly: readOnly == "true"}
	}
	return mounts
}

func mountInputs(v Value) (entries []any) {
	for _, m := range v.Mounts() {
		entries = append(entries, map[string]any{"hostPath": m.HostPath, "nodePath": m.NodePath, "readOnly": m.ReadOnly})
	}
	return entries
}

func (l *Library) parseMounts(parsed *Parsed, input any) {
	var value Value
	var targets []string
	for i, entry := range parsed.entriesOf(Mounts, input, MaxMounts) {
		mount, err := l.readMount(entry)
		// The engine would make the inner one's mount point in the outer one's folder of the host.
		if other := slices.IndexFunc(targets, func(other string) bool { return mount.NodePath != "" && Nested(mount.NodePath, other) }); other >= 0 {
			err = fmt.Errorf("has the nodePath %s, which clashes with the earlier %s; give each its own, and neither inside the other", mount.NodePath, targets[other])
		} else if mount.NodePath != "" {
			targets = append(targets, mount.NodePath)
		}
		if errors.Is(err, errUnknown) {
			parsed.Unknown[Mounts] = true
		} else if err != nil {
			parsed.refuse(Mounts, "entry %d %v", i, err)
		} else {
			value = append(value, mount.entry())
		}
	}
	if value != nil && !parsed.Unknown[Mounts] {
		parsed.Values[Mounts] = Syntax{}.arrange(value)
	}
}

var mountFields = []string{"hostPath", "nodePath", "readOnly"}

func (l *Library) readMount(entry any) (mount HostMount, err error) {
	fields, isMap := entry.(map[string]any)
	if !isMap {
		return mount, errors.New(`must have a hostPath and a nodePath, as in {hostPath: "./src", nodePath: "/src"}`)
	}
	texts := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(mountFields, name) {
			return mount, fmt.Errorf("has %q, which %w", name, unknownName("field", name, mountFields))
		}
		text, err := scalarText(fields[name])
		if err != nil {
			return mount, err
		}
		texts[name] = strings.TrimSpace(text)
	}
	if mount.NodePath, err = l.mountTarget(texts["nodePath"]); err != nil {
		return mount, err
	}
	readOnly, err := boolean.canonical(texts["readOnly"], l)
	if err != nil {
		return mount, fmt.Errorf("has the readOnly %q, which %w", texts["readOnly"], err)
	}
	mount.ReadOnly = readOnly == "true"
	mount.HostPath, err = mountSource(texts["hostPath"])
	return mount, err
}

func (l *Library) mountTarget(text string) (string, error) {
	if !path.IsAbs(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf(`has the nodePath %q, which must be an absolute path on one line, such as "/src/api"`, text)
	}
	target := path.Clean(text)
	for _, needed := range slices.Concat(l.NeededPaths, l.SystemPaths) {
		// The node needs its /tmp, and none of what is in it.
		if target == "/" || Within(needed, target) || Within(target, needed) && needed != "/tmp" {
			return "", fmt.Errorf("has the nodePath %s, but the node needs its own %s; choose another, such as %s. A pod can mount that anywhere", target, needed, path.Join("/host", target))
		}
	}
	return target, nil
}

// mountSource gives every spelling of a path one form. A missing one is refused by a rule, since old inputs are read here too.
func mountSource(text string) (string, error) {
	if text == "" {
		return "", errors.New(`needs a hostPath, such as "./src"`)
	}
	source, err := homedir.Expand(text)
	if err == nil {
		source, err = filepath.Abs(source)
	}
	if err != nil {
		return "", fmt.Errorf("has the hostPath %q: %w", text, err)
	}
	if resolved, err := filepath.EvalSymlinks(source); err == nil {
		source = resolved
	}
	if strings.ContainsFunc(source, unicode.IsControl) {
		return "", fmt.Errorf("has the hostPath %q, which holds a line break or another control character; rename it", source)
	}
	return source, nil
}
