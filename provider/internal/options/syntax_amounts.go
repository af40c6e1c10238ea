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

var unlimitedWords = []string{"max", "no-limit"}

var cpuCount = Syntax{Type: Amount, parse: lowered(func(text string, l *Library) (string, error) {
	if slices.Contains(unlimitedWords, text) {
		return text, nil
	}
	count, err := between(1, 4096)(text, l)
	if err != nil {
		return "", fmt.Errorf(`%w, "max" or "no-limit"`, err)
	}
	return count, nil
})}

func size(words ...string) Syntax {
	const petabyte = 1 << 30
	return Syntax{Type: Amount, parse: lowered(func(text string, l *Library) (string, error) {
		if slices.Contains(words, text) {
			return text, nil
		}
		text = strings.Join(strings.Fields(text), " ")
		if strings.HasSuffix(text, "i") { // Kubernetes' spelling, as in 8Gi
			text += "b"
		}
		megabytes, err := l.SizeInMB(text)
		if err != nil || megabytes < 1 || megabytes > petabyte || overflows(text, petabyte) {
			return "", errors.New(strings.Join(append([]string{`must be a whole number of megabytes or a size such as "8g"`}, words...), ", or "))
		}
		return strconv.Itoa(megabytes) + "mb", nil
	})}
}

// overflows catches a bare number so large that its count of bytes would wrap around.
func overflows(text string, limit float64) bool {
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && number > limit
}

var duration = Syntax{Type: Duration, parse: lowered(func(text string, _ *Library) (string, error) {
	text = strings.ReplaceAll(text, " ", "")
	if minutes, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(minutes, 0) {
		text = strconv.FormatFloat(minutes, 'f', -1, 64) + "m"
	}
	span, err := time.ParseDuration(text)
	if err != nil || span <= 0 {
		return "", errors.New(`must be a positive number of minutes or a duration in h, m and s, such as "90s"`)
	}
	return span.String(), nil
})}

// Duration returns a canonical duration, and 0 for anything else.
func (v Value) Duration() time.Duration {
	span, _ := time.ParseDuration(v.String())
	return span
}
