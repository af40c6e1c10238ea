package provider

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/options"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/inputs/rules"
	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/minikube/linked"
)

func file(path string, more inputs) inputs {
	if more["source"] == nil && more["content"] == nil {
		more["content"] = "text"
	}
	more["path"] = path
	return more
}

func TestFilesThatAreRefused(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	large := filepath.Join(t.TempDir(), "large")
	require.NoError(t, os.WriteFile(large, make([]byte, options.MaxFileBytes/2+1), 0o600))
	for want, files := range map[string][]any{
		`"etc/a", which must be a file's absolute`: {file("etc/a", inputs{})},
		`"/etc/a/", which must`:                    {file("/etc/a/", inputs{})},
		"take the quote":                           {file("/etc/a\nb", inputs{})},
		"/var/lib/minikube belongs to minikube":    {file("/etc/../var/lib/minikube/certs/ca.crt", inputs{})},
		"/etc/kubernetes/addons belongs":           {file("/etc/kubernetes", inputs{})},
		"entry 1 .*clashes with the earlier /a":    {file("/a", inputs{}), file(" //a ", inputs{})},
		"/a/b, which clashes":                      {file("/a", inputs{"content": unknown}), file("/a/b", inputs{})},
		"both content and source":                  {file("/a", inputs{"content": "", "source": large})},
		"needs content or source":                  {inputs{"path": "/a"}},
		"source that can't be read":                {file("/a", inputs{"source": "missing"})},
		"no plain file":                            {file("/a", inputs{"source": t.TempDir()})},
		"entry 1 .*limit of 16 MB": {
			file("/a", inputs{"source": large}),
			file("/b", inputs{"source": large}),
		},
		`did you mean "content"`:       {inputs{"path": "/a", "contents": ""}},
		"must be octal digits":         {file("/a", inputs{"mode": "rw"})},
		`could mean "0500" or "0764"`:  {file("/a", inputs{"mode": 500})},
		`could mean "0457" or "0711"`:  {file("/a", inputs{"mode": 0o711})},
		`could mean "0511" or "0777"`:  {file("/a", inputs{"mode": "511"})},
		"the limit is 100":             slices.Repeat([]any{inputs{}}, 101),
		"host's folder of mountString": {file("/app/a", inputs{})},
		"gives etcd the file /etc/e":   {file("/etc/e", inputs{})},
		"^$": {
			file("/etc/kubernetes/audit/policy.yaml", inputs{"content": ""}),
			inputs{"path": unknown, "source": unknown},
		},
	} {
		given := inputs{"files": files, "mountString": "/srv:/app:ro", "extraConfig": list("etcd.config-file=/etc/e")}
		require.Regexp(t, want, failures(t, plugin, clusterToken, given))
	}
}

func TestAFileKeepsItsBytesAndItsModeHoweverThatIsWritten(t *testing.T) {
	library := linked.Builtin()
	seeded(t, func(t *rapid.T) {
		content := rapid.SliceOf(rapid.Byte()).Draw(t, "content")
		mode := pick[fs.FileMode](t, 0o644, 0o600, 0o400, 0o440, 0o444, 0o640, 0o755, 0o700, 0o750)
		written := pick[any](
			t,
			fmt.Sprintf("0%o", mode),
			fmt.Sprintf(" %o", mode),
			fmt.Sprintf("0o%o", mode),
			float64(mode),
			fmt.Sprint(uint32(mode)),
		)
		given := inputs{"path": "/a b", "content": string(content), "mode": written}
		parsed := library.Parse(inputs{"files": list(given)})
		require.Empty(t, parsed.Failures)
		require.Equal(t, []options.File{{Path: "/a b", Mode: mode, Content: content}}, parsed.Values["files"].Files())
	})
}

func TestFlagsAndRangesThatWillNotWorkAreWarnedOf(t *testing.T) {
	library := linked.Builtin()
	warningsOf := func(given inputs) []options.Problem { return rules.Check(&library, given).Warnings }
	flags := list(
		"apiserver.audit-policy-file=/etc/p",
		"apiserver.audit-log-path=/var/log/a",
		"apiserver.oidc-issuer-url=https://a.test/b",
		"apiserver.oidc-ca-file=/var/lib/minikube/certs/ca.crt",
	)

	warnings := warningsOf(inputs{"extraConfig": flags})
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0].Reason, "/etc/p, which nothing in files provides")
	require.Empty(t, warningsOf(inputs{"extraConfig": flags, "files": list(file("/etc/p", inputs{}))}))

	warnings = warningsOf(inputs{"extraConfig": list("apiserver.oidc-ca-file=/var/lib/minikube/certs/oidc-ca.pem")})
	require.NotEmpty(t, warnings)

	warnings = warningsOf(inputs{"containerRuntime": "containerd", "insecureRegistry": list("10.0.0.0/24")})
	require.Contains(t, fmt.Sprint(warnings), "containerd ignores")
}

func certificate(t *testing.T, serial int64) string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(serial)}
	made, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: made}))
}

func TestCertificatesMeanTheSameHoweverTheyArePasted(t *testing.T) {
	library := linked.Builtin()
	one := certificate(t, 1)
	two := certificate(t, 2)
	seeded(t, func(t *rapid.T) {
		paste := func(text string) string {
			prefix := pick(t, "", "\ufeff", "# a comment\n")
			lineEnd := pick(t, "\n", "\r\n", "\n    ", " \n", `\n`)
			return prefix + strings.ReplaceAll(text, "\n", lineEnd)
		}
		given := pick(
			t,
			list(paste(one), paste(two)),
			list(paste(two+one)),
			list(paste(strings.TrimSpace(one)+two), paste(one)),
		)
		parsed := library.Parse(inputs{"caCertificates": given})
		require.Empty(t, parsed.Failures)
		require.ElementsMatch(t, []string{one, two}, parsed.Values["caCertificates"])
	})
}

func TestWhatIsNoCertificateIsRefusedAndNotShown(t *testing.T) {
	plugin, _ := newPlugin(t, "")
	good := certificate(t, 1)
	block := func(kind string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte("hidden")}))
	}
	for want, given := range map[string]string{
		"holds a private key":        good + block("RSA PRIVATE KEY"),
		"which is no certificate":    block("CERTIFICATE REQUEST"),
		"number 2, that no runtime":  good + block("CERTIFICATE"),
		"cut short":                  good + good[:100],
		"content of a PEM file, not": "/etc/ssl/company.pem",
		"the limit is":               strings.Repeat(good, options.MaxBundle/len(good)+1),
	} {
		refused := failures(t, plugin, clusterToken, inputs{"caCertificates": list(given)})
		require.Regexp(t, "^: caCertificates: entry 0 .*"+want, refused)
		require.NotContains(t, refused, "aGlkZGVu")
	}
}
