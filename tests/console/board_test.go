package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

const (
	ana     = `#assignees [data-id="ana"]`
	bo      = `#assignees [data-id="bo"]`
	marks   = ".top .marks"
	toast   = ".toast"
	notice  = "#panel .banner"
	panel   = "#panel"
	confirm = "#confirm"
)

// anaAndBo is a desk of five events, on which Ana holds T-1 and has room for one more, and T-2 is open.
func anaAndBo(t *testing.T) *rig.Desk {
	desk, ctx := rig.New(t), t.Context()
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Name: "Ana", Capacity: new(2)}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "bo", Name: "Bo"}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-1", Holder: client.IfRoom("ana")}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-2", Subject: "Cannot sign in"}))
	desk.Settle()
	return desk
}

func TestTheBoardFollowsTheDesk(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t), t.Context()
	p := signedIn(t, desk.URL())
	p.see("main", "No assignees yet", "No queues", "No open tickets")

	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: "support", Name: "Support"}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Name: "Ana", Capacity: new(1), Queues: []string{"support"}}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-1", QueueID: "support"}))
	p.see(ana, "Ana", "update_id 1", "1 of 1", "T-1")
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-2", Subject: "Cannot sign in", QueueID: "support"}))
	p.see("#queues tbody", "Support 1 ", " s")
	p.see(".counts", "Open 1", "Assigned 1")
	p.lose(".chart:first-of-type", "peak 0")

	p.press("#tickets", "Cannot sign in")
	p.see("#why", "Everyone who could take it is full", "Ana full")
	rig.Must(desk.Close(ctx, "T-1", client.Change{}))
	p.see("#history", "Assigned to Ana", "router", "Created", "admin")
	p.do(chromedp.KeyEvent(kb.Escape))
	p.see(ana, "update_id 3 1 of 1 T-2 Set away")

	p.write("#tickets input", "t-1\n")
	p.see("dialog", "There is no such ticket")
	p.do(chromedp.KeyEvent(kb.Escape))
	rig.Must(desk.RemoveAssignee(ctx, "ana", client.Note{}))
	p.see("#assignees", "No assignees yet")
}

func TestAConflictIsExplainedAndTheNextTryWorks(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	holder := func() string { return rig.Must(desk.Ticket(ctx, "T-2", client.Strong)).Ticket.AssigneeID }
	p := signedIn(t, desk.URL())
	p.see(ana, "1 of 2 T-1")

	p.press("#tickets", "Cannot sign in")
	p.press("#picker", "Ana")
	p.see(".confirm", "1 of 2, update_id 1")
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-3", Holder: client.IfRoom("ana")}))
	p.see("#picker li", "Ana ana full 2 of 2")
	p.press(".confirm", "Assign")
	p.see(notice, "Nothing was changed. Ana is now full, with 2 of 2.")
	p.see(".confirm", "2 of 2, update_id 2")
	p.press(".confirm", "Assign")
	p.see(notice, "Ana holds 2 of 2, so there is no room")
	require.Empty(t, holder())

	p.press("#picker", "Bo")
	p.press(".confirm", "Assign")
	p.see(notice, "T-2 is assigned to Bo.")
	require.Equal(t, "bo", holder())

	rig.Must(desk.Close(ctx, "T-3", client.Change{}))
	p.see("#picker li", "Ana ana eligible 1 of 2")
	p.press("#picker", "Ana")
	p.press(".confirm", "Transfer")
	p.see("#history", "Transferred from Bo to Ana")
	require.Equal(t, "ana", holder())

	p.press("dialog", "Close ticket")
	p.see(notice, "T-2 is closed.")
	require.Equal(t, client.Closed, rig.Must(desk.Ticket(ctx, "T-2", client.Strong)).Ticket.Status)
}

func TestCallersTextStaysText(t *testing.T) {
	t.Parallel()
	const markup = `"><img src=x onerror=alert(1)><i id=injected>`
	const id = `OPS/12?a=%2F#<i id=injected>+Иван`
	desk, ctx := rig.New(t), t.Context()
	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: id, Name: markup}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: id, Name: markup}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{
		ID: id, Subject: markup, QueueID: id, Holder: client.IfRoom(id), Note: client.Note{Reason: markup},
	}, client.Actor(markup)))

	p := signedIn(t, desk.URL())
	p.see("#queues", markup)
	p.press("#assignees", "Set away")
	p.see(toast, markup+" is away.")
	p.see("#assignees tbody", markup, "away", id, "1 of 4", id)
	p.press("#assignees", id)
	p.see("dialog", id, markup, "Assigned to "+markup, markup, "for "+markup)
	require.Zero(t, eval[int](p, `document.querySelectorAll("#injected, img:not(h1 img)").length`))

	background := `getComputedStyle(document.body).backgroundColor`
	p.prefer("prefers-color-scheme", "light")
	light := eval[string](p, "%s", background)
	p.prefer("prefers-color-scheme", "dark")
	require.NotEqual(t, light, eval[string](p, "%s", background))
	p.do(chromedp.EmulateViewport(360, 700))
	require.Empty(t, eval[[]string](p,
		`[...document.querySelectorAll("html, .card, dialog .scroll")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.tagName)`,
	), "these overflow a narrow window")
}

func TestSearchAndPagingCoverEveryAssignee(t *testing.T) {
	t.Parallel()
	// One more than the server's largest page.
	const size = client.MaxLimit + 1
	desk := rig.New(t)
	var hiring errgroup.Group
	hiring.SetLimit(100)
	for i := 1; i < size; i++ {
		hiring.Go(func() error {
			_, err := desk.CreateAssignee(t.Context(), client.NewAssignee{ID: fmt.Sprint(i), Name: fmt.Sprint("Agent ", i)})
			return err
		})
	}
	require.NoError(t, hiring.Wait())
	rig.Must(desk.CreateAssignee(t.Context(), client.NewAssignee{ID: "z", Name: "Zoë", Skills: []string{"german"}}))

	p := signedIn(t, desk.URL())
	p.see("#assignees", "Agent 1 ", "Agent 2 ", "Agent 12 ", "1–12 of 1,001")
	p.press("#assignees", "Next")
	p.see("#assignees", "Agent 13 ", "13–24 of 1,001")
	p.write("#assignees input", " GERMAN zoe")
	p.see("#assignees", "Assignees 1 ", "Zoë")
	p.write("#assignees input", "agent 100")
	p.see("#assignees", "Assignees 2 ", "Agent 100 ")
	p.write("#assignees input", ".*")
	p.see("#assignees", "Nobody matches")
}
