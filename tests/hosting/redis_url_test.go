package hosting

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/rig"
)

// startTLSRedis starts a server that has a certificate for one name, and returns its port.
func startTLSRedis(t *testing.T, name string, options local.RedisOptions) string {
	dir, port := t.TempDir(), freePort()
	certificate := certify(t, dir, name)
	options.Args = append(options.Args, "--tls-port", port, "--tls-replication", "yes", "--tls-auth-clients", "no",
		"--tls-cert-file", certificate, "--tls-key-file", certificate, "--tls-ca-cert-file", write(t, dir, "authority.pem", string(authorityPEM)))
	server := rig.Must(local.StartRedis(t.Context(), dir, options))
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return port
}

func TestRedisURLsAsProvidersPrintThem(t *testing.T) {
	t.Parallel()
	sentinelFor := func(masterName string) func(*testing.T) string {
		return func(t *testing.T) string {
			master := startTLSRedis(t, masterName, local.RedisOptions{})
			config := write(t, t.TempDir(), "sentinel.conf", "sentinel monitor allot 127.0.0.1 "+master+" 1\n")
			return "rediss+sentinel://localhost:" + startTLSRedis(t, "localhost", local.RedisOptions{Config: config, Args: []string{"--sentinel"}}) + "?master_name=allot"
		}
	}
	for name, start := range map[string]func(*testing.T) string{
		"valkey": func(t *testing.T) string {
			server := rig.Must(local.StartRedis(t.Context(), t.TempDir(), local.RedisOptions{TCP: true}))
			t.Cleanup(func() { require.NoError(t, server.Stop()) })
			return strings.Replace(server.URL(), "redis", "valkey", 1)
		},
		"valkeys": func(t *testing.T) string {
			return "valkeys://default:secret@localhost:" + startTLSRedis(t, "localhost", local.RedisOptions{Args: []string{"--requirepass", "secret"}})
		},
		"a master with its own name":        sentinelFor("127.0.0.1"),
		"a master with its Sentinel's name": sentinelFor("localhost"),
	} {
		t.Run(name, func(t *testing.T) {
			d := rig.Stores(t)
			d.Config.RedisURL = start(t)
			d.Node = d.AddNode()
			d.Settle()
			d.RequireSound()
		})
	}
}
