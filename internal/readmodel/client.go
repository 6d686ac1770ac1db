package readmodel

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	poolSize    = 32
	dialTimeout = 5 * time.Second
)

// wellFormed matches a URL in which no part of a password can have strayed into
// the path or become a parameter's name, and whose faults can therefore be quoted.
var wellFormed = regexp.MustCompile(`^[a-z+-]+://(?:[^/?#]*@)?[^@?#=]*(?:\?\w+=[^&#@]*(?:&\w+=[^&#@]*)*)?$`)

// urlParts cuts out the scheme and the hosts. net/url can't read a list of hosts.
var urlParts = regexp.MustCompile(`^([^:+]*)(?:\+([^:]*))?://((?:[^/?#]*@)?)([^/?#]*)(.*)$`)

var errNoURL = errors.New("it is not a URL")

// newClient returns a client for REDIS_URL, or advice. It doesn't connect.
func newClient(address string, connected onConnect) (redis.UniversalClient, error) {
	client, err := clientFor(address, connected)
	if err != nil {
		const advice = "REDIS_URL must look like redis://host:6379, redis+sentinel://host:26379?master_name=NAME or redis+cluster://host:6379"
		if errors.Is(err, errNoURL) || !wellFormed.MatchString(address) {
			return nil, errors.New(advice + ", with special characters percent-encoded")
		}
		return nil, fmt.Errorf("%s: %w", advice, err)
	}
	return client, nil
}

// onConnect runs before a new connection is first used.
type onConnect = func(context.Context, *redis.Conn) error

// clientFor turns go-redis's retries off, so that a caller's timeout is the
// whole wait, and has it obey contexts, which it doesn't by default.
func clientFor(address string, connected onConnect) (redis.UniversalClient, error) {
	u, topology, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	skipVerify, err := translate(u)
	if err != nil {
		return nil, err
	}
	switch topology {
	case "":
		o, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled, o.PoolSize, o.Protocol = -1, 1, true, poolSize, 2
		o.Dialer, o.OnConnect = tlsDialer(o.TLSConfig, skipVerify, o.DialTimeout), connected
		return redis.NewClient(o), nil
	case "sentinel":
		o, err := redis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, err
		}
		if o.MasterName == "" {
			return nil, errors.New("master_name is missing")
		}
		if o.RouteByLatency || o.RouteRandomly { // go-redis would panic.
			return nil, errors.New("route_by_latency and route_randomly can't be honoured, as Allot uses only the master")
		}
		o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled, o.PoolSize, o.Protocol = -1, 1, true, poolSize, 2
		o.Dialer, o.OnConnect = tlsDialer(o.TLSConfig, skipVerify, o.DialTimeout), connected
		return redis.NewFailoverClient(o), nil
	case "cluster":
		o, err := redis.ParseClusterURL(u.String())
		if err != nil {
			return nil, err
		}
		o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled, o.PoolSize, o.Protocol = -1, 1, true, poolSize, 2
		o.Dialer, o.OnConnect = tlsDialer(o.TLSConfig, skipVerify, o.DialTimeout), connected
		return redis.NewClusterClient(o), nil
	}
	return nil, fmt.Errorf("unknown topology %q", topology)
}

// parseURL gives the URL one of go-redis's schemes, and turns any hosts after the first into addr parameters.
func parseURL(address string) (u *url.URL, topology string, err error) {
	parts := urlParts.FindStringSubmatch(address)
	if parts == nil {
		return nil, "", errNoURL
	}
	scheme, topology, credentials, hosts := strings.Replace(parts[1], "valkey", "redis", 1), parts[2], parts[3], strings.Split(parts[4], ",")
	if u, err = url.Parse(scheme + "://" + credentials + hosts[0] + parts[5]); err != nil {
		return nil, "", errNoURL
	}
	if len(hosts) > 1 && topology == "" {
		return nil, "", errors.New("several hosts need +sentinel or +cluster in the scheme")
	}
	query := u.Query()
	query["addr"] = append(query["addr"], hosts[1:]...)
	u.RawQuery = query.Encode()
	return u, topology, nil
}

// translate takes out the parameters that providers print for other clients, and skip_verify, which go-redis lacks for a cluster.
func translate(u *url.URL) (skipVerify bool, err error) {
	query := u.Query()
	take := func(name string, allowed ...string) string {
		value := strings.ToLower(query.Get(name))
		if query.Del(name); value != "" && !slices.Contains(allowed, value) {
			err = fmt.Errorf("%s must be one of: %s", name, strings.Join(allowed, ", "))
		}
		return value
	}
	take("family", "0") // Both IPv4 and IPv6 are tried anyway.
	if take("ssl", "true", "false") == "true" && u.Scheme == "redis" {
		u.Scheme = "rediss"
	}
	skip, check := take("skip_verify", "true", "1", "false", "0"), take("ssl_cert_reqs", "none", "cert_none", "required", "cert_required")
	if (skip != "" || check != "") && u.Scheme != "rediss" {
		err = errors.New("skip_verify and ssl_cert_reqs need TLS, which is rediss://")
	}
	u.RawQuery = query.Encode()
	return skip == "true" || skip == "1" || strings.HasSuffix(check, "none"), err
}

// tlsDialer is nil without TLS. go-redis would check every Sentinel, master and cluster node under the
// URL's first host. That name is still accepted: servers often share a certificate and announce bare addresses.
func tlsDialer(shared *tls.Config, skipVerify bool, timeout time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	if shared == nil {
		return nil
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		dial := func(name string) (net.Conn, error) {
			config := shared.Clone()
			config.ServerName, config.InsecureSkipVerify = name, skipVerify
			dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: cmp.Or(max(timeout, 0), dialTimeout)}, Config: config}
			return dialer.DialContext(ctx, network, address)
		}
		own, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		likely, other := own, shared.ServerName
		if _, err := netip.ParseAddr(own); err == nil {
			likely, other = other, likely
		}
		socket, err := dial(likely)
		if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed && other != likely {
			return dial(other)
		}
		return socket, err
	}
}
