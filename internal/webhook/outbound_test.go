package webhook

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// These addresses are only judged. Nothing is dialled.
func TestPermit(t *testing.T) {
	for _, public := range []string{
		"11.0.0.1", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0", "198.20.0.0", "223.255.255.254",
		"::ffff:11.0.0.1", "64:ff9b::11.0.0.1", "2a00::1", "2001:200::1",
	} {
		assert.NoError(t, permit(netip.MustParseAddr(public), nil), public)
	}
	for _, refused := range []string{
		"0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.0", "100.127.255.255", "127.0.0.1", "127.255.0.1", "169.254.1.1",
		"172.16.0.0", "172.31.255.255", "192.0.0.1", "192.0.2.1", "192.88.99.1", "192.168.0.1", "198.19.255.255",
		"198.51.100.1", "203.0.113.1", "224.0.0.1", "240.0.0.1", "255.255.255.255",
		"::", "::1", "::127.0.0.1", "::ffff:127.0.0.1", "::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "100::1",
		"2001::1", "2001:db8::1", "2001:db8::1%eth0", "2002:a00:1::", "3fff::1", "fc00::1", "fd00::1", "fe80::1%eth0", "fec0::1", "ff02::1",
	} {
		assert.ErrorContains(t, permit(netip.MustParseAddr(refused), nil), "ALLOT_WEBHOOK_ALLOW", refused)
	}

	allowed := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fe80::/64")}
	for address, want := range map[string]bool{
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "fe80::1%eth0": true, "11.0.0.1": true,
		"10.2.0.0": false, "127.0.0.1": false, "fd00::1": false,
	} {
		assert.Equal(t, want, permit(netip.MustParseAddr(address), allowed) == nil, address)
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	date := func(in time.Duration) string { return now.Add(in).Format(http.TimeFormat) }
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "0": 0, "120": 2 * time.Minute, "86400": time.Hour, "99999999999999999999999": time.Hour,
		date(time.Minute): time.Minute, date(-time.Minute): 0, date(48 * time.Hour): time.Hour,
	} {
		assert.Equal(t, want, retryAfter(header, now), header)
	}
}
