package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// sendAll PUTs bodies, by path, in batches.
func sendAll(t testing.TB, desk *rig.Desk, n int, put func(i int) (path, body string)) {
	for first := 0; first < n; first += client.MaxLimit {
		var commands []string
		for i := first; i < min(n, first+client.MaxLimit); i++ {
			path, body := put(i)
			commands = append(commands, fmt.Sprintf(`{"method":"PUT","path":%q,"body":%s}`, path, body))
		}
		answer := rig.Must(desk.Do(t.Context(), http.MethodPost, "/v1/batch", []byte(`{"commands":[`+strings.Join(commands, ",")+`]}`)))
		require.Equal(t, len(commands), strings.Count(string(answer.Body), `"status":201`))
	}
}

func TestNoButtonTurnsIntoItsOppositeUnderFocus(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	wire := newWire(t, desk.URL())
	p := signedIn(t, wire.URL)
	focused := func() string { return eval[string](p, `document.activeElement.tagName`) }

	p.press(bo, "Set away")
	p.see(bo, "Set available")
	require.Equal(t, "TD", focused())

	t.Log("focus follows a row that moves")
	p.focus(ana+" button", "Set away")
	rig.Must(desk.UpdateAssignee(ctx, "ana", client.AssigneePatch{Name: client.Set("Zoe")}))
	p.see("#assignees", "Bo", "Zoe")
	require.True(t, eval[bool](p, `document.activeElement.matches(%q)`, ana+" button"))

	p.open("#ticket/T-2")
	p.press(panel, "Close ticket")
	p.see(panel, "Reopen")
	require.Equal(t, "DIV", focused())
	p.do(chromedp.KeyEvent("\r"))
	require.Equal(t, client.Closed, rig.Must(desk.Ticket(ctx, "T-2", client.Strong)).Ticket.Status)

	wire.stuck.Store(new("/reopen"))
	p.press(panel, "Reopen")
	p.see(`[aria-busy="true"]`, "Reopen")
}

func TestThePickerReachesAnyone(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t), t.Context()
	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: "q", Mode: client.Pull}))
	sendAll(t, desk, 600, func(i int) (string, string) {
		return fmt.Sprint("/v1/assignees/", i), fmt.Sprintf(`{"name":"Adriana %d","queues":["q"]}`, i)
	})
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana.lima", Name: "Ana", Capacity: new(0)}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana.ruiz", Name: "Ana", Queues: []string{"q"}}))
	names := map[string]string{
		"soren": "Søren", "lukasz": "Łukasz", "dorde": "Đorđe", "isik": "Işık", "obrien": "O’Brien", "o'brien": "O’Brien",
		"محمد": "محمد بن عبد الله بن عبد المطلب بن هاشم بن عبد مناف", "wolfe": strings.Repeat("Wolfeschlegelstein", 8),
	}
	for _, name := range names {
		_, err := desk.CreateAssignee(ctx, client.NewAssignee{ID: fmt.Sprintf("n%x", name[:2]), Name: name})
		require.Contains(t, []client.Code{"", client.AlreadyExists}, client.CodeOf(err))
	}
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-1", QueueID: "q"}))

	p := signedIn(t, desk.URL()+"/#ticket/T-1")
	p.write("#picker input", "Ana")
	p.see("#picker li:nth-child(-n+2)", "Ana ana.ruiz eligible 0 of 4", "Ana ana.lima not member full 0 of 0")
	p.see(".confirm", "602")
	p.press("#picker", "Show more")
	p.see("#picker", "Adriana 20")
	for typed, name := range names {
		p.write("#picker input", typed)
		p.see("#picker li:first-child", name)
	}
	p.write("#picker input", "n")
	p.look("picker")
}

func TestAHistorySaysWhatChangedForWhomAndWhy(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: "leads", Name: "Leads", Mode: client.Pull}))
	post := func(path, body string) {
		require.Equal(t, http.StatusOK, rig.Must(desk.Do(ctx, http.MethodPost, "/v1/tickets/"+path, []byte(body))).HTTPStatus)
	}
	p := signedIn(t, desk.URL()+"/#ticket/T-2")
	post("T-2/offer", `{"assignee_id":"ana","if_room":true,"timeout_seconds":1}`)
	p.see("#history", "The offer to Ana expired unanswered")
	post("T-2/offer", `{"assignee_id":"bo","if_room":true}`)
	p.see(panel, "offer ends in 1 min")
	post("T-2/decline", `{"assignee_id":"bo","reason":"Not my field"}`)
	post("T-2/offer", `{"assignee_id":"ana","if_room":true}`)
	p.see(panel, "Holder Ana")
	p.press(panel, "Accept")
	p.press(panel, "Escalate")
	p.pick(field("queue_id"), "leads")
	p.press(panel, "Escalate")
	p.see(".facts", "Review awaiting reviewer, due in")
	review := rig.Must(desk.Ticket(ctx, "T-2", client.Strong)).Ticket.Escalation.ReviewTicketID
	post(review+"/assign", `{"assignee_id":"bo","if_room":true}`)
	p.see("#history", "The review went from awaiting reviewer to in review", "Escalated, for a reviewer to take by", "(1 h)", "Accepted by Ana",
		"Offered to Ana until", "(2 min)", "admin chose Ana.", "Declined by Bo", "Not my field", "Offered to Bo", "expired", "Offered to Ana", "(1 s)", "Created")
	p.look("ticket")

	t.Log("every place has a URL, and Back returns to it")
	p.press(panel+" .facts", review)
	p.see(panel, "Holder Bo", "Review of T-2", "Created in Leads, as the review of T-2")
	p.press(panel+" .facts", "Bo")
	p.see("#held", "Cannot sign in")
	p.look("assignee")
	for _, title := range []string{review, "T-2"} {
		eval[bool](p, `history.back(), true`)
		p.see("#panel-title", title)
	}
	require.Equal(t, "#ticket/T-2", p.hash())
}

func TestTheBoardShowsOrderClocksAndChannels(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t), t.Context()
	rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: "q", Name: "Support", Mode: client.Pull}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Name: "Ana", ChannelLimits: map[string]int{"chat": 2}}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "bo", Name: strings.Repeat("Bartholomew ", 6)}))
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "md", Name: "محمد بن عبد الله (Tier 2)"}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "A", QueueID: "q", DueAt: time.Now().Add(10 * time.Minute)}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "B", QueueID: "q", Priority: "urgent"}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "C", Subject: "Late chat", Channel: "chat", DueAt: time.Now().Add(-time.Hour), Holder: client.IfRoom("ana")}))
	p := signedIn(t, desk.URL())
	p.see(ana, "1 of 4 chat 1 of 2")
	p.see("#tickets", "B · open in Support", "urgent", "A · open in Support", "due in 9 min")
	p.see("#overdue", "Late chat", "assigned to Ana", "overdue, due 1 h")
	p.look("board")
	rig.Must(desk.Close(ctx, "C", client.Change{}))
	p.lose("main", "Overdue")
}

// BenchmarkALargeDesk times a drawing of the board, with a search, on 10,000 assignees and 100,000 waiting tickets.
func BenchmarkALargeDesk(b *testing.B) {
	desk := rig.New(b)
	rig.Must(desk.CreateQueue(b.Context(), client.NewQueue{ID: "q", Mode: client.Pull}))
	sendAll(b, desk, 10_000, func(i int) (string, string) {
		return fmt.Sprint("/v1/assignees/", i), fmt.Sprintf(`{"name":"Agent %d","queues":["q"]}`, i)
	})
	sendAll(b, desk, 100_000, func(i int) (string, string) { return fmt.Sprint("/v1/tickets/T-", i), `{"queue_id":"q"}` })
	desk.Settle()
	began := time.Now()
	p := signedIn(b, desk.URL())
	p.see("main", "100,000", "of 10,000", "T-0")
	loaded := time.Since(began)
	// The handler draws before it returns, and reading a size makes the browser lay the page out.
	const keystroke = `{
		const input = document.querySelector(%q), began = performance.now();
		input.value = input.value === "agent" ? "agent 1" : "agent", input.dispatchEvent(new Event("input")), document.body.offsetHeight;
		performance.now() - began
	}`
	var onBoard, inPicker float64
	for b.Loop() {
		onBoard += eval[float64](p, keystroke, "#assignees input")
	}
	p.open("#ticket/T-99999")
	p.see("#why", "number 100,000")
	for range b.N {
		inPicker += eval[float64](p, keystroke, "#picker input")
	}
	b.ReportMetric(loaded.Seconds(), "s-to-load")
	b.ReportMetric(onBoard/float64(b.N), "ms/board-keystroke")
	b.ReportMetric(inPicker/float64(b.N), "ms/picker-keystroke")
}
