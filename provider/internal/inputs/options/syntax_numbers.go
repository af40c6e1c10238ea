package options

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// integer is the syntax of a whole number from low to high.
func integer(low, high int) Syntax { return Syntax{Type: Int, parse: between(low, high)} }

func between(low, high int) parser {
	return func(text string, _ *Library) (string, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < low || n > high {
			return "", fmt.Errorf("must be a whole number from %d to %d", low, high)
		}
		return strconv.Itoa(n), nil
	}
}

// unlimitedWords can stand in place of a count of CPUs or a size of memory.
var unlimitedWords = []string{"max", "no-limit"}

var cpuCount = Syntax{Type: Amount, parse: lowerCased(parseCPUs)}

func parseCPUs(text string, l *Library) (string, error) {
	if slices.Contains(unlimitedWords, text) {
		return text, nil
	}
	count, err := between(1, 4096)(text, l)
	if err != nil {
		return "", fmt.Errorf(`%w, "max" or "no-limit"`, err)
	}
	return count, nil
}

// size is the syntax of a size, or of one of the words. A size's canonical form is in megabytes, as in "8192mb".
func size(words ...string) Syntax {
	forms := append([]string{`must be a whole number of megabytes or a size such as "8g"`}, words...)
	parse := func(text string, l *Library) (string, error) {
		if slices.Contains(words, text) {
			return text, nil
		}
		megabytes, ok := parseMegabytes(text, l)
		if !ok {
			return "", errors.New(strings.Join(forms, ", or "))
		}
		return strconv.Itoa(megabytes) + "mb", nil
	}
	return Syntax{Type: Amount, parse: lowerCased(parse)}
}

// parseMegabytes reports false unless the text is a size from one megabyte to one petabyte.
func parseMegabytes(text string, l *Library) (int, bool) {
	const petabyte = 1 << 30 // in megabytes

	text = strings.Join(strings.Fields(text), " ")
	// Kubernetes writes 8Gi where minikube needs 8GiB.
	if strings.HasSuffix(text, "i") {
		text += "b"
	}

	// minikube converts a bare number to bytes, and a huge one would wrap around to a size that looks valid.
	if number, err := strconv.ParseFloat(text, 64); err == nil && number > petabyte {
		return 0, false
	}
	megabytes, err := l.SizeInMB(text)
	if err != nil {
		return 0, false
	}
	return megabytes, megabytes >= 1 && megabytes <= petabyte
}

var duration = Syntax{Type: Duration, parse: lowerCased(parseDuration)}

// parseDuration parses one of Go's durations, or a bare number of minutes.
func parseDuration(text string, _ *Library) (string, error) {
	text = strings.ReplaceAll(text, " ", "")
	if minutes, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(minutes, 0) {
		text = strconv.FormatFloat(minutes, 'f', -1, 64) + "m"
	}
	span, err := time.ParseDuration(text)
	if err != nil || span <= 0 {
		return "", errors.New(`must be a positive number of minutes or a duration in h, m and s, such as "90s"`)
	}
	return span.String(), nil
}
