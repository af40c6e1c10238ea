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

func TestNoNameOfAnIngressControllersObjectShowsItsDomain(t *testing.T) {
	redact := Redactor(nil)
	for text, want := range map[string]string{
		`"ingress-a-b-7587c77b-msd42" Running`:               `"ingress-*-msd42" Running`,
		"the pod ingress-shop-test-7587c77b9b-msd42 is down": "the pod ingress-*-msd42 is down",
		"the Service kube-system/ingress-shop-test takes":    "the Service kube-system/ingress-* takes",
	} {
		require.Equal(t, want, redact(text))
	}
	const others = `"ingress-dns", shop/ingress-api, pod ingress-nginx-controller-7587c77b9b-msd42, ` +
		`pod ingress-nginx-admission-patch-msd42`
	require.Equal(t, others, redact(others))
}
