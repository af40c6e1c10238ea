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
	year       = 365 * 24 * time.Hour
	caLifetime = 20 * year
	// leafLifetime is short, because Apple's systems refuse a server certificate that lasts more than 825 days.
	leafLifetime = 2 * year
	// renewalMargin is the time that a server certificate must have left after an `up`.
	renewalMargin = year
	// maxUnitLength is X.509's limit for the name of an organizational unit.
	maxUnitLength = 64
)

// Pair is a certificate and its key, in PEM.
type Pair struct{ Certificate, Key string }

// CA is a certificate authority that can sign for the names under one domain, and for nothing else.
type CA Pair

// NewCA creates a CA for the domain.
func NewCA(domain string, now time.Time) (CA, error) {
	unit := domain[:min(len(domain), maxUnitLength)]
	template := &x509.Certificate{
		Subject:                     pkix.Name{CommonName: "pulumi-minikube", OrganizationalUnit: []string{unit}},
		NotAfter:                    now.Add(caLifetime),
		IsCA:                        true,
		MaxPathLenZero:              true,
		KeyUsage:                    x509.KeyUsageCertSign,
		PermittedDNSDomains:         []string{domain},
		PermittedDNSDomainsCritical: true,
		// A constraint on DNS names says nothing about IP addresses, so without this the CA could sign for any.
		ExcludedIPRanges: []*net.IPNet{
			{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)},
			{IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)},
		},
	}
	pair, err := sign(template, nil, now)
	return CA(pair), err
}

// Serves reports whether the CA is for that domain, and will outlast a certificate that it issues now.
func (ca CA) Serves(domain string, now time.Time) bool {
	parsed, err := Pair(ca).parse()
	if err != nil {
		return false
	}
	isForDomain := slices.Equal(parsed.Leaf.PermittedDNSDomains, []string{domain})
	return isForDomain && parsed.Leaf.NotAfter.After(now.Add(leafLifetime))
}

// issue returns a server certificate for the names.
func (ca CA) issue(names []string, now time.Time) (Pair, error) {
	issuer, err := Pair(ca).parse()
	if err != nil {
		return Pair{}, err
	}
	template := &x509.Certificate{
		Subject:  pkix.Name{Organization: []string{"pulumi-minikube"}},
		DNSNames: names,
		NotAfter: now.Add(leafLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature,
	}
	return sign(template, &issuer, now)
}

// isCurrent reports whether this CA issued the pair for just these names, and the pair needs no renewal yet.
func (ca CA) isCurrent(issued Pair, names []string, now time.Time) bool {
	parsed, err := issued.parse()
	if err != nil {
		return false
	}
	if !slices.Equal(parsed.Leaf.DNSNames, names) {
		return false
	}
	if err := ca.verify(parsed.Leaf, names[0], now); err != nil {
		return false
	}
	return parsed.Leaf.NotAfter.After(now.Add(renewalMargin))
}

// renewIfDue returns the pair if it is current, and otherwise a new one.
func (ca CA) renewIfDue(issued Pair, names []string, now time.Time) (Pair, error) {
	if ca.isCurrent(issued, names, now) {
		return issued, nil
	}
	return ca.issue(names, now)
}

// verify checks a server certificate for the name, as a client that trusts only this CA would.
func (ca CA) verify(leaf *x509.Certificate, name string, now time.Time) error {
	roots, err := cert.NewPoolFromBytes([]byte(ca.Certificate))
	if err != nil {
		return err
	}
	_, err = leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name, CurrentTime: now})
	return err
}

func (p Pair) parse() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(p.Certificate), []byte(p.Key))
}

// sign creates a key and a certificate for it from the template. With a nil issuer, the certificate is self-signed.
func sign(template *x509.Certificate, issuer *tls.Certificate, now time.Time) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}

	// The certificate is backdated, because the clock of an engine's virtual machine lags after the host has slept.
	template.NotBefore = now.Add(-24 * time.Hour)
	template.BasicConstraintsValid = true
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}

	parent := template
	signingKey := crypto.PrivateKey(key)
	if issuer != nil {
		parent = issuer.Leaf
		signingKey = issuer.PrivateKey
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signingKey)
	if err != nil {
		return Pair{}, err
	}

	certificatePEM, err := cert.EncodeCertificates(&x509.Certificate{Raw: signed})
	if err != nil {
		return Pair{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return Pair{}, err
	}
	return Pair{Certificate: string(certificatePEM), Key: string(keyPEM)}, nil
}
