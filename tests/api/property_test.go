package api

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
	"allot/tests/internal/rig"
)

// The same runs every time, unless -rapid.seed or -rapid.checks asks for others.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.steps": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// trial is one run of random commands. Its ids are its own, so runs share a deployment.
// Its queues pull and its times are hours away, so that nothing happens but by a command.
type trial struct {
	desk                                 *model.Desk
	nodes                                [2]user
	began                                time.Time
	people, ticketIDs, queues, schedules []string
	// batch gathers the commands while one is being drawn.
	batch *model.Request
	keys  int
	*coverage
}

// coverage is what all the trials have met.
type coverage struct {
	outcomes tally
	events   map[client.EventType]int64
	blockers map[string]bool
	// synced names what PUTs and batches have done.
	synced map[string]bool
}

func (r *trial) node(t *rapid.T) *client.Client {
	return r.nodes[rapid.IntRange(0, 1).Draw(t, "node")].client
}

// unread is the end of the log, which the desk has yet to fold.
func (r *trial) unread(t *rapid.T, wait time.Duration) (events []model.Event) {
	page, err := r.nodes[0].client.Events(t.Context(), client.EventQuery{After: r.desk.Head, Wait: wait})
	require.NoError(t, err)
	for _, event := range page.Items {
		events = append(events, model.EventOf(event))
	}
	return events
}

func (r *trial) fold(events []model.Event) {
	for _, event := range events {
		r.desk.Fold(event)
		r.events[event.Type]++
	}
}

// told is all that the model predicts of some events.
func told(events []model.Event) (lines []string) {
	for _, event := range events {
		lines = append(lines, fmt.Sprint(event.Sequence, " ", event.Type))
		for entity := range event.All() {
			lines = append(lines, entity.Predicted().String())
		}
	}
	return lines
}

// do gives a command to the service, or to the batch that is being drawn.
func (r *trial) do(t *rapid.T, verb model.Verb, target string, body model.Body) {
	request := model.NewRequest(verb, target, body)
	if r.batch != nil {
		r.batch.Parts = append(r.batch.Parts, request)
		return
	}
	method, path := request.Route()
	result, logged, exchange := r.send(t, method, path, request.Payload())
	r.judge(t, request, result, logged, exchange)
}

// send returns the answer, the events up to its token, and the words for a failure.
func (r *trial) send(t *rapid.T, method, path string, payload []byte, headers ...client.Header) (result model.Result, logged []model.Event, exchange string) {
	raw, err := r.node(t).Do(t.Context(), method, path, payload, headers...)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(raw.Body, &result.Body))
	if result.Status = raw.HTTPStatus; result.Body.Sequence > r.desk.Head {
		logged = r.unread(t, rig.Patience)
	}
	return result, logged, fmt.Sprintf("%s %s %s was answered %s", method, path, payload, raw.Body)
}

// decidedAt is when the events were decided, or now for none.
func decidedAt(logged []model.Event) time.Time {
	if len(logged) == 0 {
		return time.Now()
	}
	return logged[0].RecordedAt
}

// judge holds a command's answer and its events to what the model expects, and folds them.
func (r *trial) judge(t *rapid.T, request model.Request, result model.Result, logged []model.Event, exchange string) {
	verb, target, body, answer, now := request.Verb, request.Target, request.Body, result.Body, decidedAt(logged)
	require.Equal(t, r.desk.Outdated(request), answer.Outdated(), exchange)
	created := len(logged) > 0 && strings.HasSuffix(string(logged[0].Type), ".created")
	require.Equal(t, created, result.Status == http.StatusCreated, exchange)
	r.note(request, answer, logged)
	expected, refusal := r.desk.Expect(request, now)
	require.Equal(t, refusal, answer.Code, exchange)
	require.Equal(t, told(expected), told(logged), exchange)
	r.outcomes[refusal]++
	if r.fold(logged); refusal == succeeded {
		require.Equal(t, r.desk.Head, answer.Sequence, exchange)
	}
	for shown := range answer.All() {
		require.Equal(t, r.desk.Get(shown.ID), *shown, exchange)
	}
	if verb == model.Next {
		require.Equal(t, len(logged) > 0, answer.Ticket != nil, exchange)
	}
	if refusal == client.NotEligible && verb != model.CreateTicket && verb != model.PutTicket {
		blockers := r.desk.BlockedBy(new(r.desk.Get(target)), new(r.desk.Get(body.AssigneeID)), now)
		require.Subset(t, answer.BlockedBy, (blockers & model.Ineligible).Names(), exchange)
		require.Subset(t, blockers.Names(), answer.BlockedBy, exchange)
	}
}

func (r *trial) readYourWrites(t *rapid.T) {
	id := r.drawAssignee(t).AssigneeID
	page, err := r.node(t).Tickets(t.Context(), client.TicketFilter{AssigneeID: id}, client.Paging{}, client.Freshness{MinSequence: r.desk.Head})
	if !r.desk.Get(id).Exists() {
		require.Equal(t, client.NotFound, client.CodeOf(err))
		return
	}
	require.NoError(t, err)
	var held []model.Entity
	for _, ticket := range page.Items {
		held = append(held, *model.EntityOf(&ticket))
	}
	require.Equal(t, r.desk.Lists()[model.List{Of: model.Tickets, AssigneeID: id}], held)
	require.Equal(t, r.desk.Get(id), *model.EntityOf(page.Assignee))
}

// explain asks what keeps each waiting ticket from one person.
func (r *trial) explain(t *rapid.T) {
	to := r.desk.Get(r.drawAssignee(t).AssigneeID)
	for _, id := range r.ticketIDs {
		ticket := r.desk.Get(id)
		if !ticket.Waits() || !to.Exists() || to.Status == model.Removed {
			continue
		}
		blockers := r.desk.BlockedBy(&ticket, &to, time.Now()).Names()
		routing, err := r.nodes[0].client.RoutingFor(t.Context(), id, to.ID)
		require.NoError(t, err)
		require.Len(t, routing.Candidates, 1)
		require.ElementsMatch(t, blockers, routing.Candidates[0].BlockedBy, "%v for %v", ticket, to)
		for _, name := range blockers {
			r.blockers[name] = true
		}
	}
}

// furnish leaves a person and a ticket to be missing at first.
func (r *trial) furnish(t *rapid.T) {
	_, err := r.node(t).UpdateSettings(t.Context(), client.SettingsPatch{Order: client.Set(oneOf(t, "order", client.ByPriority, client.ByDue))})
	require.NoError(t, err)
	r.desk.Order = rig.Must(r.node(t).Settings(t.Context(), client.Strong)).Settings.Order
	r.fold(r.unread(t, 0))
	r.do(t, model.CreateSchedule, r.schedules[0], model.Body{Hours: model.Daily(r.hoursOn(-2), r.hoursOn(2))})
	r.do(t, model.CreateSchedule, r.schedules[1], model.Body{Hours: model.Daily(r.hoursOn(2), r.hoursOn(-2))})
	for i, id := range r.queues {
		r.do(t, model.CreateQueue, id, r.drawQueue(t, r.queues[:i]))
	}
	r.hire(t, r.people[0])
	if oneOf(t, "one is absent", false, false, true) {
		r.do(t, model.CreateAssignee, r.people[1], model.Body{Queues: model.SetOf(r.queues...), PresenceTimeoutSeconds: 1})
		r.fold(r.unread(t, rig.Patience))
		require.False(t, r.desk.Get(r.people[1]).Present)
		r.do(t, model.UpdateAssignee, r.people[1], model.Body{PresenceTimeoutSeconds: hour})
	} else {
		r.hire(t, r.people[1])
	}
	for _, id := range r.ticketIDs[1:] {
		r.file(t, id)
	}
}

func TestRandomCommandsAgreeWithASimpleModel(t *testing.T) {
	desk, nodes := twoNodes(t)
	met, runs := &coverage{tally{}, map[client.EventType]int64{}, map[string]bool{}, map[string]bool{}}, 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		head, err := desk.Head(t.Context())
		require.NoError(t, err)
		// The numbers cross 10, where their order and that of their bytes differ.
		ids := func(kind string, count int) (ids []string) {
			for i := range count {
				ids = append(ids, fmt.Sprintf("%d-%s-%d", runs, kind, 7+i))
			}
			return ids
		}
		r := &trial{
			desk: model.NewDesk("", head), nodes: nodes, began: time.Now().UTC().Truncate(time.Second), coverage: met,
			people: ids("person", 3), ticketIDs: ids("ticket", 6), queues: ids("queue", 2), schedules: ids("schedule", 2),
		}
		r.furnish(t)
		t.Repeat(r.actions())
		require.Equal(t, r.desk.Head, rig.Must(desk.Head(t.Context())), "a refusal wrote an event")
	})

	if testing.Short() {
		return // rapid then takes a tenth of the steps, which are too few to meet everything.
	}
	require.Len(t, met.outcomes, 11, "success, a 400, a 404 and every 409 should have occurred: %v", met.outcomes)
	require.Subset(t, slices.Collect(maps.Keys(met.events)), []client.EventType{
		client.EventAssigneeUpdated, client.EventAssigneeRemoved, client.EventAssigneeAbsent, client.EventAssigneePresent, client.EventShiftStarted,
		client.EventShiftEnded, client.EventTicketUpdated, client.EventTicketAssigned, client.EventTicketTransferred, client.EventTicketReleased,
		client.EventTicketParked, client.EventTicketClosed, client.EventTicketReopened, client.EventTicketOffered, client.EventTicketAccepted,
		client.EventTicketDeclined, client.EventTicketTouched,
	})
	require.Subset(t, slices.Collect(maps.Keys(met.synced)), everySync)
	require.Len(t, met.blockers, 12, "every blocker but own_ticket and room_held should have occurred: %v", met.blockers)
	desk.Settle()
	for _, fresh := range []client.Freshness{{}, client.Strong} {
		stats, err := desk.Stats(t.Context(), fresh)
		require.NoError(t, err)
		maps.DeleteFunc(stats.Events, func(_ client.EventType, n int64) bool { return n == 0 })
		require.Equal(t, met.events, stats.Events)
	}
	desk.RequireSound()
}
