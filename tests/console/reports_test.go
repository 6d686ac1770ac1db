package console_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestReports(t *testing.T) {
	t.Parallel()
	desk, ctx := rig.New(t), t.Context()
	p := signedIn(t, desk.URL()+"/#reports")
	p.see("main", "Nothing happened in this period")
	p.look("reports-empty")

	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Name: "Ana"}))
	// Every other ticket of each queue waits 30 s, and the rest 90 s in Support and 10 minutes in Billing.
	for queue, slow := range map[string]time.Duration{"Support": 90 * time.Second, "Billing": 10 * time.Minute} {
		rig.Must(desk.CreateQueue(ctx, client.NewQueue{ID: queue}))
		for i := range map[string]int{"Support": 6, "Billing": 8}[queue] {
			id, created := fmt.Sprint(queue, i), time.Now().Add(-time.Duration(i/2+1)*26*time.Hour)
			assigned := created.Add([]time.Duration{30 * time.Second, slow}[i%2])
			rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: id, QueueID: queue, CreatedAt: created, Holder: client.IfRoom("ana"), Note: client.Note{OccurredAt: assigned}}))
			rig.Must(desk.Close(ctx, id, client.Change{Note: client.Note{OccurredAt: assigned.Add(5 * time.Minute)}}))
		}
	}
	p.see(".top .feed", fmt.Sprint("#", rig.Must(desk.Head(ctx))))
	p.pick(field("days"), "7")
	p.see("#by-queue tbody", "Billing 8 8 8 0 5 min 15 s 10 min 50% 5 min", "Support 6 6 6 0 1 min 1 min 30 s 50% 5 min")
	p.see("#by-assignee tbody", "Ana 14 14 0 0 0 0 5 min")
	p.see(".plots", "Tickets created", "Billing", "Support", "Mean wait", "Service level")
	require.Equal(t, 3, eval[int](p, `document.querySelectorAll("allot-chart canvas").length`))
	p.look("reports")

	p.pick(field("queue_id"), "Support")
	p.write(field("within_seconds"), "90")
	p.see("#by-queue tbody", "Support", "100%")
	p.lose("#by-queue", "Billing")
	p.see(".plots", "Created", "Closed", "Mean", "90th percentile")

	eval[bool](p, `{
		URL.createObjectURL = file => (file.text().then(text => document.body.append(Object.assign(document.createElement("pre"), {textContent: text}))), "blob:");
		HTMLAnchorElement.prototype.click = () => {};
		true
	}`)
	p.press("#by-assignee", "Download CSV")
	p.see("pre", "assignee_id,start,local_start", "ana,")

	p.write(field("within_seconds"), "soon")
	p.see("main", "Within_seconds must be a whole number")
}
