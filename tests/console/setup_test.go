package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func field(name string) string { return `[id="field-` + name + `"]` }

// refusedAt waits for an error at a field, which must then have the focus.
func (p *tab) refusedAt(name, text string) {
	p.t.Helper()
	p.see(field(name+"-notes")+" .error", text)
	require.Equal(p.t, "field-"+name, eval[string](p, "document.activeElement.id"))
}

func TestANewDeskIsSetUpFromThePage(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t), t.Context()
	p := signedIn(t, desk.URL())
	p.see("main", "Set up this desk", "No assignees yet")
	p.look("board-empty")

	p.press("#welcome", "Create a queue")
	p.write(field("name"), "Support")
	p.write(field("id"), "support")
	p.write(field("targets.urgent"), "soon\n")
	p.refusedAt("targets", "urgent")
	p.write(field("targets.urgent"), "600")
	p.do(chromedp.KeyEvent(kb.Escape))
	p.press("#welcome", "Create a queue")
	p.focus("summary", "More")
	require.Equal(t, "Support", eval[string](p, `document.getElementById("field-name").value`), "closing the panel lost what was typed")
	p.do(chromedp.KeyEvent("\r"))
	p.press(panel, "Add step")
	p.write(`.repeated [id$=".skill_levels"]`, "Spanish: 3")
	p.look("queue-form")
	p.press(panel, "Create queue")
	p.see(toast, "The queue support is created.")
	queue := rig.Must(desk.Queue(ctx, "support", client.Strong)).Queue
	require.Equal(t, map[client.Priority]int{"urgent": 600}, queue.Targets)
	require.Equal(t, map[string]int{"Spanish": 3}, queue.Steps[0].SkillLevels)

	p.press("#welcome", "Add an assignee")
	p.write(field("name"), "Ana")
	p.write(field("id"), "ana")
	p.tick(`input[value="support"]`)
	p.write(field("capacity"), "-1\n")
	p.refusedAt("capacity", "Capacity must be between 0 and 10000, not -1.")
	p.look("assignee-form")
	p.write(field("capacity"), "2")
	p.focus("summary", "More")
	p.do(chromedp.KeyEvent("\r"))
	p.write(field("skill_levels"), "Spanish")
	p.press(panel, "Add assignee")
	p.refusedAt("skill_levels", "a name, a colon and a number")
	p.write(field("skill_levels"), "Spanish: 5")
	p.press(panel, "Add assignee")
	p.see(panel, "Ana", "on duty", "0 of 2", "Support", "Spanish (5)")
	require.Equal(t, "#assignee/ana", p.hash())
	p.do(chromedp.KeyEvent(kb.Escape))

	p.press("#welcome", "Create a ticket")
	p.pick(field("queue_id"), "support")
	p.write(field("id"), "T-1")
	p.look("ticket-form")
	p.write(field("subject"), "Cannot sign in\n")
	p.see(panel, "T-1", "Holder Ana", "Why they have it", "The router chose Ana at step 1", "least loaded", "They held 0 of 2.")
	p.lose("main", "Set up this desk")

	t.Log("an edit sends only what changed, and keeps every digit of the attributes")
	const large = `{"n":12345678901234567890}`
	rig.Must(desk.Do(ctx, http.MethodPatch, "/v1/tickets/T-1", []byte(`{"attributes":`+large+`}`)))
	p.press(panel, "Edit")
	p.focus("summary", "More")
	p.do(chromedp.KeyEvent("\r"))
	rig.Must(desk.UpdateTicket(ctx, "T-1", client.TicketPatch{Subject: client.Set("Renamed meanwhile")}))
	p.write(field("attributes"), eval[string](p, `document.getElementById("field-attributes").value.replace("{", '{"m": 1,')`))
	p.press(panel, "Save")
	p.see("#history", "Changed the attributes", "Changed the subject from Cannot sign in to Renamed meanwhile")
	require.Contains(t, string(rig.Must(desk.Do(ctx, http.MethodGet, "/v1/tickets/T-1?consistency=strong", nil)).Body), `{"m":1,`+large[1:])

	p.open("#new-ticket")
	p.write(field("id"), "T-1\n")
	p.refusedAt("id", "already exists")
}

func TestSchedulesSettingsKeysAndWorkspaces(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t, func(c *app.Config) { c.WebhookAllow = "127.0.0.1" }), t.Context()
	p := signedIn(t, desk.URL()+"/#setup/schedules")
	p.see("#setup", "No schedules")
	p.look("setup-empty")
	p.press("#setup", "New schedule")
	p.write(field("id"), "office")
	p.write(field("zone"), "Madrid\n")
	p.refusedAt("zone", "IANA")
	p.write(field("zone"), "Europe/Madrid")
	p.tick(`input[value="fri"]`)
	p.look("schedule-form")
	p.write(`.repeated [id$=".from"]`, "8:30\n")
	p.see("#schedule-list", "office Mon, Tue, Wed, Thu 08:30–17:00 Europe/Madrid")

	p.press("#schedule-list", "Edit")
	p.write(field("name"), "Office")
	rig.Must(desk.UpdateSchedule(ctx, "office", client.SchedulePatch{Hours: client.Set([]client.Hours{})}))
	p.press(panel, "Save")
	p.see(panel, "Someone has changed this")
	p.press(panel, "Save")
	p.see("#schedule-list", "Office office None")
	p.press("#schedule-list", "Delete")
	p.press(confirm, "Delete")
	p.see("#setup", "No schedules")

	p.press("#setup nav", "Settings")
	p.press("#settings", "Edit")
	p.pick(field("order"), "due")
	p.write(field("keep_days"), "90\n")
	p.see("#settings", "By due time", "90 days")
	p.look("settings")

	p.press("#setup nav", "Subscriptions")
	p.press("#setup", "New subscription")
	p.write(field("url"), "helpdesk\n")
	p.refusedAt("url", "http or https")
	p.write(field("types"), "ticket.closed")
	p.write(field("url"), "http://127.0.0.1:1/hook\n")
	p.see(".secret", "whsec_")
	p.press(panel, "Done")
	p.press("#subscription-list", "Pause")
	p.see("#subscription-list", "/hook", "paused")
	p.look("subscriptions")

	p.press("#setup nav", "Keys")
	p.press("#setup", "New key")
	p.pick(field("role"), "agent")
	p.write(field("assignee_id"), "nobody\n")
	p.refusedAt("assignee_id", "does not exist")
	p.pick(field("role"), "reader")
	p.write(field("name"), "wall")
	p.focus(field("assignee_id"), "")
	eval[bool](p, `document.activeElement.select(), document.execCommand("delete")`)
	p.press(panel, "Create key")
	p.see(".secret", "allot_")
	wall := rig.Must(client.New(desk.URL(), rig.Must(p.text(".secret"))))
	t.Cleanup(wall.CloseIdle)
	rig.Must(wall.Head(ctx))
	p.press(panel, "Done")
	p.see("#key-list", "wall", "reader")
	p.look("keys")
	p.press("#key-list tr:last-child", "Revoke")
	p.press(confirm, "Revoke")
	p.see("#key-list", "revoked")

	p.press("#setup nav", "Workspaces")
	p.press("#setup", "New workspace")
	p.write(field("id"), "Acme\n")
	p.refusedAt("id", "a-z")
	p.write(field("id"), "acme\n")
	p.see("#workspace-list", "acme", "default")
	p.look("workspaces")
	rig.Must(desk.In("acme").CreateAssignee(ctx, client.NewAssignee{ID: "theirs"}))
	p.open("#board")
	p.pick(".switcher", "acme")
	p.see("#assignees", "theirs")
	p.pick(".switcher", "default")
	p.see("#assignees", "No assignees yet")
	p.open("#setup/workspaces")
	p.press(`[data-id="acme"]`, "Delete")
	p.see(confirm, "Type acme")
	require.Equal(t, "true", eval[string](p, `document.querySelector("#confirm .danger").ariaDisabled`))
	p.write(confirm+" input", "acme")
	p.press(confirm, "Delete for good")
	p.lose("#workspace-list", "acme")
}

func TestAnImportIsPreviewed(t *testing.T) {
	t.Parallel()
	desk := rig.New(t)
	file := filepath.Join(t.TempDir(), "tickets.csv")
	require.NoError(t, os.WriteFile(file, []byte("Ticket ID,Topic,Status,Colour\n1,Printer,Open,red\n2,Refund,Triage,blue\n"), 0o600))
	p := signedIn(t, desk.URL()+"/#setup/import")
	p.see("#import", "File")
	p.do(chromedp.SetUploadFiles("#file", []string{file}))
	p.see("#import-errors", "Line 3 Status", "Triage")
	p.see("#import-columns", "id Ticket ID", "Ignored", "Colour")
	p.look("import")

	p.write(field("value"), "status:Triage=open")
	p.focus(field("zone"), "")
	p.see("#verdict", "2 rows: 2 to be created")
	require.Zero(t, rig.Must(desk.Head(t.Context())))
	p.press("#verdict", "Import")
	p.see("#verdict", "Imported 2 rows: 2 created")
	require.EqualValues(t, 2, rig.Must(desk.Stats(t.Context(), client.Strong)).Tickets[client.Open])
}

func TestErasureSaysWhatGoesAndLeavesNothingOnThePage(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	rig.Must(desk.Close(ctx, "T-2", client.Change{Note: client.Note{Reason: "Rang from home"}}))
	p := signedIn(t, desk.URL()+"/#ticket/T-2")
	p.see(panel, "Cannot sign in", "Rang from home")
	p.press(panel, "Erase")
	p.see(confirm, "subject and attributes", "2 events", "can't be undone")
	p.look("erase")
	p.do(chromedp.KeyEvent("\r")) // The focus is on Cancel.
	p.lose(confirm, "undone")
	require.Equal(t, new("Cannot sign in"), rig.Must(desk.Ticket(ctx, "T-2", client.Strong)).Ticket.Subject)
	p.press(panel, "Erase")
	p.press(confirm, "Erase for good")
	p.see(panel, "No subject", "Its text was erased")
	p.lose(panel, "Rang from home")

	p.open("#assignee/ana")
	p.press(panel, "Remove")
	p.press(confirm, "Remove")
	p.press(panel, "Erase")
	p.see(confirm, "Erase Ana?", "1 ticket")
	p.press(confirm, "Erase for good")
	p.see("#panel-title", "erased-")
	p.open("#ticket/T-1")
	p.see("#history", "Released from erased-", "as they were removed")
	p.lose("body", "Ana")
	p.open("#operate")
	p.see("#jobs", "Erase assignee", "done", "Erase ticket", "done")
}
