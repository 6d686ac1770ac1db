package hosting

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/traffic"
)

// alter sets something for every later session in the desk's database.
func alter(d *rig.Desk, setting string) {
	name := rig.Must(pq.NewConfig(d.Config.DatabaseURL)).Database
	rig.Must(d.DB.Exec(`ALTER DATABASE ` + name + ` SET ` + setting))
}

func TestOtherSettingsGiveTheSameResults(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), rig.Stores(t)
	for _, setting := range []string{
		`standard_conforming_strings = off`, `backslash_quote = off`, `client_encoding = 'LATIN1'`, `bytea_output = escape`,
		`DateStyle = 'German, DMY'`, `IntervalStyle = sql_standard`, `TimeZone = 'Asia/Kathmandu'`, `timezone_abbreviations = 'India'`,
		`extra_float_digits = -15`, `quote_all_identifiers = on`, `check_function_bodies = off`, `row_security = off`,
		`synchronous_commit = off`, `default_transaction_deferrable = on`, `client_min_messages = error`, `plan_cache_mode = force_custom_plan`,
		`statement_timeout = '20s'`, `lock_timeout = '20s'`, `idle_in_transaction_session_timeout = '20s'`, `idle_session_timeout = '20s'`,
	} {
		alter(d, setting)
	}
	began := time.Now()
	d.Node = d.AddNode()
	d.Settle()
	busy := traffic.Start(t, d.Client, d.Client)

	const awkward = `\'; \\ 😀 é \n\`
	created := time.Date(2025, 1, 2, 3, 4, 5, 678_000_000, time.UTC)
	holder := rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: awkward}))
	wanted := client.NewTicket{ID: awkward, Subject: awkward, CreatedAt: created, Holder: client.AsRead(*holder.Assignee), Attributes: []byte(`{"n":0.12345678901234}`)}
	written := rig.Must(d.CreateTicket(ctx, wanted, client.IdempotencyKey(`k\'`)))
	require.Equal(t, []any{awkward, awkward, created}, []any{written.Ticket.ID, *written.Ticket.Subject, written.Ticket.CreatedAt})
	require.Equal(t, written.Ticket, rig.Must(d.CreateTicket(ctx, wanted, client.IdempotencyKey(`k\'`))).Ticket)

	d.RebuildAndWait()
	d.Settle()
	for _, fresh := range []client.Freshness{client.Strong, {}} {
		require.Equal(t, *written.Ticket, rig.Must(d.Ticket(ctx, awkward, fresh)).Ticket)
		require.Equal(t, []client.Ticket{*written.Ticket}, rig.Must(d.Tickets(ctx, client.TicketFilter{AssigneeID: awkward}, client.Paging{}, fresh)).Items)
	}
	events := rig.Must(d.Events(ctx, client.EventQuery{EventFilter: client.EventFilter{TicketID: awkward}})).Items
	require.Equal(t, written.Sequence, events[len(events)-1].Sequence)

	// Its time, unlike a ticket's, is Postgres's own.
	answer := rig.Must(d.Do(ctx, http.MethodPost, "/v1/subscriptions", []byte(`{"url": "http://127.0.0.1:1/", "types": ["queue.deleted"]}`)))
	var view struct {
		Subscription struct {
			CreatedAt time.Time `json:"created_at"`
		}
	}
	require.NoError(t, json.Unmarshal(answer.Body, &view))
	require.WithinRange(t, view.Subscription.CreatedAt, began, time.Now(), "%s", answer.Body)

	busy.Await(10)
	busy.Finish()
	d.RequireSound()
}

func TestASettingThatChangesResultsIsNamedAtStart(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{
		`default_transaction_isolation=serializable`, `default_transaction_read_only=on`,
		`array_nulls=off`, `transform_null_equals=on`, `exit_on_error=on`, `session_replication_role=replica`,
	} {
		name, _, _ := strings.Cut(setting, "=")
		t.Run(name, func(t *testing.T) {
			d := rig.Stores(t)
			inURL := d.Config
			inURL.DatabaseURL += "&options=" + url.QueryEscape("-c "+setting)
			require.ErrorContains(t, refusal(t, inURL), name)

			alter(d, setting)
			require.ErrorContains(t, refusal(t, d.Config), name)
		})
	}
}
