package store

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// parseWith parses an address with only these PG variables set, each as NAME=value.
func parseWith(t *testing.T, address, environment string) ([]host, error) {
	t.Helper()
	services := filepath.Join(t.TempDir(), "services")
	require.NoError(t, os.WriteFile(services, []byte(`
		[elsewhere]
		host=other
		port=6000
		dbname=theirs
		password=theirs
		[same]
		host=db
		user=them
		password=kept
	`), 0o600))
	for variable := range variables {
		t.Setenv(variable, "")
	}
	for assignment := range strings.FieldsSeq("USER=me PGSERVICE= PGSERVICEFILE=" + services + " " + environment) {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
	return parseAddress(address)
}

func TestWhereAnAddressLeads(t *testing.T) {
	for _, c := range []struct{ address, environment, want string }{
		{"postgres://u:p%40ss@db/d", "", "u:p@ss db:5432/d prefer"},
		{"postgresql://u:p@ss@one:1,[::1],three:3/d", "", "u:p@ss one:1/d prefer, u:p@ss ::1:5432/d prefer, u:p@ss three:3/d prefer"},
		{"postgres:///d?host=one,/run&port=7&user=u@azure", "", "u@azure: one:7/d prefer, u@azure: /run:7/d disable"},
		{"postgres://%2Fvar%2Frun/d?sslmode=require", "", "me: /var/run:5432/d disable"},
		{`host=db user = u password='a \'b' database=d sslmode=`, "", "u:a 'b db:5432/d prefer"},
		{"postgres://db/d?hostaddr=127.0.0.9&sslrootcert=system", "", "me: db=127.0.0.9:5432/d verify-full system"},
		{"postgres://db/d?ssl=true&channel_binding=prefer&gssencmode=disable&sslcompression=0", "", "me: db:5432/d require"},
		{"postgres://db/d?sslmode=no-verify&pgbouncer=true&supa=base-pooler.x&tcp_user_timeout=9&client_encoding=LATIN1", "", "me: db:5432/d require"},

		{"postgres://u:p@db:1/d?sslmode=require", "PGHOST=x PGHOSTADDR=127.0.0.9 PGPORT=x PGUSER=x PGPASSWORD=x PGDATABASE=x PGSSLMODE=x", "u:p db:1/d require"},
		{"postgres://db", "PGUSER=u PGPASSWORD=p PGPORT=1 PGDATABASE=d PGSSLMODE=verify-ca PGSSLROOTCERT=/ca", "u:p db:1/d verify-ca /ca"},
		{"postgres://db/d", "PGREQUIRESSL=1", "me: db:5432/d require"},
		{"postgres://db/d?sslmode=require", "PGSSLROOTCERT=system", "me: db:5432/d require"},
		{"postgres://db/d", "PGCLIENTENCODING=LATIN1 PGDATESTYLE=German PGREALM=x PGKRBSRVNAME=x PGGSSENCMODE=prefer PGREQUIREPEER=x PGTARGETSESSIONATTRS=standby", "me: db:5432/d prefer"},
		{"postgres://db/d?sslmode=disable", "PGCHANNELBINDING=require PGREQUIRESSL=1 PGSSLCRL=/x PGSSLNEGOTIATION=direct", "me: db:5432/d disable"},

		{"postgres://u@db/d", "PGSERVICE=elsewhere", "u: db:5432/d prefer"},
		{"postgres://u@db/d", "PGSERVICE=absent", "u: db:5432/d prefer"},
		{"postgres://u@db/d", "PGSERVICE=same PGPASSWORD=x", "u:kept db:5432/d prefer"},
		{"postgres:///d", "PGSERVICE=elsewhere", "me:theirs other:6000/d prefer"},
		{"postgres://db/d?service=elsewhere", "PGSERVICE=same", "me:theirs db:6000/d prefer"},
	} {
		t.Run(c.address+" "+c.environment, func(t *testing.T) {
			hosts, err := parseWith(t, c.address, c.environment)
			require.NoError(t, err)
			var got []string
			for _, h := range hosts {
				name := h.Host
				if h.Hostaddr.IsValid() {
					name += "=" + h.Hostaddr.String()
				}
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%s %s:%d/%s %s %s", h.User, h.Password, name, h.Port, h.Database, h.SSLMode, h.SSLRootCert)))
				require.Equal(t, pinned, h.Runtime, "nothing else is sent to the server")
			}
			require.Equal(t, c.want, strings.Join(got, ", "))
		})
	}
}

func TestTimeoutsAndKeepalivesAreHonoured(t *testing.T) {
	hosts, err := parseWith(t, "postgres://one,two/d?connect_timeout=10&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=2", "")
	require.NoError(t, err)
	require.Equal(t, 10*time.Second, hosts[1].timeout)
	require.Equal(t, net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 5 * time.Second, Count: 2}, hosts[1].dialer.KeepAliveConfig)
}

func TestWhatCannotBeHonouredIsNamed(t *testing.T) {
	const base = "postgres://u:hunter2@db/d" //nolint:gosec // It is made up.
	for _, c := range []struct{ address, environment, want string }{
		{base + "?sslmode=require&channel_binding=require", "", "channel_binding in DATABASE_URL can't be honoured"},
		{base + "?sslpassword=hunter2", "", "sslpassword in DATABASE_URL"},
		{base + "?require_auth=scram-sha-256", "", "require_auth in DATABASE_URL"},
		{base + "?target_session_attrs=standby", "", "target_session_attrs in DATABASE_URL"},
		{base + "?sslmode=hunter2", "", "sslmode in DATABASE_URL must be one of"},
		{base + "?sslmode=require&sslrootcert=system", "", "needs sslmode=verify-full"},
		{base + "?keepalives_idle=soon", "", "keepalives_idle in DATABASE_URL"},
		{base + "?host=a,b,c&port=1,2", "", "port in DATABASE_URL"},
		{base + "?service=absent", "", `service "absent"`},
		{base, "PGSSLCRL=/revoked", "PGSSLCRL can't be honoured"},
		{base, "PGPORT=x", "PGPORT must be"},
		{"postgres://u:hunter2/x@db/d", "", "percent-encoded"},
		{"postgres://u:hunter2%@db/d", "", "percent-encoded"},
		{"jdbc:postgresql://db/d?password=hunter2", "", "must look like"},
		{"host=db password=a hunter2", "", "must look like"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := parseWith(t, c.address, c.environment)
			require.ErrorContains(t, err, c.want)
			require.NotContains(t, err.Error(), "hunter2")
		})
	}
}
