package options

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// settingsReader flattens the nested maps of the input addonSettings into entries of a Value. Its messages never quote
// a value, because one under a misspelt name may be a credential.
//
// In its methods, a path is the place in the input that a message names, such as "ingress.images".
type settingsReader struct {
	library *Library
	parsed  *Parsed
	entries Value
}

func (l *Library) parseAddonSettings(parsed *Parsed, input any) {
	r := &settingsReader{library: l, parsed: parsed}
	for _, addon := range r.fields("", input) {
		r.readAddon(addon.name, addon.input)
	}

	value := sortedSet(r.entries)
	if key := repeatedKey(value); key != "" {
		r.refuse(key, errors.New("has two different values; keep one"))
	}
	parsed.setValue(AddonSettings, value)
}

func (r *settingsReader) refuse(path string, err error) {
	r.parsed.refuse(AddonSettings, "%s", strings.TrimSpace(path+" "+err.Error()))
}

// field is an entry of a map, with its name as the program wrote it.
type field struct {
	name  string
	input any
}

// fields returns the entries of a map that are not null, sorted by name. It refuses an input that is not a map, or is
// too large.
func (r *settingsReader) fields(path string, input any) []field {
	if input == nil {
		return nil
	}
	if isUnknown(input) {
		r.parsed.Unknown[AddonSettings] = true
		return nil
	}
	byName, isMap := input.(map[string]any)
	if !isMap {
		r.refuse(path, errors.New("must be a map"))
		return nil
	}
	if len(byName) > MaxEntries {
		r.refuse(path, tooManyEntries(len(byName), MaxEntries))
		return nil
	}

	var fields []field
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if byName[name] != nil {
			fields = append(fields, field{name: name, input: byName[name]})
		}
	}
	return fields
}

// readAddon reads the settings of one addon.
func (r *settingsReader) readAddon(givenName string, input any) {
	addon, err := addonName(strings.TrimSpace(givenName), r.library)
	if err != nil {
		// The error for a withdrawn addon says so. For any other name, the list of valid ones helps more.
		if _, retired := r.library.RenamedAddons[strings.ToLower(givenName)]; !retired {
			err = unknownName("addon", givenName, r.library.Addons)
		}
		r.refuse(givenName, err)
		return
	}

	for _, setting := range r.fields(addon, input) {
		r.readSetting(addon, setting.name, setting.input)
	}
}

func (r *settingsReader) readSetting(addon, givenName string, input any) {
	known := r.settingsOf(addon)
	name, ok := r.chooseName(addon, "setting", givenName, slices.Sorted(maps.Keys(known)))
	if !ok {
		return
	}

	path := addon + "." + name
	if name == ImagesSetting || name == RegistriesSetting {
		r.readByImage(addon, path, known[name], input)
		return
	}
	r.readValue(path, known[name], input)
}

// settingsOf returns the settings that an addon takes, by name.
func (r *settingsReader) settingsOf(addon string) map[string]Setting {
	known := map[string]Setting{}
	for _, setting := range Settings {
		if setting.Addon == addon {
			known[setting.Name] = setting
		}
	}
	if len(r.library.AddonImages[addon]) > 0 {
		known[ImagesSetting] = Setting{parse: imageName}
		known[RegistriesSetting] = Setting{parse: imageRegistry}
	}
	return known
}

// readByImage reads an addon's setting images or registries, which is a map by the image's name.
func (r *settingsReader) readByImage(addon, path string, setting Setting, input any) {
	r.failNulls(path, input)
	for _, entry := range r.fields(path, input) {
		image, ok := r.chooseName(path, "image", entry.name, r.library.AddonImages[addon])
		if !ok {
			continue
		}
		if slices.Contains(r.library.FixedImages, addon+"."+image) {
			r.refuse(path+"."+image, errors.New("can't be set, because minikube's manifest fixes that image's "+
				"registry; put it on the nodes with an Image"))
			continue
		}
		r.readValue(path+"."+image, setting, entry.input)
	}
}

// failNulls adds a failure for each key of a map that has no value. Unlike a refusal, that leaves the other entries
// usable. The old inputs in a stack's state are parsed here too, and may have such a key.
func (r *settingsReader) failNulls(path string, input any) {
	entries, _ := input.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if entries[key] == nil {
			r.parsed.Fail(AddonSettings, "%s.%s %s", path, key, NullEntry)
		}
	}
}

// chooseName returns the valid name that the given one spells. If there is none, it refuses the name and reports false.
func (r *settingsReader) chooseName(path, kind, given string, valid []string) (string, bool) {
	name, err := choose(strings.TrimSpace(given), valid, nil)
	if err != nil {
		r.refuse(path+"."+given, unknownName(kind, given, valid))
		return "", false
	}
	return name, true
}

// readValue adds the entry for one key, unless its value is empty.
func (r *settingsReader) readValue(key string, setting Setting, input any) {
	text, err := setting.canonical(input, r.library)
	switch {
	case errors.Is(err, errUnknown):
		r.parsed.Unknown[AddonSettings] = true
	case err != nil:
		r.refuse(key, err)
	case text != "":
		r.entries = append(r.entries, key+"="+text)
	}
}

// canonical returns the canonical text of the setting's input, which is "" for an empty one.
func (s Setting) canonical(input any, l *Library) (string, error) {
	entries, isList := input.([]any)
	if !isList || !s.List {
		entries = []any{input}
	}
	if len(entries) > MaxEntries {
		return "", tooManyEntries(len(entries), MaxEntries)
	}

	var texts []string
	for _, entry := range entries {
		text, err := scalarText(entry)
		if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}

	text := strings.TrimSpace(strings.Join(texts, " "))
	if text == "" {
		return "", nil
	}
	return s.parse(text, l)
}
