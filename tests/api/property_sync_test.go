package api

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// everySync is what the trials must have met between them.
var everySync = []string{
	"a late PUT", "a PUT of the same state", "a plain batch that goes on after a refusal", "an atomic batch", "an atomic batch refused after its first command",
	"ticket.created", "ticket.updated", "ticket.assigned", "ticket.transferred", "ticket.accepted", "ticket.released", "ticket.parked", "ticket.closed",
	"ticket.reopened", "assignee.created", "assignee.updated", "queue.updated",
}

func (r *trial) note(request model.Request, answer model.Answer, logged []model.Event) {
	switch {
	case !request.Verb.Puts() || answer.Code != succeeded:
	case answer.Outdated():
		r.synced["a late PUT"] = true
	case len(logged) == 0:
		r.synced["a PUT of the same state"] = true
	default:
		for _, event := range logged {
			r.synced[string(event.Type)] = true
		}
	}
}

// put sends a state with a newer source_version, an older one or none, and sometimes sends it again.
func (r *trial) put(t *rapid.T, verb model.Verb, id string, body model.Body) {
	stored := r.desk.Get(id).SourceVersion
	body.SourceVersion = oneOf(t, "source_version", stored+2, 0, stored+1, stored, 0, max(0, stored-1))
	for range oneOf(t, "times", 1, 1, 2) {
		r.do(t, verb, id, body)
	}
}

func (r *trial) putTicket(t *rapid.T) {
	id, _ := r.drawTicket(t, oneOf(t, "from", model.Offered, model.Assigned, model.Open, model.Closed, model.Parked))
	if r.desk.Get(id).Status == model.Open && oneOf(t, "offered first", false, true) {
		r.do(t, model.Offer, id, model.Body{AssigneeID: r.people[0], IfRoom: true, TimeoutSeconds: hour})
	}
	body := oneOf(t, "holder", r.drawAssignee(t), model.Body{}, model.Body{Null: model.NoAssignee})
	body.Status = oneOf(t, "status", model.Assigned, model.Open, model.Closed, model.Parked, "")
	if body.Status == model.Assigned {
		body.Null = ""
	}
	if body.Status == model.Parked {
		body.ParkedUntil = r.drawTime(t, "parked_until")
	}
	body.LastAssigneeID = oneOf(t, "last assignee", "", "", "", r.people[1], r.people[2])
	if rapid.Bool().Draw(t, "described") {
		body.Weight, body.Channel = oneOf(t, "weight", 1, 2), oneOf(t, "channel", "chat", "")
		r.describe(t, &body)
	}
	r.put(t, model.PutTicket, id, body)
}

func (r *trial) putOther(t *rapid.T) {
	if oneOf(t, "a queue", false, false, true) {
		r.put(t, model.PutQueue, oneOf(t, "queue", r.queues...), model.Body{Name: oneOf(t, "name", "", "Sales", "Support")})
	} else {
		r.put(t, model.PutAssignee, oneOf(t, "assignee", r.people...), r.drawProfile(t))
	}
}

// drawBatch draws each command to suit the desk as it is before the batch.
func (r *trial) drawBatch(t *rapid.T, without ...string) model.Request {
	r.batch = &model.Request{Verb: model.Atomic}
	defer func() { r.batch = nil }()
	commands := r.commands()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(commands)), func(name string) bool { return name == "heartbeat" || slices.Contains(without, name) })
	for range rapid.IntRange(2, 4).Draw(t, "commands") {
		commands[oneOf(t, "command", "put ticket", oneOf(t, "any command", names...))](t)
	}
	return *r.batch
}

func (r *trial) newKey() string {
	r.keys++
	return fmt.Sprint(r.people[0], "-", r.keys)
}

// sendBatch judges each result as its own route's, and then sends the batch again, which must change nothing and answer the same.
func (r *trial) sendBatch(t *rapid.T, batch model.Request, payload []byte, whole func(model.Answer, []model.Event, string), headers ...client.Header) {
	first, logged, exchange := r.send(t, http.MethodPost, "/v1/batch", payload, headers...)
	if whole(first.Body, logged, exchange); first.Body.Code == succeeded {
		require.Len(t, first.Body.Results, len(batch.Parts), exchange)
	}
	for i, result := range first.Body.Results {
		own := max(0, result.Body.Sequence-r.desk.Head)
		r.judge(t, batch.Parts[i], result, logged[:own], fmt.Sprintf("command %d of %s", i, exchange))
		logged = logged[own:]
	}
	require.Empty(t, logged, exchange)
	again, logged, _ := r.send(t, http.MethodPost, "/v1/batch", payload, headers...)
	require.Equal(t, first, again, exchange)
	require.Empty(t, logged, exchange)
}

func (r *trial) plainBatch(t *rapid.T) {
	batch, body := r.drawBatch(t), client.Batch{}
	for _, part := range batch.Parts {
		body.Commands = append(body.Commands, part.Batched(r.newKey()))
	}
	r.sendBatch(t, batch, model.PayloadOf(body), func(answer model.Answer, _ []model.Event, exchange string) {
		require.Equal(t, succeeded, answer.Code, exchange)
		if len(answer.Results) > 1 && answer.Results[0].Body.Code != succeeded && answer.Results[1].Body.Code == succeeded {
			r.synced["a plain batch that goes on after a refusal"] = true
		}
	})
}

func (r *trial) atomicBatch(t *rapid.T) {
	batch := r.drawBatch(t, "next", "ask for the next")
	r.sendBatch(t, batch, batch.Payload(), func(answer model.Answer, logged []model.Event, exchange string) {
		expected, refusal, index := r.desk.ExpectIndexed(batch, decidedAt(logged))
		require.Equal(t, refusal, answer.Code, exchange)
		require.Equal(t, index, answer.Index, exchange)
		require.Equal(t, told(expected), told(logged), exchange)
		require.Zero(t, answer.Entities, exchange)
		if index == nil {
			r.synced["an atomic batch"] = true
		} else if *index > 0 {
			r.synced["an atomic batch refused after its first command"] = true
		}
	}, client.IdempotencyKey(r.newKey()))
}
