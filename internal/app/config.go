package app

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"allot/internal/auth"
	"allot/internal/local"
)

// Stores says where the data is. The tags declare flags and variables, for kong.
type Stores struct {
	DatabaseURL string `env:"DATABASE_URL" placeholder:"URL" help:"Postgres, as postgres://user:password@host:5432/database. With neither store set, Allot runs its own."`
	RedisURL    string `env:"REDIS_URL" placeholder:"URL" help:"Redis, as redis://host:6379, redis+sentinel://… or redis+cluster://…."`
	DataDir     string `env:"ALLOT_DATA_DIR" placeholder:"DIR" help:"Where local mode keeps its data."`
}

// Local reports whether Allot runs its own stores.
func (s Stores) Local() bool { return s.DatabaseURL == "" && s.RedisURL == "" }

// Dir is local mode's directory.
func (s Stores) Dir() string {
	if s.DataDir == "" {
		return local.DefaultDir()
	}
	return s.DataDir
}

// Defaults, for a Config's zero fields.
const (
	DefaultAddr           = "127.0.0.1:8080"
	DefaultMaxLag         = time.Minute
	DefaultReconcileEvery = 5 * time.Minute
	// DefaultIdleAfter leaves time to notice, so that a workspace costs nothing 10 s after its last request.
	DefaultIdleAfter = 8 * time.Second
)

// Config is every setting of a node.
type Config struct {
	Stores
	Addr           string        `env:"ALLOT_ADDR" placeholder:"HOST:PORT" help:"Where to listen. The default is 127.0.0.1:8080."`
	AdminKey       string        `env:"ALLOT_ADMIN_KEY" placeholder:"KEY" help:"An admin key of 16 characters or more, accepted beside the stored keys."`
	WebhookAllow   string        `env:"ALLOT_WEBHOOK_ALLOW" placeholder:"CIDR,..." help:"Networks that webhooks may reach although they are not public."`
	CORSOrigins    string        `name:"cors-origins" env:"ALLOT_CORS_ORIGINS" placeholder:"ORIGIN,..." help:"Origins whose pages may call the API with a key, such as https://desk.example."`
	MaxLag         time.Duration `env:"ALLOT_MAX_LAG" placeholder:"1m" help:"The default of a query's max_lag_ms."`
	ReconcileEvery time.Duration `env:"ALLOT_RECONCILE_EVERY" placeholder:"5m" help:"The time between reconciliations."`
	// IdleAfter is how long a workspace goes unused before it is put to sleep. Only tests set it.
	IdleAfter time.Duration `kong:"-"`
}

// settle checks the settings and fills in the defaults.
func (c *Config) settle() error {
	// A secret read from a file often ends in a newline, which no header could carry.
	c.AdminKey = strings.TrimSpace(c.AdminKey)
	c.DatabaseURL, c.RedisURL = strings.TrimSpace(c.DatabaseURL), strings.TrimSpace(c.RedisURL)
	c.Addr, c.IdleAfter = cmp.Or(c.Addr, DefaultAddr), cmp.Or(c.IdleAfter, DefaultIdleAfter)
	c.MaxLag, c.ReconcileEvery = cmp.Or(c.MaxLag, DefaultMaxLag), cmp.Or(c.ReconcileEvery, DefaultReconcileEvery)
	switch {
	case c.DatabaseURL != "" && c.RedisURL == "":
		return errors.New("DATABASE_URL is set but REDIS_URL is not; set both, or neither for local mode")
	case c.DatabaseURL == "" && c.RedisURL != "":
		return errors.New("REDIS_URL is set but DATABASE_URL is not; set both, or neither for local mode")
	case c.AdminKey != "" && utf8.RuneCountInString(c.AdminKey) < auth.MinAdminKeyLength:
		return fmt.Errorf("ALLOT_ADMIN_KEY must have %d characters or more; make one with: openssl rand -hex 16", auth.MinAdminKeyLength)
	case c.MaxLag < 0 || c.ReconcileEvery < 0:
		return errors.New("ALLOT_MAX_LAG and ALLOT_RECONCILE_EVERY must be positive")
	}
	return nil
}

// webhookNetworks takes a bare address as a network of one.
func (c *Config) webhookNetworks() (networks []netip.Prefix, err error) {
	for text := range strings.SplitSeq(c.WebhookAllow, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		network, err := netip.ParsePrefix(text)
		if address, notBare := netip.ParseAddr(text); notBare == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("ALLOT_WEBHOOK_ALLOW must list networks such as 10.0.0.0/8, separated by commas, not %q", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

const maxOrigins = 100

// origins spells each as a browser does: in lower case, and without the scheme's own port.
func (c *Config) origins() (origins []string, err error) {
	for text := range strings.SplitSeq(c.CORSOrigins, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		origin := strings.TrimSuffix(strings.ToLower(text), "/")
		parsed, err := url.Parse(origin)
		if err != nil || parsed.Hostname() == "" || origin != parsed.Scheme+"://"+parsed.Host || strings.ContainsFunc(origin, func(r rune) bool { return r == '*' || r >= utf8.RuneSelf }) {
			return nil, fmt.Errorf("ALLOT_CORS_ORIGINS must list origins such as https://desk.example:8443, in ASCII and separated by commas, with no path or wildcard, not %q", text)
		}
		switch parsed.Scheme + ":" + parsed.Port() {
		case "http:80", "https:443":
			origin = strings.TrimSuffix(origin, ":"+parsed.Port())
		}
		origins = append(origins, origin)
	}
	if len(origins) > maxOrigins {
		return nil, fmt.Errorf("ALLOT_CORS_ORIGINS may list %d origins, not %d", maxOrigins, len(origins))
	}
	return origins, nil
}
