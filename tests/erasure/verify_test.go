package erasure

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestVerifyFindsWhatAnErasureLeft(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.plant(plainly)
	ofAssignee, ofTicket := fmt.Sprintf(`type = 'assignee.updated' AND assignee_id = '%s'`, w.erase()), `type = 'ticket.touched' AND ticket_id LIKE 'text/%'`
	w.requireVerified()
	rig.Unpack(t, w.db)
	edit := func(where, old, with string) {
		tx := rig.Must(w.db.BeginTx(t.Context(), nil))
		rig.Must(tx.Exec(`SET LOCAL allot.forgetting = 'on'`))
		edited := rig.Must(tx.Exec(`UPDATE allot_events SET body = replace(body, $1, $2) WHERE workspace_id = 0 AND strpos(body, $1) > 0 AND `+where, old, with)) //nolint:gosec // It is the test's own.
		require.NotZero(t, rig.Must(edited.RowsAffected()), "no event has %s", old)
		require.NoError(t, tx.Commit())
	}
	// An event is stored without its empty members, so each is put in before one that is always there.
	for _, c := range []struct{ where, field, left, before string }{
		{ofTicket, "subject", `"left"`, "priority"},
		{ofTicket, "attributes", `{"a":"left"}`, "priority"},
		{ofTicket, "reason", `"left"`, "command"},
		{ofTicket, "on_behalf_of", `"left"`, "command"},
		{`type = 'ticket.assigned' AND ticket_id LIKE 'review-%' AND strpos(body, '"review_of":"text/') > 0`, "reason", `"left"`, "command"},
		{ofAssignee, "name", `"left"`, "update_id"},
	} {
		empty := `"` + c.before + `":`
		left := `"` + c.field + `":` + c.left + `,` + empty
		edit(c.where, empty, left)
		violations := slices.DeleteFunc(rig.Must(w.Verify(t.Context())).Violations, func(v json.RawMessage) bool { return leavesOf(v)[".guarantee"] != "Forgotten" })
		require.NotEmpty(t, violations, c.field)
		require.NotContains(t, asJSON(violations), `left\"`, "it repeats the text")
		edit(c.where, left, empty)
		w.requireVerified()
	}
}

func TestAnErasedTicketCanHaveTextAgain(t *testing.T) {
	t.Parallel()
	w, d := newWorld(t)
	w.plant(plainly)
	ctx, id, kept := t.Context(), w.doomed[1], teller{world: w, way: plainly, text: ofBystander}
	free := holdJobs(w, d)
	var jobs []client.AdminJob
	for _, id := range w.doomed {
		jobs = append(jobs, w.started(w.EraseTicket(ctx, id)))
	}
	require.Nil(t, rig.Must(w.Ticket(ctx, id, client.Strong)).Ticket.Subject)
	w.requireVerified()

	t.Log("what comes after the request is not the job's to erase")
	kept.do("POST /v1/tickets/{id}/reopen", id, "")
	kept.do("PATCH /v1/tickets/{id}", id, `{"subject":$text,"attributes":{"note":$large}}`)
	kept.do("POST /v1/tickets/{id}/escalate", id, `{"queue_id":"unstaffed"}`)
	want := w.searchPostgres(sightings{}).of(ofBystander)
	free()
	w.await(jobs...)
	w.requireGone(w.search(), ofTicket)
	require.Equal(t, want, w.searchPostgres(sightings{}).of(ofBystander))
	w.requireSound()

	t.Log("and goes with a second erasure")
	doomed := teller{world: w, way: plainly, text: ofTicket}
	doomed.do("PATCH /v1/tickets/{id}", id, `{"subject":$text,"attributes":{"note":$large}}`)
	doomed.do("POST /v1/tickets/{id}/close", id, "")
	w.erase()
	w.requireForgotten()
	w.requireSound()
}
