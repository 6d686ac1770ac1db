package operating

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/traffic"
)

type violation struct {
	Guarantee string `json:"guarantee"`
	Sequence  int64  `json:"sequence"`
	Detail    string `json:"detail"`
}

func (d desk) violations() (found []violation) {
	report := rig.Must(d.Verify(d.t.Context()))
	require.NoError(d.t, json.Unmarshal(rig.Must(json.Marshal(report.Violations)), &found))
	return found
}

// planted is a statement that breaks a guarantee, and what verify must then find.
type planted struct {
	name, sql string
	want      violation
}

func rewrite(sequence int64, old, with string) string {
	return fmt.Sprintf(`UPDATE allot_events SET body = replace(body, '%[2]s', '%[3]s') WHERE sequence = %[1]d AND strpos(body, '%[2]s') > 0`, sequence, old, with)
}

// eachPlanted puts the tables back after each case.
func (d desk) eachPlanted(cases []planted) {
	d.pause()
	require.Empty(d.t, d.violations())
	rig.Unpack(d.t, d.DB)
	rig.Must(d.DB.Exec(`CREATE SCHEMA kept`))
	var tables []string
	for _, table := range []string{"allot_events", "allot_tickets", "allot_assignees", "allot_queues", "allot_schedules", "allot_settings", "allot_commits"} {
		if rig.Must(rig.Must(d.DB.Exec(`CREATE TABLE kept.`+table+` AS TABLE `+table)).RowsAffected()) > 0 {
			tables = append(tables, table)
		}
	}
	for _, planted := range cases {
		d.t.Run(planted.name, func(t *testing.T) {
			d := d.in(t)
			require.Empty(t, d.violations())
			defer func() {
				for _, table := range tables {
					d.tamper(`DELETE FROM ` + table + `; INSERT INTO ` + table + ` TABLE kept.` + table)
				}
			}()
			d.tamper(planted.sql)
			found := d.violations()
			require.True(t, slices.ContainsFunc(found, func(v violation) bool {
				return v.Guarantee == planted.want.Guarantee && v.Sequence == planted.want.Sequence && strings.Contains(v.Detail, planted.want.Detail)
			}), "want %+v among %+v", planted.want, found)
			require.EqualValues(t, len(found), d.Sample(t, "allot_verify_violations"))
		})
	}
}

func TestVerifyFindsEachPlantedViolation(t *testing.T) {
	t.Parallel()
	// The log: 1 billing, 2 ana, 3 ben, 4 T-1, 5 T-1 to ana, 6 T-2, 7 T-3, 8 and 9 the odd id to ana, 10 W-1, 11 W-2, 12 T-3 closed.
	newDesk(t).eachPlanted([]planted{
		{"over capacity", rewrite(9, `"capacity":4`, `"capacity":1`), violation{"Capacity", 9, "load of 2 with a capacity of 1"}},
		{"load that no ticket explains", rewrite(9, `"load":2`, `"load":3`), violation{"SingleHolder", 9, "off by 1"}},
		{"open with a holder", rewrite(5, `"status":"assigned"`, `"status":"open"`), violation{"SingleHolder", 5, "is open with assignee_id"}},
		{"removed with a load", rewrite(9, `"status":"available"`, `"status":"removed"`), violation{"SingleHolder", 9, "is removed with a load"}},
		{"held in the table only", `UPDATE allot_tickets SET assignee_id = 'ben' WHERE id = 'T-2'`, violation{"SingleHolder", 3, "holds a weight of 1"}},
		{"update_id skipped", rewrite(9, `"update_id":2`, `"update_id":3`), violation{"CheckThenAct", 9, "revision 3, where 2 was next"}},
		{"version skipped", rewrite(12, `"version":2`, `"version":3`), violation{"CheckThenAct", 12, "revision 3, where 2 was next"}},
		{"acted on another state", rewrite(5, `Cannot sign in`, `Other`), violation{"CheckThenAct", 5, "not the state before it"}},
		{"queue that doesn't exist", rewrite(10, `"queue_id":"billing"`, `"queue_id":"none"`), violation{"CheckThenAct", 10, "does not exist"}},
		{"routed to a non-member", rewrite(5, `"actor":"admin"`, `"actor":"router"`), violation{"CheckThenAct", 5, "not eligible"}},
		{"gap", `DELETE FROM allot_events WHERE sequence = 6`, violation{"OrderedLog", 6, "events 6 to 6 are missing"}},
		{"end cut off", `DELETE FROM allot_events WHERE sequence = 12`, violation{"OrderedLog", 7, "but its table has"}},
		{"unreadable", `UPDATE allot_events SET body = '{' WHERE sequence = 6`, violation{"OrderedLog", 6, "unreadable"}},
		{"wrong sequence", rewrite(6, `"occurred_at":`, `"sequence":7,"occurred_at":`), violation{"OrderedLog", 6, "says that it is"}},
		{"misfiled", `UPDATE allot_events SET ticket_id = 'T-1' WHERE sequence = 6`, violation{"OrderedLog", 6, "filed under"}},
		{"ticket changed", `UPDATE allot_tickets SET doc = replace(doc, 'Cannot', 'Can') WHERE id = 'T-1'`, violation{"OrderedLog", 5, "but its table has"}},
		{"assignee changed", `UPDATE allot_assignees SET doc = replace(doc, 'Ana', 'Eve') WHERE id = 'ana'`, violation{"OrderedLog", 9, "but its table has"}},
		{"column changed", `UPDATE allot_assignees SET update_id = 7 WHERE id = 'ana'`, violation{"OrderedLog", 9, "columns"}},
		{"ticket deleted", `DELETE FROM allot_tickets WHERE id = 'W-2'`, violation{"OrderedLog", 11, "not in its table"}},
		{"queue deleted", `DELETE FROM allot_queues`, violation{"OrderedLog", 1, "not in its table"}},
		{"ticket from nowhere", `UPDATE allot_tickets SET id = 'ghost' WHERE id = 'T-2'`, violation{"OrderedLog", 6, "not in the log"}},
		{"running count", `UPDATE allot_commits SET stats = jsonb_set(stats, '{tickets,closed}', '9')`, violation{"OrderedLog", 12, "running counts"}},
	})
}

func TestVerifyFindsNothingOnALiveSystem(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	busy := traffic.Start(t, d.Client, d.Client, d.Client)
	for range 5 {
		busy.Await(4)
		require.Empty(t, d.violations())
	}
	busy.Finish()
	require.Equal(t, d.state().Head, rig.Must(d.Verify(t.Context())).Events)
	require.Equal(t, client.JobDone, d.state().Verify.State)
}

func TestPostgresRefusesToRewriteTheLog(t *testing.T) {
	rig.SkipOnCitus(t, "the log has no trigger there")
	t.Parallel()
	d := newDesk(t)
	for _, statement := range []string{
		`UPDATE allot_events SET body = '{}' WHERE sequence = 1`,
		`DELETE FROM allot_events WHERE sequence = 1`,
		`TRUNCATE allot_events`,
		`INSERT INTO allot_events TABLE allot_events ON CONFLICT (workspace_id, sequence) DO UPDATE SET body = '{}'`,
	} {
		_, err := d.DB.Exec(statement)
		require.ErrorContains(t, err, "append-only", statement)
	}
	d.RequireSound()
}
