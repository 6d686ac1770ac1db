package webhook

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

// connectTimeout ends a connection that goes on being made after its attempt has been given up.
const connectTimeout = maxTimeoutSeconds * time.Second

// Clients are a node's connections to receivers.
type Clients struct {
	// trusted also reaches the networks of ALLOT_WEBHOOK_ALLOW. The two share no connection, so public can't borrow one.
	trusted, public *http.Client
}

// NewClients returns Clients that reach public addresses, and for trusted subscriptions also those that are allowed.
func NewClients(allowed []netip.Prefix) *Clients { return &Clients{newClient(allowed), newClient(nil)} }

// Close closes the idle connections.
func (c *Clients) Close() error {
	c.trusted.CloseIdleConnections()
	c.public.CloseIdleConnections()
	return nil
}

func (c *Clients) of(trusted bool) *http.Client {
	if trusted {
		return c.trusted
	}
	return c.public
}

func newClient(allowed []netip.Prefix) *http.Client {
	// Control sees the address after DNS, so a name can't point somewhere else
	// by the time it is dialled. For the same reason no proxy is used.
	dialer := &net.Dialer{Timeout: connectTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return permit(target.Addr(), allowed)
	}}
	return &http.Client{
		Transport: noRedirects{&http.Transport{
			DialContext: dialer.DialContext, ForceAttemptHTTP2: true, DisableCompression: true, TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: MaxSubscriptions, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReplyBytes,
		}},
	}
}

// noRedirects hides Location, so that the client neither follows nor parses it.
type noRedirects struct{ *http.Transport }

func (t noRedirects) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err == nil {
		response.Header.Del("Location")
	}
	return response, err
}

// permit decides whether a webhook may connect to an address.
func permit(address netip.Addr, allowed []netip.Prefix) error {
	if address = address.Unmap().WithZone(""); isPublic(address) || covers(allowed, address) {
		return nil
	}
	return fmt.Errorf("%s is not a public address; a webhook reaches it only if it is in ALLOT_WEBHOOK_ALLOW, and a key of the deployment or of the default workspace has set the url", address)
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special are the ranges set aside by IANA that netip counts as global unicast and not as private.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"),
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("2002::/16"),
		netip.MustParsePrefix("3fff::/20"),
	}
)

func isPublic(address netip.Addr) bool {
	if nat64.Contains(address) {
		return isPublic(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !covers(special, address) && (address.Is4() || globalIPv6.Contains(address))
}

func covers(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}
