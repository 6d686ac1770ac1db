package store

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgservicefile"
)

// errMalformed gives no cause, which could repeat the password.
var errMalformed = errors.New("DATABASE_URL must look like postgres://user:password@host:5432/database, with special characters percent-encoded")

// parameters are libpq's connection parameters, by name. Allot gathers them itself,
// because lib/pq lets a service override the URL and refuses some variables on sight.
type parameters map[string]parameter

type parameter struct {
	value string
	// origin is where the user wrote it, for messages.
	origin string
}

// variables maps libpq's environment variables to the parameters that they fill.
var variables = map[string]string{
	"PGAPPNAME": "application_name", "PGCHANNELBINDING": "channel_binding", "PGCONNECT_TIMEOUT": "connect_timeout",
	"PGDATABASE": "dbname", "PGGSSENCMODE": "gssencmode", "PGHOST": "host", "PGHOSTADDR": "hostaddr",
	"PGMAXPROTOCOLVERSION": "max_protocol_version", "PGMINPROTOCOLVERSION": "min_protocol_version",
	"PGOPTIONS": "options", "PGPASSFILE": "passfile", "PGPASSWORD": "password", "PGPORT": "port",
	"PGREQUIREAUTH": "require_auth", "PGREQUIREPEER": "requirepeer", "PGREQUIRESSL": "requiressl",
	"PGSSLCERT": "sslcert", "PGSSLCERTMODE": "sslcertmode", "PGSSLCRL": "sslcrl", "PGSSLCRLDIR": "sslcrldir",
	"PGSSLKEY": "sslkey", "PGSSLMAXPROTOCOLVERSION": "ssl_max_protocol_version", "PGSSLMINPROTOCOLVERSION": "ssl_min_protocol_version",
	"PGSSLMODE": "sslmode", "PGSSLNEGOTIATION": "sslnegotiation", "PGSSLROOTCERT": "sslrootcert", "PGSSLSNI": "sslsni",
	"PGTARGETSESSIONATTRS": "target_session_attrs", "PGUSER": "user",
}

// gather reads DATABASE_URL, and fills its gaps from the service file and then from the environment.
func gather(address string) (parameters, error) {
	given := parameters{}
	read := given.readPairs
	if strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://") {
		read = given.readURL
	}
	if !read(address) {
		return nil, errMalformed
	}
	given.translate()
	service, err := given.service()
	if err != nil {
		return nil, err
	}
	environment := parameters{}
	for variable, name := range variables {
		environment.set(name, os.Getenv(variable), variable)
	}
	given.fill(service)
	given.fill(environment)
	return given, nil
}

// set takes an empty value for an absent one.
func (p parameters) set(name, value, origin string) {
	if value != "" {
		p[name] = parameter{value, origin}
	}
}

func (p parameters) give(name, value string) { p.set(name, value, name+" in DATABASE_URL") }

func (p parameters) has(name string) bool { return p[name].value != "" }

// take removes a parameter and returns its value.
func (p parameters) take(name string) string {
	defer delete(p, name)
	return p[name].value
}

func (p parameters) takeWithOrigin(name string) (origin, value string) {
	origin = p[name].origin
	return origin, p.take(name)
}

// urlParts cuts out the hosts. net/url can't read a list of them, or a percent-encoded socket directory.
var urlParts = regexp.MustCompile(`^([a-z]+://(?:[^/?#]*@)?)([^/?#]*)(.*)$`)

var hostAndPort = regexp.MustCompile(`^(?:\[(.+)\]|([^:]*))(?::(\d*))?$`)

func (p parameters) readURL(address string) bool {
	parts := urlParts.FindStringSubmatch(address)
	if parts == nil {
		return false
	}
	u, err := url.Parse(parts[1] + "host" + parts[3])
	if err != nil {
		return false
	}
	var hosts, ports []string
	for item := range strings.SplitSeq(parts[2], ",") {
		match := hostAndPort.FindStringSubmatch(item)
		if match == nil {
			return false
		}
		host, err := url.PathUnescape(match[1] + match[2])
		if err != nil {
			return false
		}
		hosts, ports = append(hosts, host), append(ports, match[3])
	}
	password, _ := u.User.Password()
	p.give("user", u.User.Username())
	p.give("password", password)
	p.give("host", strings.Join(hosts, ","))
	p.give("port", strings.Join(ports, ","))
	p.give("dbname", strings.TrimPrefix(u.Path, "/"))
	// A pair that can't be read might be the one that asks for TLS, so it isn't skipped.
	query, err := url.ParseQuery(u.RawQuery)
	for name := range query {
		p.give(name, query.Get(name))
	}
	return err == nil
}

var (
	// firstPair matches the start of libpq's other form: host=one password='a b'.
	firstPair = regexp.MustCompile(`(?s)^\s*([\w.]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*)|$)\s*`)
	escaped   = regexp.MustCompile(`(?s)\\(.)`)
)

func (p parameters) readPairs(text string) bool {
	for text != "" {
		pair := firstPair.FindStringSubmatch(text)
		if pair == nil {
			return false
		}
		p.give(pair[1], escaped.ReplaceAllString(pair[2]+pair[3], "$1"))
		text = text[len(pair[0]):]
	}
	return true
}

// translate replaces the spellings of older releases of libpq, and of other drivers.
func (p parameters) translate() {
	if p.has("database") {
		p["dbname"] = p["database"]
		delete(p, "database")
	}
	for _, name := range []string{"ssl", "requiressl"} {
		switch p[name].value {
		case "true", "1":
			p["sslmode"] = cmp.Or(p["sslmode"], parameter{"require", p[name].origin})
			delete(p, name)
		case "false", "0":
			delete(p, name)
		}
	}
	if mode := p["sslmode"]; mode.value == "no-verify" {
		p.set("sslmode", "require", mode.origin)
	}
}

// service returns the parameters of the service that the URL or PGSERVICE names.
// Beside a URL with a host, PGSERVICE is taken to be meant for psql if it is missing or leads elsewhere.
func (p parameters) service() (parameters, error) {
	optional := !p.has("service") && (p.has("host") || p.has("hostaddr"))
	name := cmp.Or(p.take("service"), os.Getenv("PGSERVICE"))
	if name == "" {
		return nil, nil
	}
	home, _ := os.UserHomeDir() // Without one the file isn't found, which is reported below.
	path := cmp.Or(p.take("servicefile"), os.Getenv("PGSERVICEFILE"), filepath.Join(home, ".pg_service.conf"))
	service, err := readService(path, name)
	if optional && (err != nil || service.leadsAwayFrom(p)) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the Postgres service %q in %s: %w; correct DATABASE_URL, PGSERVICE or PGSERVICEFILE", name, path, err)
	}
	return service, nil
}

func readService(path, name string) (parameters, error) {
	file, err := pgservicefile.ReadServicefile(path)
	if err != nil {
		return nil, err
	}
	section, err := file.GetService(name)
	if err != nil {
		return nil, err
	}
	service := parameters{}
	for key, value := range section.Settings {
		service.set(key, value, key+" in "+path)
	}
	return service, nil
}

func (p parameters) leadsAwayFrom(given parameters) bool {
	differs := func(name string) bool { return p.has(name) && p[name].value != given[name].value }
	return differs("host") || !p.has("host") && differs("hostaddr") || given.has("port") && differs("port")
}

// fill adds the parameters that p lacks, but none that would contradict what it has.
func (p parameters) fill(from parameters) {
	from.translate()
	if p.has("host") {
		delete(from, "hostaddr")
	}
	if mode := p["sslmode"].value; mode != "" {
		if mode != "verify-full" && from["sslrootcert"].value == "system" {
			delete(from, "sslrootcert")
		}
		if !requiresTLS(mode) {
			delete(from, "sslnegotiation")
		}
		if mode == "disable" {
			delete(from, "channel_binding")
			delete(from, "gssencmode")
		}
	}
	if strings.HasSuffix(from["target_session_attrs"].value, "standby") || from["target_session_attrs"].value == "read-only" {
		delete(from, "target_session_attrs") // It is meant for programs that only read.
	}
	for name, filler := range from {
		p[name] = cmp.Or(p[name], filler)
	}
}

func requiresTLS(mode string) bool { return mode == "require" || strings.HasPrefix(mode, "verify-") }
