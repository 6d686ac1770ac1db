package store

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/lib/pq"
)

// severalHosts matches libpq's postgres://user@one:5432,two:5432/database, which pq takes only as parameters.
var severalHosts = regexp.MustCompile(`^(postgres(?:ql)?://(?:[^/?]*@)?)([^/?@]*,[^/?@]*)(/[^?@]*)?(?:\?(.*))?$`)

// parseAddress returns one configuration for each host of DATABASE_URL.
func parseAddress(address string) ([]pq.Config, error) {
	if parts := severalHosts.FindStringSubmatch(address); parts != nil {
		var hosts, ports []string
		for host := range strings.SplitSeq(parts[2], ",") {
			u := url.URL{Host: host}
			hosts, ports = append(hosts, u.Hostname()), append(ports, cmp.Or(u.Port(), "5432"))
		}
		query := url.Values{"host": {strings.Join(hosts, ",")}, "port": {strings.Join(ports, ",")}}
		address = parts[1] + parts[3] + "?" + query.Encode() + "&" + parts[4]
	}
	config, err := pq.NewConfig(address)
	if err != nil {
		const advice = "DATABASE_URL must look like postgres://user:password@host:5432/database, with special characters percent-encoded" //nolint:gosec // It is an example.
		if _, quotesIt := errors.AsType[*url.Error](err); quotesIt || !strings.HasPrefix(address, "postgres") {
			return nil, errors.New(advice) // The cause could repeat the password.
		}
		return nil, fmt.Errorf("%s: %w", advice, err)
	}
	config.SSLMode = cmp.Or(config.SSLMode, pq.SSLModePrefer) // As psql does; pq would require TLS.
	config.ApplicationName = cmp.Or(config.ApplicationName, "allot")
	// One round trip a call with no named statement, which any PgBouncer can pass on.
	config.BinaryParameters = true

	others := config.Multi
	config.Multi = nil
	configs := []pq.Config{config}
	for _, other := range others {
		config.Host, config.Hostaddr, config.Port = other.Host, other.Hostaddr, other.Port
		configs = append(configs, config)
	}
	return configs, nil
}
