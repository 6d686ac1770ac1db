package model

import (
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"

	"allot/tests/internal/client"
)

// Served is an entity as the client decodes it.
type Served interface {
	client.Ticket | client.Assignee | client.Queue | client.Schedule
}

// EntityOf is the client's struct as an Entity, or nil for nil. Going through JSON spares a third list of the fields.
func EntityOf[T Served](from *T) (entity *Entity) {
	if from == nil {
		return nil
	}
	doc, err := json.Marshal(from)
	if err == nil {
		err = jsonv2.Unmarshal(doc, &entity)
	}
	if err != nil {
		panic(err) // The client decoded it from JSON, so only a mistake in Entity gets here.
	}
	return entity
}

// EventOf is the client's struct as an Event.
func EventOf(e client.Event) Event {
	return Event{
		Sequence: e.Sequence, ID: e.ID, Type: e.Type, OccurredAt: e.OccurredAt, RecordedAt: e.RecordedAt, Actor: e.Actor,
		CorrelationID: e.CorrelationID, Command: e.Command, Settings: e.Settings,
		Entities: Entities{EntityOf(e.Ticket), EntityOf(e.Assignee), EntityOf(e.PreviousAssignee), EntityOf(e.Queue), EntityOf(e.Schedule)},
	}
}
