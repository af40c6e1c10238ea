package operation

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/oplog"
)

func TestAProxysPasswordIsHiddenHoweverItIsWritten(t *testing.T) {
	for i, address := range []string{"http://me:hunter2@proxy.test:3128", "me:hunter3@proxy.test", "http://me:p@ss:hunter2%21@proxy.test/"} {
		t.Setenv([]string{"https_proxy", "HTTP_PROXY", "ALL_PROXY"}[i], address)
		require.Regexp(t, `me\[secret\]proxy.test`, oplog.Redactor(proxyPasswords())("DockerEnv:[HTTPS_PROXY="+address+"]"))
	}
}

func TestRedactionCoversTheFormsThatMinikubePrints(t *testing.T) {
	redact := oplog.Redactor([]string{`PROXY=http://u:p%40"s@h`, "DEBUG=1"})
	require.Equal(t, `[secret] {Value:[secret]} "[secret]" [secret] [secret] 1`,
		redact(`PROXY=http://u:p%40"s@h {Value:http://u:p%40"s@h} "http://u:p%40\"s@h" http://u:p%%40"s@h DEBUG=1 1`))
}
