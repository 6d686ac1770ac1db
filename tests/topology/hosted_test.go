package topology

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func addRole(d *rig.Desk) string {
	name := "role_" + strings.ToLower(rand.Text())
	rig.Must(d.DB.Exec(`CREATE ROLE ` + name + ` LOGIN`))
	return name
}

// ownedByARole returns stores as a hosted service gives them: Allot's user owns the database, and is no superuser.
func ownedByARole(t *testing.T) (d *rig.Desk, owner, database string) {
	d = rig.Stores(t)
	address := rig.Must(url.Parse(d.Config.DatabaseURL))
	owner, database = addRole(d), strings.TrimPrefix(address.Path, "/")
	rig.Must(d.DB.Exec(`ALTER DATABASE ` + database + ` OWNER TO ` + owner))
	query := address.Query()
	query.Set("user", owner)
	address.RawQuery = query.Encode()
	d.Config.DatabaseURL = address.String()
	return d, owner, database
}

func restart(t *testing.T, d *rig.Desk) {
	require.NoError(t, d.App.Stop())
	d.Node = d.AddNode()
}

func TestDefaultGrantsGiveAnotherRoleNothing(t *testing.T) {
	t.Parallel()
	d, owner, _ := ownedByARole(t)
	other, backup := addRole(d), addRole(d)
	for _, kind := range []string{"TABLES", "SEQUENCES", "FUNCTIONS"} {
		rig.Must(d.DB.Exec(fmt.Sprintf(`ALTER DEFAULT PRIVILEGES FOR ROLE %s IN SCHEMA public GRANT ALL ON %s TO %s`, owner, kind, other)))
	}
	rig.Must(d.DB.Exec(fmt.Sprintf(`ALTER DEFAULT PRIVILEGES FOR ROLE %s GRANT SELECT ON TABLES TO PUBLIC`, owner)))
	rig.Must(d.DB.Exec(fmt.Sprintf(`BEGIN; SET LOCAL ROLE %s; CREATE TABLE not_ours (); COMMIT`, owner)))
	reach := func(role string) (objects string) {
		require.NoError(t, d.DB.QueryRow(`
			SELECT coalesce(string_agg(name, ' ' ORDER BY name), '') FROM (
				SELECT relname AS name FROM pg_class WHERE relnamespace = 'public'::regnamespace AND CASE relkind
					WHEN 'S' THEN has_sequence_privilege($1, oid, 'USAGE, SELECT, UPDATE')
					WHEN 'r' THEN has_table_privilege($1, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER') END
				UNION ALL
				SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND has_function_privilege($1, oid, 'EXECUTE')) reached`,
			role).Scan(&objects))
		return objects
	}

	d.Node = d.AddNode()
	require.Equal(t, "not_ours", reach(other))
	rig.Must(d.CreateTicket(t.Context(), client.NewTicket{}))
	d.Settle()
	d.RequireSound()

	// Restoring a dump hands the default grants out again. The other grant is made on purpose.
	rig.Must(d.DB.Exec(fmt.Sprintf(`GRANT ALL ON ALL TABLES IN SCHEMA public TO %s; GRANT SELECT ON allot_events TO %s`, other, backup)))
	require.Contains(t, reach(other), "allot_keys")
	restart(t, d)
	require.Equal(t, "not_ours", reach(other))
	require.Equal(t, "allot_events not_ours", reach(backup))
}

func TestANewSchemaEarlierInSearchPathStartsNoSecondDesk(t *testing.T) {
	t.Parallel()
	d, owner, database := ownedByARole(t)
	ctx := t.Context()
	d.Node = d.AddNode()
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "T-1"}))

	// The default search_path starts with the user's name.
	rig.Must(d.DB.Exec(`CREATE SCHEMA AUTHORIZATION ` + owner))
	require.EqualValues(t, 2, rig.Must(d.CreateTicket(ctx, client.NewTicket{})).Sequence)
	// The next start installs the functions again, as a later release would.
	rig.Must(d.DB.Exec(`UPDATE allot_deployment SET functions = ''`))
	restart(t, d)
	require.EqualValues(t, 3, rig.Must(d.Close(ctx, "T-1", client.Change{})).Sequence)
	var strays int
	require.NoError(t, d.DB.QueryRow(`SELECT count(*) FROM pg_depend WHERE refobjid = $1::regnamespace`, owner).Scan(&strays))
	require.Zero(t, strays)
	require.NoError(t, d.App.Stop())

	rig.Must(d.DB.Exec(`ALTER DATABASE ` + database + ` SET search_path = ` + owner))
	_, err := app.Start(ctx, d.Config, slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "search_path leaves out the schema public")
	d.Config.DatabaseURL += "&search_path=public"
	d.Node = d.AddNode()
	require.EqualValues(t, 3, rig.Must(d.Head(ctx)))
}
