package hosting

import (
	"fmt"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestTheShellsVariablesLeadNoNodeAstray(t *testing.T) {
	for name, configure := range map[string]func(*testing.T, *app.Config){
		"with a URL":    func(*testing.T, *app.Config) {},
		"in local mode": func(t *testing.T, c *app.Config) { c.DatabaseURL, c.RedisURL, c.DataDir = "", "", t.TempDir() },
	} {
		t.Run(name, func(t *testing.T) {
			d, other := rig.Stores(t), rig.Stores(t)
			require.NoError(t, other.DB.Ping())
			at := rig.Must(pq.NewConfig(other.Config.DatabaseURL))
			for variable, value := range map[string]string{
				"PGSERVICEFILE": write(t, t.TempDir(), "services", fmt.Sprintf("[other]\nhost=%s\nport=%d\nuser=%s\ndbname=%s\n", at.Host, at.Port, at.User, at.Database)),
				"PGSERVICE":     "other", "PGHOST": at.Host, "PGDATABASE": at.Database, "PGUSER": "stranger", "PGSSLMODE": "verify-full",
				"PGCLIENTENCODING": "LATIN1", "PGDATESTYLE": "German", "PGTZ": "Asia/Tokyo", "PGGSSENCMODE": "disable", "PGSYSCONFDIR": t.TempDir(),
			} {
				t.Setenv(variable, value)
			}

			configure(t, &d.Config)
			rig.Must(d.AddNode().CreateTicket(t.Context(), client.NewTicket{}))

			var tables int
			require.NoError(t, other.DB.QueryRow(`SELECT count(*) FROM pg_stat_user_tables`).Scan(&tables))
			require.Zero(t, tables, "the service's database was migrated")
		})
	}
}
