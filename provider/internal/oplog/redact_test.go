package oplog

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRedactionCoversTheFormsThatMinikubePrints(t *testing.T) {
	redact := Redactor([]string{`PROXY=http://u:p%40"s@h`, "DEBUG=1"})
	require.Equal(t, `[secret] {Value:[secret]} "[secret]" [secret] [secret] 1`,
		redact(`PROXY=http://u:p%40"s@h {Value:http://u:p%40"s@h} "http://u:p%40\"s@h" http://u:p%%40"s@h DEBUG=1 1`))
}
