package ingress

import (
	"context"
	"crypto/x509"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/container"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestDomainsAsUsersTypeThem(t *testing.T) {
	for _, text := range []string{"shop.localhost", " Shop.LOCALHOST.\n", "*.shop.localhost", ".shop.localhost"} {
		domain, err := ParseDomain(text)
		require.NoError(t, err, text)
		require.Equal(t, "shop.localhost", domain)
	}
	for text, want := range map[string]string{
		"localhost": "two parts", "127.0.0.1": "is an address",
		"https://shop.localhost": "no scheme", "shop.localhost:443": "no scheme or port",
		"a..b": "no DNS name", "a_b.test": "no DNS name", strings.Repeat("a", 64) + ".test": "no DNS name",
	} {
		_, err := ParseDomain(text)
		require.ErrorContains(t, err, want, text)
	}
}

const corefile = ".:53 {\n    errors\n    forward . /etc/resolv.conf\n}\n"

func TestAnyDomainThatIsTakenGivesValidObjectsAndARewriteOfItsOwnNames(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	pieces := []string{"a", "B", "1", "-", ".", ".", "no", strings.Repeat("x", 24), "{", " ", "\n", "$"}
	for range 3000 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		domain, err := ParseDomain(text.String())
		if err != nil {
			continue
		}
		taken++
		c := Controller{Domain: domain}
		require.Empty(t, validation.IsDNS1035Label(c.Name()), domain)
		objects, err := installation{Controller: c}.objects()
		require.NoError(t, err, domain)
		for _, object := range objects {
			require.Contains(t, []string{c.Name(), Class}, object.GetName())
		}
		with, _ := withRewrite(corefile, c, "cluster.local")
		again, _ := withRewrite(with, c, "cluster.local")
		require.Equal(t, []string{with, corefile}, []string{again, withoutRewrite(with, c.Name())})
		names := regexp.MustCompile(strings.Fields(rewritePattern(c.Name()).FindString(with))[4])
		for name, want := range map[string]bool{
			domain + ".": true, "api." + domain + ".": true,
			"api" + domain + ".": false, domain + ".svc.cluster.local.": false,
		} {
			require.Equal(t, want, names.MatchString(name), name)
		}
	}
	require.Greater(t, taken, 50)
}

func TestTwoControllersShareACorefile(t *testing.T) {
	first, second := Controller{Domain: "a.test"}, Controller{Domain: "a.test.too"}
	one, _ := withRewrite(corefile, first, "cluster.local")
	both, _ := withRewrite(one, second, "cluster.local")
	again, _ := withRewrite(both, first, "cluster.local")
	require.Equal(t, []string{both, one}, []string{again, withoutRewrite(both, second.Name())})
	_, fits := withRewrite("example.test {\n}\n", first, "cluster.local")
	require.False(t, fits)
}

func TestACASignsForItsDomainAlone(t *testing.T) {
	now := time.Now()
	ca, err := NewCA("shop.localhost", now)
	require.NoError(t, err)
	own, err := Pair(ca).parse()
	require.NoError(t, err)
	for name, trusted := range map[string]bool{
		"api.shop.localhost": true, "shop.localhost": true,
		"myshop.localhost": false, "bank.test": false, "192.0.2.1": false, "::1": false,
	} {
		template := &x509.Certificate{NotAfter: now.Add(time.Hour), DNSNames: []string{name}}
		if address := net.ParseIP(name); address != nil {
			template.DNSNames, template.IPAddresses = nil, []net.IP{address}
		}
		issued, err := sign(template, &own, now)
		require.NoError(t, err)
		parsed, err := issued.parse()
		require.NoError(t, err)
		require.Equal(t, trusted, ca.verify(parsed.Leaf, name, now) == nil, name)
	}
}

func TestCertificatesAreRenewedAYearAhead(t *testing.T) {
	const domain = "shop.localhost"
	names := Controller{Domain: domain}.certifiedNames()
	now := time.Now()
	ca, err := NewCA(domain, now)
	require.NoError(t, err)
	other, err := NewCA(domain, now)
	require.NoError(t, err)
	issued, err := ca.issue(names, now)
	require.NoError(t, err)
	require.True(t, ca.isCurrent(issued, names, now.Add(year-time.Hour)))
	require.False(t, ca.isCurrent(issued, names, now.Add(year+time.Hour)))
	require.False(t, other.isCurrent(issued, names, now), "as in a teammate's snapshot")
	require.False(t, ca.isCurrent(Pair{issued.Certificate, other.Key}, names, now))
	require.False(t, ca.isCurrent(issued, append(names, "*.s3."+domain), now), "after a change of hosts")
	require.True(t, ca.Serves(domain, now.Add(17*year)))
	require.False(t, ca.Serves(domain, now.Add(19*year)))
	require.False(t, ca.Serves("other.localhost", now))
}

func TestHostsAsUsersTypeThem(t *testing.T) {
	typed := []string{" B.dev.Shop.localhost.\n", "*.s3.shop.localhost", "b.dev.shop.localhost", "", "*.shop.localhost"}
	hosts, err := ParseHosts(typed, "shop.localhost")
	require.NoError(t, err)
	require.Equal(t, []string{"*.s3.shop.localhost", "b.dev.shop.localhost"}, hosts)

	for entry, want := range map[string]string{
		"api.dev": "is outside", "myshop.localhost": "is outside", "*.localhost": "is outside",
		"*.*.shop.localhost": "no DNS name", "https://a.shop.localhost": "no scheme", "a.shop.localhost:1": "or port",
	} {
		_, err := ParseHosts([]string{entry}, "shop.localhost")
		require.ErrorContains(t, err, want, entry)
	}
}

func TestEverySourceFileOfAPluginIsEmbedded(t *testing.T) {
	onDisk, err := fs.Glob(os.DirFS("."), "plugins/*/*.go")
	require.NoError(t, err)
	embedded, err := fs.Glob(pluginSources, "plugins/*/*.go")
	require.NoError(t, err)
	require.Equal(
		t,
		slices.DeleteFunc(onDisk, func(f string) bool { return strings.HasSuffix(f, "_test.go") }),
		embedded,
	)
}

func TestTraefiksOwnPortAvoidsTheHostsPorts(t *testing.T) {
	require.Equal(t, 8080, Controller{HTTPPort: 80, HTTPSPort: 443}.podPort(8080))
	require.Equal(t, 8082, Controller{HTTPPort: 8081, HTTPSPort: 8080}.podPort(8080))
}

func TestTheHostsFileLineHasTheNamesThatDoNotLeadHere(t *testing.T) {
	known := map[string]string{"shop.test": "127.0.0.1", "six.shop.test": "::1", "far.shop.test": "192.0.2.1"}
	lookup := func(_ context.Context, name string) ([]net.IPAddr, error) {
		if known[name] == "" {
			return nil, &net.DNSError{Name: name, IsNotFound: true}
		}
		return []net.IPAddr{{IP: net.ParseIP(known[name])}}, nil
	}
	hosts := []string{"shop.test", "six.shop.test", "*.s3.shop.test"}
	require.Empty(t, resolverWarning(t.Context(), lookup, container.Loopback, hosts))

	names := []string{"shop.test", "far.shop.test", "api.shop.test", "api.shop.test"}
	require.Regexp(
		t,
		`hosts:\n127.0.0.1 api.shop.test far.shop.test$`,
		resolverWarning(t.Context(), lookup, container.Loopback, names),
	)
	for i := range 8 {
		names = append(names, fmt.Sprint("n", i, ".shop.test"))
	}
	require.Regexp(
		t,
		`n6.shop.test\n127.0.0.1 n7.shop.test$`,
		resolverWarning(t.Context(), lookup, container.Loopback, names),
	)
}
