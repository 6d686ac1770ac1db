package operating

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestTheEraseSubcommand(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t), t.Context()
	for _, id := range []string{"OPS/1 é?", "-2", "3"} {
		rig.Must(d.PutTicket(ctx, id, client.TicketState{Status: client.Closed, Subject: client.Set("private")}))
	}
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "open"}))
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "gone", Name: "private"}))
	rig.Must(d.RemoveAssignee(ctx, "gone", client.Note{}))
	hasText := func(id string) bool { return rig.Must(d.Ticket(ctx, id, client.Strong)).Ticket.Subject != nil }
	file := func(content string) string {
		name := filepath.Join(t.TempDir(), "ids")
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
		return name
	}

	t.Log("what changes nothing")
	head := rig.Must(d.Head(ctx))
	d.succeeds(`^Erasing the ticket "3" would rewrite tickets: 1, events: [1-9]`, "erase", "ticket", "3", "--dry-run")
	d.succeeds(`"would_erase": \{\s+"tickets": 0,\s+"events": 2,`, "erase", "assignee", "gone", "--dry-run", "--json")
	d.succeeds(`^$`, "erase", "ticket", "--file", file(""))
	d.fails("name the tickets", "erase", "ticket")
	d.fails("must be one of", "erase", "queue", "3")
	d.fails("no such file", "erase", "ticket", "3", "--file", filepath.Join(t.TempDir(), "none"))
	d.fails("nothing was erased", "erase", "ticket", "--file", file("3\n..\n"))
	d.fails("ALLOT_ADMIN_KEY", "erase", "ticket", "3", "--admin-key", "not-a-key-of-this-node")
	d.fails(`workspace "nowhere"`, "erase", "ticket", "3", "--missing-ok", "--workspace", "nowhere")
	require.Equal(t, head, rig.Must(d.Head(ctx)))

	t.Log("a refusal holds up no other id")
	require.Equal(t, "Erased the ticket \"3\".\n", d.fails("2 of 3 could not be erased", "erase", "ticket", "open", "typo", "3"))
	require.False(t, hasText("3"))
	d.fails(`Can't erase the ticket "open"`, "erase", "ticket", "open", "--missing-ok")

	t.Log("a list can be applied again")
	list := file("\ufeffOPS/1 é?\r\n\r\n-2\r\n3\r\nlater")
	for range 2 {
		d.succeeds(`^(Erased the ticket .*\n){3}There is no ticket "later".\n$`, "erase", "ticket", "--file", list, "--missing-ok")
	}
	require.False(t, hasText("OPS/1 é?") || hasText("-2"))

	var answer struct {
		Items []struct{ Job client.AdminJob }
	}
	require.NoError(t, json.Unmarshal([]byte(d.succeeds(`^\{`, "erase", "assignee", "gone", "gone", "--json")), &answer))
	require.Len(t, answer.Items, 1)
	require.Equal(t, "done", answer.Items[0].Job.State)
	require.Equal(t, client.Removed, rig.Must(d.Assignee(ctx, answer.Items[0].Job.Target, client.Strong)).Assignee.Status)
	d.fails("does not exist", "erase", "assignee", "gone")
	d.succeeds(`There is no assignee "gone"`, "erase", "assignee", "gone", "--missing-ok")
	require.NotContains(t, string(rig.Must(d.Do(ctx, "GET", "/v1/events", nil)).Body), "private")
	d.succeeds(`0 violations`, "verify")
}
