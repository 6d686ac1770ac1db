package desk

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// filled sets every exported field to a value that depends on n, so a new field can't be overlooked.
func filled[T any](n int) *T {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch value := v.Addr().Interface().(type) {
		case *time.Time:
			*value = time.Date(2026, 3, n, 9, 30, 0, 1500*n, time.UTC)
		case *Attributes:
			*value = Attributes(`{"n":1.` + strconv.Itoa(n) + `0}`)
		case *TicketStatus:
			*value = TicketStatuses[n]
		case *AssigneeStatus:
			*value = AssigneeStatuses[n]
		case *Priority:
			*value = Priorities[n]
		case *Strategy:
			*value = Strategies[n-1]
		default:
			switch v.Kind() {
			case reflect.Struct:
				for field, value := range v.Fields() {
					if field.IsExported() {
						fill(value)
					}
				}
			case reflect.Pointer:
				v.Set(reflect.New(v.Type().Elem()))
				fill(v.Elem())
			case reflect.Slice:
				v.Set(reflect.MakeSlice(v.Type(), n, n))
				for i := range n {
					fill(v.Index(i))
				}
			case reflect.String:
				v.SetString(`"Иван" <\` + strconv.Itoa(n))
			case reflect.Bool:
				v.SetBool(n == 1)
			default:
				v.SetInt(int64(n))
			}
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

func TestEncodersFollowTheStructTags(t *testing.T) {
	for _, a := range []*Assignee{{}, filled[Assignee](2)} {
		a.seal()
		require.Equal(t, string(MustMarshal((*assigneeFields)(a))), string(a.JSON()))
	}
	for _, ticket := range []*Ticket{{}, filled[Ticket](2)} {
		ticket.seal()
		require.Equal(t, string(MustMarshal((*ticketFields)(ticket))), string(ticket.JSON()))
	}
	for _, q := range []*Queue{{}, filled[Queue](2)} {
		q.seal()
		require.Equal(t, string(MustMarshal((*queueFields)(q))), string(q.JSON()))
	}
}

// An append that moves the buffer must lose nothing, wherever it falls.
func TestEncodingsAreWholeAtEveryLength(t *testing.T) {
	for n := range MaxTextLength {
		text := new(strings.Repeat("x", n))
		event := &Event{Type: EventTicketAssigned, Reason: text, Entities: Entities{
			Ticket:   &Ticket{ID: "t", Subject: text, Status: TicketOpen, Priority: PriorityLow},
			Assignee: &Assignee{ID: "a", Name: text, Status: AssigneeAway},
			Queue:    &Queue{ID: "q", Name: text, Strategy: RoundRobin},
		}}
		for _, change := range event.Changes() {
			change.Is.seal()
		}
		record := NewRecord(event)
		record.Number(int64(n))
		_, err := DecodeEvent(record.Body)
		require.NoError(t, err, "length %d", n)
	}
}

func TestAnEventDecodesToBothStatesOfEveryField(t *testing.T) {
	event := &Event{
		Type: EventTicketTransferred, OccurredAt: time.Unix(1, 0).UTC(), RecordedAt: time.Unix(2, 0).UTC(),
		Actor: "a\"", OnBehalfOf: new("b"), CorrelationID: "c", Command: "transfer", Reason: new("line\nbreak"),
		Was: *filled[Entities](1), Entities: *filled[Entities](2),
	}
	for _, change := range event.Changes() {
		change.Is.seal()
	}
	record := NewRecord(event)
	record.Number(99128)

	decoded, err := DecodeEvent(record.Body)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(record.Body, new(Event), json.RejectUnknownMembers(true)))
	require.Equal(t, string(record.Body), string(MustMarshal(decoded)))
	require.EqualValues(t, 99128, decoded.Sequence)
	require.Len(t, decoded.Changes(), 4)
	for i, change := range decoded.Changes() {
		require.Empty(t, string(Differences(change.Was, event.Changes()[i].Was)))
		require.Empty(t, string(Differences(change.Is, event.Changes()[i].Is)))
		require.NotEmpty(t, Differences(change.Was, change.Is))
	}
}
