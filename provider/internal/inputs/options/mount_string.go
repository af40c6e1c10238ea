package options

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// MountTarget returns the node's folder of a mountString, which is HOST_FOLDER:NODE_FOLDER[:OPTIONS]. It counts from
// the end, since a Windows folder has a colon of its own.
func MountTarget(mount string) string {
	fields := strings.Split(mount, ":")
	last := fields[len(fields)-1]
	endsInOptions := len(fields) > 2 && !path.IsAbs(last)
	if endsInOptions {
		return fields[len(fields)-2]
	}
	return last
}

// mountString parses the option of that name. Its canonical form has clean paths, and leaves out the default option rw.
func mountString(text string, l *Library) (string, error) {
	const shape = `must be HOST_FOLDER:NODE_FOLDER, such as "/srv/app:/app", ` +
		`with letters, digits and _/.@+- in the absolute NODE_FOLDER`

	beforeColon, _, hasColon := strings.Cut(text, ":")
	nodeFolder := MountTarget(text)
	if !hasColon || beforeColon == "" || !path.IsAbs(nodeFolder) {
		return "", errors.New(shape)
	}
	if _, err := shellWord(nodeFolder, l); err != nil {
		return "", errors.New(shape)
	}
	// Docker would take any other text for the name of an empty volume.
	if !path.IsAbs(text) && !filepath.IsAbs(text) {
		return "", errors.New("must start with the absolute path of the host's folder")
	}
	if err := l.ValidateMount(text); err != nil {
		return "", fmt.Errorf("%s (%w)", shape, err)
	}

	nodePart := ":" + nodeFolder
	nodePartStart := strings.LastIndex(text, nodePart)
	hostFolder := text[:nodePartStart]
	mountOptions := strings.TrimSuffix(text[nodePartStart+len(nodePart):], ":rw")
	if path.IsAbs(text) {
		hostFolder = path.Clean(hostFolder)
	} else {
		hostFolder = filepath.Clean(hostFolder) // A Windows path keeps its own separators.
	}
	return hostFolder + ":" + path.Clean(nodeFolder) + mountOptions, nil
}
