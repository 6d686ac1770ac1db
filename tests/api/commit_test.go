package api

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// A sequence doesn't roll back, so `shared` counts the rejected statements that also held other tickets.
const rejectPoison = `
CREATE SEQUENCE shared;
CREATE FUNCTION reject_poison() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM added WHERE id = 'poison') THEN
        PERFORM nextval('shared') FROM added WHERE id <> 'poison' LIMIT 1;
        RAISE EXCEPTION 'an operator''s own rule' USING ERRCODE = '%s';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER reject_poison AFTER INSERT ON allot_tickets REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION reject_poison()`

func TestACommandThatPostgresRejectsFailsAlone(t *testing.T) {
	rig.SkipOnCitus(t, "it needs a trigger on a workspace's table")
	t.Parallel()
	// A lost race is a unique violation too, but this one is there at every try.
	for _, condition := range []string{"check_violation", "unique_violation"} {
		t.Run(condition, func(t *testing.T) {
			desk, u := start(t)
			_, err := desk.DB.ExecContext(t.Context(), fmt.Sprintf(rejectPoison, condition))
			require.NoError(t, err)

			const neighbours, poisoned = 20, 10
			created := 0
			rig.Await(t, "the bad command to share a batch", func() (shared bool) {
				for i, a := range together(neighbours+1, func(i int) answer {
					if i == poisoned {
						return u.send("POST /v1/tickets", `{"id":"poison"}`, client.IdempotencyKey("poison"))
					}
					return u.send("POST /v1/tickets", "")
				}) {
					if i != poisoned {
						require.Equal(t, http.StatusCreated, a.HTTPStatus, "%s", a.Body)
					} else {
						require.EqualValues(t, "internal", a.Code, "%s", a.Body)
					}
				}
				created += neighbours
				require.NoError(t, desk.DB.QueryRowContext(t.Context(), `SELECT is_called FROM shared`).Scan(&shared))
				return shared
			})
			require.EqualValues(t, created, u.head())

			_, err = desk.DB.ExecContext(t.Context(), `DROP TRIGGER reject_poison ON allot_tickets`)
			require.NoError(t, err)
			require.False(t, u.ok("POST /v1/tickets", `{"id":"poison"}`, client.IdempotencyKey("poison")).Replayed)
			desk.RequireSound()
		})
	}
}

func TestBadInputAndDamagedRowsNeverFailTheirNeighbours(t *testing.T) {
	desk, u := start(t)
	u.hire("full", 0)
	u.open("taken", "unreadable", "misnumbered")
	desk.Settle()
	damage := func(doc string, version int) {
		_, err := desk.DB.ExecContext(t.Context(), fmt.Sprintf(`
			UPDATE allot_tickets SET doc = %s WHERE id = 'unreadable';
			UPDATE allot_tickets SET version = %d WHERE id = 'misnumbered'`, doc, version))
		require.NoError(t, err)
	}
	damage(`'x' || doc`, 9)
	// A new node remembers no row.
	u = user{t, desk.AddNode().Client}

	requests := []struct {
		request, body string
		want          client.Code
	}{
		{"POST /v1/tickets", `{"subject":"fine"}`, succeeded},
		{"POST /v1/tickets", `{"subject":"\u0000"}`, client.InvalidRequest},
		{"POST /v1/tickets", `{"attributes":{"n":1e999999}}`, succeeded},
		{"POST /v1/tickets", `{"id":"taken"}`, client.AlreadyExists},
		{"POST /v1/tickets", ifRoom("full"), client.AtCapacity},
		{"POST /v1/tickets/absent/close", "", client.NotFound},
		{"POST /v1/tickets/unreadable/close", "", "internal"},
		{"POST /v1/tickets/misnumbered/close", "", "internal"},
	}
	for i, a := range together(5*len(requests), func(i int) answer {
		r := requests[i%len(requests)]
		return u.send(r.request, r.body)
	}) {
		require.Equal(t, requests[i%len(requests)].want, a.Code, "%s", a.Body)
	}
	damage(`substr(doc, 2)`, 1)
	require.EqualValues(t, 4+10, u.head())
	desk.RequireSound()
}

func TestAStoreCallThatHangsIsGivenUp(t *testing.T) {
	desk, u := start(t)
	u.open("T-1")
	desk.Settle()
	blocker, err := desk.DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = blocker.ExecContext(t.Context(), `LOCK TABLE allot_tickets`)
	require.NoError(t, err)

	requests := []string{"POST /v1/tickets", "GET /v1/tickets/T-1?consistency=strong", "GET /v1/tickets?consistency=strong"}
	for _, a := range together(len(requests), func(i int) answer { return u.send(requests[i], "") }) {
		require.Equal(t, client.Unavailable, a.Code, "%s", a.Body)
		require.NotEmpty(t, a.RetryAfter)
	}
	require.NoError(t, blocker.Rollback())
	require.EqualValues(t, 2, u.ok("POST /v1/tickets", "").Sequence)
}
