package desk

import (
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/fields"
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

func TestEntitiesAreEncodedAsTheLibraryWould(t *testing.T) {
	for _, entity := range []Entity{new(Assignee), filled[Assignee](2), new(Ticket), filled[Ticket](2), new(Queue), filled[Queue](2)} {
		require.Equal(t, string(MustMarshal(entity)), string(JSON(entity)))
	}
}

func TestTheStoredFormLeavesOutDefaultsAndLosesNothing(t *testing.T) {
	bare := &Ticket{ID: "T-1", Status: TicketOpen, Skills: []ID{}}
	require.JSONEq(t, `{"id":"T-1","status":"open"}`, string(fields.AppendSet(nil, bare)))
	for _, entity := range []Entity{bare, filled[Assignee](2), filled[Ticket](2), filled[Queue](2), &Queue{ID: "q", OverflowAfterSeconds: new(int64(0))}} {
		read, err := DecodeEntity(entity.Ref().Kind, fields.AppendSet(nil, entity))
		require.NoError(t, err)
		require.Equal(t, string(JSON(entity)), string(JSON(read)))
	}
}

func TestDifferencesGoByValue(t *testing.T) {
	require.Nil(t, Differences(filled[Ticket](2), filled[Ticket](2)))
	require.Nil(t, Differences(&Ticket{Skills: []ID{}}, &Ticket{}))
	require.JSONEq(t, `{"subject":null,"skills":["a"]}`, string(Differences(&Ticket{Skills: []ID{"a"}}, &Ticket{Subject: new(""), Skills: []ID{"b"}})))
}

func TestAnEventDecodesToBothStatesOfEveryField(t *testing.T) {
	event := &Event{
		Type: EventTicketTransferred, OccurredAt: time.Unix(1, 0).UTC(), RecordedAt: time.Unix(2, 0).UTC(),
		Actor: "a\"", OnBehalfOf: new("b"), CorrelationID: "c", Command: "transfer", Reason: new("line\nbreak"),
		Was: *filled[Entities](1), Entities: *filled[Entities](2),
	}
	record := NewRecord(event)
	record.Number(99128)
	described := *event
	described.Describe()
	require.Equal(t, string(MustMarshal(&described)), string(record.Line()))

	read := new(Record)
	read.Decode(record.Line())
	decoded, err := read.Event()
	require.NoError(t, err)
	require.Equal(t, string(record.Line()), string(read.Line()))
	require.EqualValues(t, 99128, decoded.Sequence)
	require.Len(t, decoded.Changes(), 4)
	for i, change := range decoded.Changes() {
		require.Empty(t, string(Differences(change.Was, event.Changes()[i].Was)))
		require.Empty(t, string(Differences(change.Is, event.Changes()[i].Is)))
		require.NotEmpty(t, Differences(change.Was, change.Is))
	}
}
