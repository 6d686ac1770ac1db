package readmodel

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func TestURLsAsProvidersPrintThem(t *testing.T) {
	for address, wantTLS := range map[string]bool{
		"valkey://u:valkey@cache:1/2":                     false,
		"valkeys://u:valkey@cache:1/2":                    true,
		"redis://u:valkey@cache:1/2?family=0":             false,
		"redis://u:valkey@cache:1/2?ssl=True":             true,
		"rediss://u:valkey@cache:1/2?ssl_cert_reqs=none":  true,
		"rediss://u:valkey@cache:1?db=2&skip_verify=true": true,
	} {
		client, err := newClient(address, nil)
		require.NoError(t, err, address)
		o := client.(*redis.Client).Options()
		require.Equal(t, []any{"u", "valkey", "cache:1", 2, wantTLS}, []any{o.Username, o.Password, o.Addr, o.DB, o.TLSConfig != nil}, address)
		require.NoError(t, client.Close())
	}

	client, err := newClient("valkeys+cluster://one:1,two:2?addr=three:3&skip_verify=true", nil)
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"one:1", "two:2", "three:3"}, client.(*redis.ClusterClient).Options().Addrs)
	require.NoError(t, client.Close())
}

func TestARefusedURLNamesItsFaultAndNotItsPassword(t *testing.T) {
	for address, want := range map[string]string{
		"redis://:hunter2@cache?ssl_ca_certs=/ca":                   "unexpected option: ssl_ca_certs",
		"redis://:hunter2@one:1,two:2":                              "+sentinel or +cluster",
		"redis://:hunter2@cache?skip_verify=true":                   "need TLS",
		"redis+sentinel://:hunter2@cache":                           "master_name",
		"redis+sentinel://cache?master_name=m&route_randomly=true":  "route_randomly",
		"redis+sentinel://cache?master_name=m&password=a&hunter2":   "percent-encoded",
		"redis://:1/hunter2@cache":                                  "percent-encoded",
		"redis://:1?hunter2=@cache":                                 "percent-encoded",
		"cache:6380,password=hunter2,ssl=True,abortConnect=False":   "must look like",
		"redis://cache:6380,password=hunter2,ssl=True":              "must look like",
		"redis+cluster://cache:6380,password=hunter2,ssl=True?db=0": "must look like",
	} {
		_, err := newClient(address, nil)
		require.ErrorContains(t, err, want, address)
		require.NotContains(t, err.Error(), "hunter2", address)
	}
}

func TestAServerNeedsItsOwnNameOrTheURLs(t *testing.T) {
	server := httptest.NewUnstartedServer(nil) // Its certificate is for example.com and 127.0.0.1.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)

	for _, c := range []struct {
		inURL, announced string
		accepted         bool
	}{{"sentinel", "127.0.0.1", true}, {"example.com", "localhost", true}, {"sentinel", "localhost", false}} {
		socket, err := tlsDialer(&tls.Config{ServerName: c.inURL, RootCAs: roots}, false, 0)(t.Context(), "tcp", c.announced+":"+port)
		if c.accepted {
			require.NoError(t, err, c)
			require.NoError(t, socket.Close())
		} else {
			require.ErrorAs(t, err, new(x509.HostnameError))
		}
	}
}
