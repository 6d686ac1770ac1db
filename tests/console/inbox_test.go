package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAnAgentWorksFromAPhone(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t), t.Context()
	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: "chat", OfferTimeoutSeconds: 600}))
	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: "mail", Mode: client.Pull}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Name: "Ana", Queues: []string{"chat", "mail"}}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "bo", Name: "Bo"}))
	p := visit(t, desk.URL())
	p.write("#key", rig.Must(desk.CreateKey(ctx, client.Key{Role: "agent", AssigneeID: "ana"})).Secret+"\n")
	p.see("body", "Live", "Ana", "on duty", "Nothing in hand")
	require.Equal(t, "Inbox", rig.Must(p.text("nav")))
	p.look("inbox-empty")

	for _, ticket := range [][3]string{{"C-1", "Hello", "chat"}, {"C-2", "Hola", "chat"}, {"M-1", "Invoice", "mail"}} {
		rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: ticket[0], Subject: ticket[1], QueueID: ticket[2]}))
	}
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "B-1", Subject: "From Bo", Holder: client.IfRoom("bo")}))
	rig.Must(desk.Transfer(ctx, "B-1", client.Give{Holder: client.IfRoom("ana")}))
	p.see("#inbox", "Offers", "Hello", "offer ends in 9 min", "Hola", "Tickets", "From Bo")
	p.look("inbox")
	p.do(chromedp.EmulateViewport(360, 740))
	p.press(`[data-id="C-1"]`, "Accept")
	p.see("#assigned", "Hello")
	p.press(`[data-id="C-2"]`, "Decline")
	p.lose("#inbox", "Hola")
	p.press("#duty", "Next ticket")
	p.see("#assigned", "Invoice")

	p.press("#assigned", "From Bo")
	p.see("#history", "Transferred from bo to Ana")
	p.press(panel, "Close ticket")
	p.see(panel, "B-1 is closed.")
	p.do(chromedp.NavigateBack())
	p.press(`[data-id="M-1"]`, "Snooze")
	p.write(field("reason"), "Waiting for the bank\n")
	p.see(toast, "M-1 is snoozed.")
	require.NotZero(t, rig.Must(desk.Ticket(ctx, "M-1", client.Strong)).Ticket.ParkedUntil)

	p.press("#duty", "Wrap up")
	p.see("#duty", "wrapping up", "Wrap-up ends in")
	p.press("#duty", "End wrap-up")
	p.press("#duty", "Away for 15 min")
	p.see("#duty", "away", "Back in 14 min")
	p.press("#duty", "Set available")
	p.see("#duty", "on duty")
}

func TestHeartbeatsGoOnInAHiddenTabAndNotForAnOnlooker(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	rig.Must(desk.UpdateAssignee(ctx, "ana", client.AssigneePatch{PresenceTimeoutSeconds: client.Set(2)}))
	lastBeat := func() (at int64) {
		require.NoError(t, desk.DB.QueryRowContext(ctx, `SELECT coalesce(max(at), 0) FROM allot_heartbeats`).Scan(&at))
		return at
	}
	p := signedIn(t, desk.URL()+"/#inbox")
	p.see("#inboxes", "Ana", "Bo")
	p.look("inboxes")
	p.press("#inboxes", "Ana")
	p.see("#inbox", "absent", "Sends no heartbeat", "T-1")
	require.Zero(t, lastBeat())

	p.tick("#duty input")
	p.see("#duty", "on duty")
	// A browser all but stops the timers of a hidden tab. Here they stop altogether.
	eval[bool](p, `{
		Object.defineProperty(document, "hidden", {value: true});
		document.dispatchEvent(new Event("visibilitychange"));
		for (let timer = setTimeout(() => {}); timer > 0; timer--) clearTimeout(timer);
		window.setTimeout = window.setInterval = () => 0;
		true
	}`)
	for range 3 {
		since := lastBeat()
		rig.Await(t, "another heartbeat", func() bool { return lastBeat() > since })
	}
}
