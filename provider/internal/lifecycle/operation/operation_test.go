package operation

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

func TestAProxysPasswordIsHiddenHoweverItIsWritten(t *testing.T) {
	for _, c := range []struct{ variable, address string }{
		{"https_proxy", "http://me:hunter2@proxy.test:3128"},
		{"HTTP_PROXY", "me:hunter3@proxy.test"},
		{"ALL_PROXY", "http://me:p@ss:hunter2%21@proxy.test/"},
	} {
		t.Setenv(c.variable, c.address)
		redact := oplog.Redactor(proxyPasswords())
		require.Regexp(t, `me\[secret\]proxy.test`, redact("DockerEnv:[HTTPS_PROXY="+c.address+"]"))
	}
}

func TestRedactionCoversTheFormsThatMinikubePrints(t *testing.T) {
	redact := oplog.Redactor([]string{`PROXY=http://u:p%40"s@h`, "DEBUG=1"})
	printed := `PROXY=http://u:p%40"s@h {Value:http://u:p%40"s@h} "http://u:p%40\"s@h" http://u:p%%40"s@h DEBUG=1 1`
	require.Equal(t, `[secret] {Value:[secret]} "[secret]" [secret] [secret] 1`, redact(printed))
}
