//go:debug x509usefallbackroots=1

// Package hosting runs Allot among what a production host brings: a proxy, TLS,
// providers' URLs, the shell's variables and a Postgres with settings of its own.
package hosting

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/internal/local"
	"allot/tests/internal/rig"
)

// The authority is the only one that this process trusts.
var (
	authorityKey = rig.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	authority    = &x509.Certificate{
		Subject: pkix.Name{CommonName: "the tests"}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	authorityPEM = sign(authority, authorityKey)
)

func TestMain(m *testing.M) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authorityPEM)
	x509.SetFallbackRoots(roots)
	rig.Main(m)
}

func sign(certificate *x509.Certificate, key *ecdsa.PrivateKey) []byte {
	signed := rig.Must(x509.CreateCertificate(rand.Reader, certificate, authority, key.Public(), authorityKey))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
}

// certify puts a certificate for one name or address in dir, and returns the file, which has its key too.
func certify(t *testing.T, dir, name string) string {
	certificate := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: authority.NotAfter}
	if address := net.ParseIP(name); address != nil {
		certificate.IPAddresses = []net.IP{address}
	} else {
		certificate.DNSNames = []string{name}
	}
	key := rig.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: rig.Must(x509.MarshalPKCS8PrivateKey(key))})
	return write(t, dir, "server.pem", string(sign(certificate, key))+string(keyPEM))
}

func write(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func freePort() string { return strconv.Itoa(rig.Must(local.FreePort())) }

// refusal returns why a node doesn't start.
func refusal(t *testing.T, config app.Config) error {
	t.Helper()
	node, err := app.Start(t.Context(), config, slog.New(slog.DiscardHandler))
	if err == nil {
		require.NoError(t, node.Stop())
	}
	require.Error(t, err, "the node started")
	return err
}
