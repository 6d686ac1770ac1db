package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"
)

// connectTimeout is the default for each address. It leaves a call time to use the next one.
const connectTimeout = callTimeout * 4 / 5

// host is one of the servers that DATABASE_URL names.
type host struct {
	pq.Config
	timeout time.Duration
	dialer  net.Dialer
}

func (h host) isSocket() bool {
	return !h.Hostaddr.IsValid() && (strings.HasPrefix(h.Host, "/") || strings.HasPrefix(h.Host, "@"))
}

// pinned are the settings that every session starts with, whatever the server's own.
// lib/pq adds client_encoding and DateStyle. PgBouncer passes these four on, and would refuse others.
var pinned = map[string]string{
	"standard_conforming_strings": "on", // bun writes text into statements, and leaves backslashes as they are.
	"timezone":                    "UTC",
}

// moot parameters change nothing for Allot.
var moot = []string{
	"client_encoding", "datestyle", "tz", "geqo", "binary_parameters", "disable_prepared_binary_result",
	"load_balance_hosts", // Only one server takes writes.
	"tcp_user_timeout",   // Every call has a deadline of its own.
	"sslcompression", "gsslib", "gssdelegation", "krbsrvname", "krbspn", "servicefile",
	"pgbouncer", "supa", // Hosted poolers print these for other drivers.
}

// unsupported parameters ask for something that lib/pq can't do, unless they have a harmless value.
var unsupported = []struct {
	name     string
	harmless []string
	// onlyTLS and onlySocket limit a parameter to one kind of connection.
	onlyTLS, onlySocket bool
	advice              string
}{
	{name: "channel_binding", harmless: []string{"disable", "prefer"}, advice: "set channel_binding=prefer, and sslmode=verify-full to check the server"},
	{name: "gssencmode", harmless: []string{"disable", "prefer"}, advice: "use TLS, with sslmode=verify-full"},
	{name: "require_auth", advice: "remove it, and set sslmode=verify-full to check the server"},
	{name: "requirepeer", onlySocket: true, advice: "remove it, and keep the socket in a directory that only Postgres can write"},
	{name: "sslcertmode", harmless: []string{"allow"}, onlyTLS: true, advice: "remove it"},
	{name: "sslcrl", onlyTLS: true, advice: "remove it, as revocation lists aren't checked"},
	{name: "sslcrldir", onlyTLS: true, advice: "remove it, as revocation lists aren't checked"},
	{name: "sslpassword", onlyTLS: true, advice: "give sslkey a key that isn't encrypted"},
	{name: "sslkeylogfile", onlyTLS: true, advice: "remove it"},
	{name: "replication", harmless: []string{"false", "off", "no", "0"}, advice: "remove it"},
	{name: "oauth_issuer", advice: signInAdvice},
	{name: "oauth_client_id", advice: signInAdvice},
	{name: "oauth_client_secret", advice: signInAdvice},
	{name: "oauth_scope", advice: signInAdvice},
	{name: "scram_client_key", advice: signInAdvice},
	{name: "scram_server_key", advice: signInAdvice},
}

const signInAdvice = "sign in with a password or a client certificate"

// parseAddress returns the hosts of DATABASE_URL. Its errors name a parameter, and never quote a value.
func parseAddress(address string) ([]host, error) {
	given, err := gather(address)
	if err != nil {
		return nil, err
	}
	r := &hostReader{parameters: given}
	shared := host{Config: r.session(), timeout: cmp.Or(r.seconds("connect_timeout"), connectTimeout), dialer: r.dialer()}
	r.readTLS(&shared.Config)
	hosts := r.hosts(shared)
	r.refuseUnsupported(hosts)
	settings := r.settings()
	for i := range hosts {
		hosts[i].Runtime = settings
	}
	return hosts, r.err
}

// hostReader takes parameters out one by one, and collects what is wrong with them.
type hostReader struct {
	parameters
	err error
}

func (r *hostReader) fail(format string, args ...any) {
	r.err = errors.Join(r.err, fmt.Errorf(format, args...))
}

func (r *hostReader) oneOf(name string, allowed ...string) string {
	origin, value := r.takeWithOrigin(name)
	if value != "" && !slices.Contains(allowed, value) {
		r.fail("%s must be one of: %s", origin, strings.Join(allowed, ", "))
	}
	return value
}

func (r *hostReader) flag(name string, fallback bool) bool {
	yes, no := []string{"1", "true", "on", "yes"}, []string{"0", "false", "off", "no"}
	value := r.oneOf(name, slices.Concat(yes, no)...)
	return slices.Contains(yes, value) || value == "" && fallback
}

// number gives 0, which means the default, for a negative one too.
func (r *hostReader) number(name string) int {
	origin, value := r.takeWithOrigin(name)
	n, err := strconv.ParseInt(cmp.Or(value, "0"), 10, 32)
	if err != nil {
		r.fail("%s must be a whole number", origin)
	}
	return max(int(n), 0)
}

func (r *hostReader) seconds(name string) time.Duration {
	return time.Duration(r.number(name)) * time.Second
}

func (r *hostReader) session() pq.Config {
	protocol := func(name string) pq.ProtocolVersion {
		return pq.ProtocolVersion(cmp.Or(r.oneOf(name, "3.0", "3.2", "latest"), "3.0"))
	}
	config := pq.Config{
		User: r.take("user"), Password: r.take("password"), Passfile: r.take("passfile"),
		Database: r.take("dbname"), Options: r.take("options"),
		ApplicationName:    cmp.Or(r.take("application_name"), r.take("fallback_application_name"), "allot"),
		TargetSessionAttrs: pq.TargetSessionAttrs(r.oneOf("target_session_attrs", "any", "read-write", "primary", "prefer-standby")),
		MinProtocolVersion: protocol("min_protocol_version"), MaxProtocolVersion: protocol("max_protocol_version"),
		ClientEncoding: "UTF8", Datestyle: "ISO, MDY",
		// One round trip a call with no named statement, which any PgBouncer can pass on.
		BinaryParameters: true,
	}
	if config.TargetSessionAttrs == pq.TargetSessionAttrsPreferStandby {
		config.TargetSessionAttrs = pq.TargetSessionAttrsAny // Allot has to write.
	}
	if config.User = cmp.Or(config.User, os.Getenv("USER")); config.User == "" {
		if account, err := user.Current(); err == nil {
			config.User = account.Username
		}
	}
	return config
}

func (r *hostReader) readTLS(config *pq.Config) {
	version := func(name string) pq.SSLProtocolVersion {
		value := r.oneOf(name, "TLSv1", "TLSv1.0", "TLSv1.1", "TLSv1.2", "TLSv1.3")
		if value == "TLSv1" {
			return pq.SSLProtocolVersionTLS10
		}
		return pq.SSLProtocolVersion(value)
	}
	root, negotiation := r.parameters["sslrootcert"].origin, r.parameters["sslnegotiation"].origin
	config.SSLCert, config.SSLKey, config.SSLRootCert = r.take("sslcert"), r.take("sslkey"), r.take("sslrootcert")
	config.SSLSNI, config.SSLInline = r.flag("sslsni", true), r.flag("sslinline", false)
	config.SSLMinProtocolVersion, config.SSLMaxProtocolVersion = version("ssl_min_protocol_version"), version("ssl_max_protocol_version")
	config.SSLNegotiation = pq.SSLNegotiation(r.oneOf("sslnegotiation", "postgres", "direct"))

	mode := r.oneOf("sslmode", "disable", "allow", "prefer", "require", "verify-ca", "verify-full")
	if config.SSLRootCert == "system" {
		if mode = cmp.Or(mode, "verify-full"); mode != "verify-full" {
			r.fail("%s trusts every public authority, so it needs sslmode=verify-full", root)
		}
	}
	if config.SSLNegotiation == pq.SSLNegotiationDirect && !requiresTLS(mode) {
		r.fail("%s needs sslmode=require, verify-ca or verify-full", negotiation)
	}
	config.SSLMode = pq.SSLMode(cmp.Or(mode, "prefer")) // As psql does; pq would require TLS.
}

func (r *hostReader) dialer() net.Dialer {
	keepAlive := net.KeepAliveConfig{
		Enable: r.flag("keepalives", true),
		Idle:   r.seconds("keepalives_idle"), Interval: r.seconds("keepalives_interval"), Count: r.number("keepalives_count"),
	}
	return net.Dialer{KeepAliveConfig: keepAlive, KeepAlive: -1}
}

// hosts pairs the lists host, hostaddr and port. A single port is every host's.
func (r *hostReader) hosts(shared host) []host {
	portOrigin, addressOrigin := r.parameters["port"].origin, r.parameters["hostaddr"].origin
	list := func(name string) []string {
		if !r.has(name) {
			return nil
		}
		return strings.Split(r.take(name), ",")
	}
	names, addresses, ports := list("host"), list("hostaddr"), list("port")
	hosts := slices.Repeat([]host{shared}, max(len(names), len(addresses), 1))
	if len(names) > 0 && len(addresses) > 0 && len(names) != len(addresses) {
		r.fail("%s must have one address for each host", addressOrigin)
		return nil
	}
	if len(ports) > 1 && len(ports) != len(hosts) {
		r.fail("%s must have one port, or one for each host", portOrigin)
		return nil
	}
	item := func(list []string, i int) string {
		if len(list) == 0 {
			return ""
		}
		return list[i%len(list)]
	}
	for i := range hosts {
		h := &hosts[i]
		port, err := strconv.ParseUint(cmp.Or(item(ports, i), "5432"), 10, 16)
		if err != nil {
			r.fail("%s must be a number up to 65535", portOrigin)
		}
		h.Host, h.Port = cmp.Or(item(names, i), "localhost"), uint16(port)
		if address := item(addresses, i); address != "" {
			if h.Hostaddr, err = netip.ParseAddr(address); err != nil {
				r.fail("%s must be an IP address", addressOrigin)
			}
		}
		if h.isSocket() {
			h.SSLMode = pq.SSLModeDisable
		}
	}
	return hosts
}

func (r *hostReader) refuseUnsupported(hosts []host) {
	usesTLS := slices.ContainsFunc(hosts, func(h host) bool { return h.SSLMode != pq.SSLModeDisable })
	usesSocket := slices.ContainsFunc(hosts, host.isSocket)
	for _, u := range unsupported {
		origin, value := r.takeWithOrigin(u.name)
		if value != "" && !slices.Contains(u.harmless, value) && (usesTLS || !u.onlyTLS) && (usesSocket || !u.onlySocket) {
			r.fail("%s can't be honoured: %s", origin, u.advice)
		}
	}
}

// settings takes what is left for the server's own, such as search_path. The server names any that it doesn't know.
func (r *hostReader) settings() map[string]string {
	settings := map[string]string{}
	for name, left := range r.parameters {
		if name = strings.ToLower(name); !slices.Contains(moot, name) {
			settings[name] = left.value
		}
	}
	maps.Copy(settings, pinned)
	return settings
}
