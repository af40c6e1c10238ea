package ingress

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	year = 365 * 24 * time.Hour
	// margin is what a certificate must have left after an `up`. Apple's systems refuse one of more than 825 days.
	margin = year
)

// Pair is a certificate and its key, in PEM.
type Pair struct{ Certificate, Key string }

// CA can vouch for the names under one domain, and for nothing else.
type CA Pair

// NewCA makes one.
func NewCA(domain string, now time.Time) (CA, error) {
	pair, err := sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "pulumi-minikube", OrganizationalUnit: []string{domain[:min(len(domain), 64)]}}, NotAfter: now.Add(20 * year),
		IsCA: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
		PermittedDNSDomains: []string{domain}, PermittedDNSDomainsCritical: true,
		// A kind of name with no constraint would be free.
		ExcludedIPRanges: []*net.IPNet{{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)}, {IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)}},
	}, nil, now)
	return CA(pair), err
}

// Serves reports whether it is for that domain, and can issue a certificate for a whole lifetime.
func (a CA) Serves(domain string, now time.Time) bool {
	own, err := Pair(a).parse()
	return err == nil && slices.Equal(own.Leaf.PermittedDNSDomains, []string{domain}) && own.Leaf.NotAfter.After(now.Add(2*year))
}

// Issue returns a certificate for the domain and the names directly under it.
func (a CA) Issue(domain string, now time.Time) (Pair, error) {
	own, err := Pair(a).parse()
	if err != nil {
		return Pair{}, err
	}
	return sign(&x509.Certificate{
		Subject: pkix.Name{Organization: []string{"pulumi-minikube"}}, DNSNames: []string{domain, "*." + domain},
		NotAfter: now.Add(2 * year), KeyUsage: x509.KeyUsageDigitalSignature,
	}, &own, now)
}

// Keeps reports whether a pair that was issued earlier needs no renewal.
func (a CA) Keeps(issued Pair, domain string, now time.Time) bool {
	parsed, err := issued.parse()
	return err == nil && a.verify(parsed.Leaf, domain, now) == nil && parsed.Leaf.NotAfter.After(now.Add(margin))
}

func (a CA) verify(leaf *x509.Certificate, name string, now time.Time) error {
	roots, err := cert.NewPoolFromBytes([]byte(a.Certificate))
	if err == nil {
		_, err = leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name, CurrentTime: now})
	}
	return err
}

func (p Pair) parse() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(p.Certificate), []byte(p.Key))
}

// sign gives the template a new key. With no issuer, that signs it too.
func sign(template *x509.Certificate, issuer *tls.Certificate, now time.Time) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	// The clock of an engine's virtual machine lags after the host has slept.
	template.NotBefore, template.BasicConstraintsValid, template.ExtKeyUsage = now.Add(-24*time.Hour), true, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	parent, signer := template, crypto.PrivateKey(key)
	if issuer != nil {
		parent, signer = issuer.Leaf, issuer.PrivateKey
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return Pair{}, err
	}
	certificate, err := cert.EncodeCertificates(&x509.Certificate{Raw: signed})
	if err != nil {
		return Pair{}, err
	}
	encoded, err := keyutil.MarshalPrivateKeyToPEM(key)
	return Pair{string(certificate), string(encoded)}, err
}
