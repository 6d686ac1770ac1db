package erasure

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// furnish makes what every story needs, and a subscription whose receiver rejects the first events with their own bodies.
func (w *world) furnish() {
	ctx := w.t.Context()
	echo := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		// A delivery now and then, or three rejections in a row would count as an outage.
		if event := fromJSON[client.Event](body); event.Sequence < 30 && event.Sequence%3 != 0 {
			out.WriteHeader(http.StatusBadRequest)
			_, _ = out.Write(body) //nolint:gosec // No browser reads it.
		}
	}))
	w.t.Cleanup(echo.Close)
	rig.Must(w.Subscribe(ctx, client.NewSubscription{ID: "echo", URL: echo.URL, MaxAttempts: 1}))

	s := teller{world: w, way: plainly, text: ofBystander}
	s.do("POST /v1/queues", "", `{"id":"pull","mode":"pull"}`)
	s.do("POST /v1/queues", "", `{"id":"unstaffed"}`)
	s.do("POST /v1/queues", "", `{"id":"push","steps":[{"assignees":[$person]}]}`)
	s.do("POST /v1/assignees", "", `{"id":$colleague,"name":$text,"capacity":100}`)
	s.do("POST /v1/tickets", "", `{"id":"waiting","subject":$text,"attributes":{"note":$large},"queue_id":"unstaffed","steps":[{"assignees":[$person]}]}`)
}

// plant furnishes the desk, and tells a story of doomed tickets in each way. Given several, it tells one of bystanders too.
func (w *world) plant(ways ...way) {
	w.furnish()
	for i, way := range ways {
		teller{world: w, way: way, text: ofTicket}.tell()
		if i == 0 && len(ways) > 1 {
			teller{world: w, way: way, text: ofBystander}.tell()
		}
	}
	w.settle()
	(&rig.Node{Client: w.Client}).AwaitReports(w.t)
	w.awaitDeliveries("echo")
}

func (w *world) awaitDeliveries(subscription string) {
	rig.Await(w.t, "the deliveries to "+subscription, func() bool {
		return rig.Must(w.Subscription(w.t.Context(), subscription)).Subscription.LagEvents == 0
	})
}

// tell has the person join, work in every way that there is, and leave. It leaves its tickets closed.
func (s teller) tell() {
	s.join()
	s.pull(s.ticket("pulled"))
	s.work(s.ticket("worked"))
	s.workAsAgent(s.ticket("agent's"))
	s.beRouted(s.ticket("routed"))
	s.beImported(s.ticket("imported"))
	s.arrange()
	s.leave()
}

func (s teller) ticket(name string) string {
	id := fmt.Sprintf(`%s/%s "%s" %%é`, s.text, s.way, name)
	if s.text == ofTicket {
		s.doomed = append(s.doomed, id)
	}
	return id
}

const toPerson, toColleague = `{"assignee_id":$person,"if_room":true}`, `{"assignee_id":$colleague,"if_room":true}`

func (s teller) join() {
	s.refused("POST /v1/tickets/{id}/assign", waiting, toPerson)
	s.do("POST /v1/assignees", "", `{"id":$person,"name":$name,"capacity":1,"queues":["pull","push"],"presence_timeout_seconds":3600}`)
	s.refused("POST /v1/assignees", "", `{"id":$person}`)
	s.do("PUT /v1/assignees/{id}", person, `{"id":$person,"name":$name}`)
	s.do("PATCH /v1/assignees/{id}", person, `{"name":$name}`)
	s.do("POST /v1/assignees/{id}/heartbeat", person, "")
	s.refused("POST /v1/tickets/{id}/assign", waiting, `{"assignee_id":$person,"if_room":true,"if_eligible":true}`)
}

func (s teller) pull(id string) {
	s.do("PUT /v1/tickets/{id}", id, `{"subject":$text,"attributes":{$text:[$text]},"queue_id":"pull","steps":[{"assignees":[$person]}],"last_assignee_id":$person}`)
	require.NotNil(s.t, s.do("POST /v1/assignees/{id}/next", person, "").Ticket)
	s.do("POST /v1/assignees/{id}/release", person, "")
	s.do("PUT /v1/tickets/{id}", id, `{"subject":$text,"attributes":{"note":$large},"assignee_id":$person}`)
	s.do("PUT /v1/tickets/{id}", id, `{"status":"closed"}`)
}

func (s teller) work(id string) {
	act := func(verb, body string) client.Result { return s.do("POST /v1/tickets/{id}/"+verb, id, body) }
	s.do("POST /v1/tickets", "", `{"id":`+asJSON(id)+`,"subject":$text,"attributes":{"note":$text},"steps":[{"assignees":[$person,$colleague]}],"assignee_id":$person,"if_room":true}`)
	s.refused("POST /v1/tickets", "", `{"id":`+asJSON(id)+`,"subject":$text}`)
	s.refused("POST /v1/tickets/{id}/assign", waiting, toPerson)
	s.refused("POST /v1/tickets/{id}/assign", id, toColleague)
	s.do("PATCH /v1/tickets/{id}", id, `{"subject":$text,"attributes":{"note":$large},"steps":[{"seconds":60,"assignees":[$colleague]},{"assignees":[$person]}]}`)
	s.do("PATCH /v1/tickets/{id}", id, `{"attributes":{"note":$large},"steps":[]}`)
	s.refused("PATCH /v1/tickets/{id}", id, `{"version":1,"subject":$text}`)
	act("touch", "")
	act("transfer", toColleague)
	act("transfer", toPerson)
	act("release", "")
	act("offer", toPerson)
	s.refused("POST /v1/tickets/{id}/accept", id, `{"assignee_id":$colleague}`)
	act("decline", `{"assignee_id":$person}`)
	act("offer", toPerson)
	act("accept", `{"assignee_id":$person}`)
	act("park", "")
	act("reopen", "")

	escalate := func(id string) string {
		return s.do("POST /v1/tickets/{id}/escalate", id, `{"queue_id":"unstaffed"}`).Ticket.Escalation.ReviewTicketID
	}
	earlier := escalate(id)
	s.do("PATCH /v1/tickets/{id}", earlier, `{"subject":$text,"attributes":{"note":$large}}`)
	s.do("PATCH /v1/tickets/{id}", escalate(earlier), `{"attributes":{"note":$text}}`)
	s.do("POST /v1/tickets/{id}/close", earlier, "")
	s.do("POST /v1/tickets/{id}/assign", escalate(id), toColleague)
	act("close", "")
	s.refused("POST /v1/tickets/{id}/touch", id, "")
}

// workAsAgent uses a key with a name, and one that is named after the person's id.
func (s teller) workAsAgent(id string) {
	s.do("POST /v1/tickets", "", `{"id":`+asJSON(id)+`,"subject":$text}`)
	for _, key := range []string{`{"role":"agent","assignee_id":$person,"name":$name}`, `{"role":"agent","assignee_id":$person}`} {
		agent := s
		agent.way, agent.secret = asAgent, fromJSON[client.KeyView](s.send("POST /v1/admin/keys", "", key).Body).Secret
		s.do("POST /v1/tickets/{id}/assign", id, toPerson)
		agent.do("POST /v1/assignees/{id}/heartbeat", person, "")
		agent.refused("POST /v1/tickets/{id}/touch", id, `{"version":1}`)
		// The review's own event names no assignee, and has the key as its actor.
		review := agent.do("POST /v1/tickets/{id}/escalate", id, `{"queue_id":"unstaffed"}`).Ticket.Escalation.ReviewTicketID
		s.do("POST /v1/tickets/{id}/close", review, "")
		agent.do("POST /v1/tickets/{id}/release", id, "")
	}
	s.do("POST /v1/tickets/{id}/close", id, "")
}

func (s teller) beRouted(id string) {
	s.do("POST /v1/tickets", "", `{"id":`+asJSON(id)+`,"subject":$text,"queue_id":"push"}`)
	rig.Await(s.t, "the router", func() bool { return rig.Must(s.Ticket(s.t.Context(), id, client.Strong)).Ticket.AssigneeID == person })
	s.do("POST /v1/tickets/{id}/close", id, "")
}

func (s teller) beImported(id string) {
	s.importRow("assignees", `{"id":$person,"name":$name,"status":"available","capacity":1}`)
	s.importRow("tickets", `{"id":`+asJSON(id)+`,"subject":$text,"status":"assigned","assignee_id":$person,"attributes":{"note":$text},"steps":[{"assignees":[$person]}]}`)
	s.do("POST /v1/tickets/{id}/close", id, "")
}

// arrange changes what is no ticket on the person's behalf.
func (s teller) arrange() {
	id := fmt.Sprint(s.text, "-", s.way)
	s.do("POST /v1/queues", "", `{"id":"`+id+`","steps":[{"assignees":[$person]}]}`)
	s.do("PATCH /v1/queues/{id}", id, `{"steps":[{"assignees":[$colleague,$person]}]}`)
	s.do("PUT /v1/queues/{id}", id, `{"steps":[{"seconds":5,"assignees":[$person]},{"assignees":[$person]}]}`)
	s.refused("POST /v1/queues", "", `{"id":"`+id+`"}`)
	s.do("DELETE /v1/queues/{id}", id, "")
	s.do("POST /v1/schedules", "", `{"id":"`+id+`","zone":"UTC","hours":[{"days":["mon"],"from":"09:00","to":"17:00"}]}`)
	s.do("PATCH /v1/schedules/{id}", id, `{"name":"Mondays"}`)
	s.do("DELETE /v1/schedules/{id}", id, "")
	s.do("PATCH /v1/settings", "", fmt.Sprintf(`{"away_after_missed_offers":%d}`, 1+s.marks%100))
}

func (s teller) leave() {
	bystander := s
	bystander.text = ofBystander
	bystander.do("POST /v1/tickets/{id}/assign", waiting, toPerson)
	bystander.do("POST /v1/tickets/{id}/release", waiting, "")
	bystander.do("POST /v1/tickets/{id}/assign", waiting, toPerson)
	s.do("DELETE /v1/assignees/{id}", person, "")
	s.refused("PATCH /v1/assignees/{id}", person, `{"name":$name}`)
}
