package desk

import (
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
		case *Flag:
			*value = FlagOf(n == 1)
		case *Mode:
			*value = either(n == 1, "", Pull)
		case *Order:
			*value = either(n == 1, "", ByDue)
		case *AwayRule:
			*value = either(n == 1, ReleaseOffers, ReleaseAll)
		case *Weekday:
			*value = weekdays[n]
		case *Clock:
			*value = Clock("0" + strconv.Itoa(n) + ":30")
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
			case reflect.Map:
				key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
				fill(key)
				fill(item)
				v.Set(reflect.MakeMap(v.Type()))
				v.SetMapIndex(key, item)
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

func everyKind(n int) []Entity {
	return []Entity{filled[Assignee](n), filled[Ticket](n), filled[Queue](n), filled[Schedule](n), filled[Settings](n)}
}

func TestEntitiesAreServedAsTheLibraryWouldWithoutTheirBookkeeping(t *testing.T) {
	for _, entity := range append(everyKind(2), new(Assignee), new(Ticket), new(Queue), new(Schedule), new(Settings)) {
		var want map[string]jsontext.Value
		require.NoError(t, json.Unmarshal(MustMarshal(entity), &want))
		for field := range reflect.TypeOf(entity).Elem().Fields() {
			if field.Tag.Get("served") == "no" {
				delete(want, field.Tag.Get("json"))
			}
		}
		require.JSONEq(t, string(MustMarshal(want)), string(JSON(entity)))
		require.Equal(t, string(JSON(entity)), string(MustMarshal(entity, AsServed)))
	}
}

func TestWhatFormat1StoredHasTheNewFieldsAtTheirDefaults(t *testing.T) {
	for kind, want := range map[Kind][]string{
		KindAssignee: {`"present":true`, `"on_shift":true`, `"channel_limits":{}`, `"presence_timeout_seconds":null`},
		KindQueue:    {`"mode":"push"`, `"release_when_away":"none"`, `"steps":[]`, `"targets":{}`},
		KindTicket:   {`"channel":null`, `"overdue":false`},
		KindSettings: {`"order":"priority"`},
	} {
		entity, err := DecodeEntity(kind, []byte(`{"id":"x"}`))
		require.NoError(t, err)
		for _, member := range want {
			require.Contains(t, string(JSON(entity)), member)
		}
	}
}

func TestTheStoredFormLeavesOutDefaultsAndLosesNothing(t *testing.T) {
	bare := &Ticket{ID: "T-1", Status: TicketOpen, Skills: []ID{}}
	require.JSONEq(t, `{"id":"T-1","status":"open"}`, string(fields.AppendSet(nil, bare)))
	for _, entity := range append(everyKind(2), bare, &Queue{ID: "q", OverflowAfterSeconds: new(Int(0))}) {
		read, err := DecodeEntity(entity.Ref().Kind, fields.AppendSet(nil, entity))
		require.NoError(t, err)
		require.Equal(t, string(MustMarshal(entity)), string(MustMarshal(read)))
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
	described.Describe(fields.Served)
	require.Equal(t, string(MustMarshal(&described, AsServed)), string(record.Line()))

	require.NotContains(t, string(record.Line()), "given_back")

	described.Describe(fields.Whole)
	packed := event.AppendPacked(nil)
	require.Contains(t, string(packed), `{"@":"1970-01-01T00:00:02Z","o":1000000,`)
	for _, stored := range [][]byte{fields.AppendSet(nil, &described), packed} {
		read := &Record{Position: record.Position, Type: record.Type}
		read.Decode(stored)
		decoded, err := read.Event()
		require.NoError(t, err)
		require.Equal(t, string(record.Line()), string(read.Line()))
		require.Len(t, decoded.Changes(), 6)
		for i, change := range decoded.Changes() {
			require.Empty(t, string(Differences(change.Was, event.Changes()[i].Was)))
			require.Empty(t, string(Differences(change.Is, event.Changes()[i].Is)))
			require.NotEmpty(t, Differences(change.Was, change.Is))
		}
	}
}

// Stored events are never rewritten, so no short name may change.
func TestAPackedEventOfFormat2StaysReadable(t *testing.T) {
	record := &Record{Position: Position{Sequence: 7}, Type: EventTicketTransferred}
	record.Decode([]byte(`{"@":"2026-03-01T09:30:00Z","o":-1,"actor":"me","r":"R","c":"transfer",
		"t":{"id":"T","j":"Hi","p":"low","s":"assigned","a":"A","l":"L","v":3,"c":2000000,"u":0,"q":"Q","w":2,"e":1000000,"b":[{"by":"B","at":5}],"g":true},
		"a":{"id":"A","s":"available","c":4,"l":2,"u":9},"p":{"id":"P","s":"away","u":1},"b":{"t":{"a":"P","u":7},"a":{"l":0},"p":{"l":2}}}`))
	for _, member := range []string{
		`"occurred_at":"2026-03-01T09:30:00.000001Z"`, `"correlation_id":"R","command":"transfer"`,
		`"ticket":{"id":"T","subject":"Hi","priority":"low","status":"assigned","assignee_id":"A","last_assignee_id":"L"`,
		`"version":3,"created_at":"2026-03-01T09:29:58Z","updated_at":"2026-03-01T09:30:00Z","queue_id":"Q"`,
		`"weight":2,"queued_at":"2026-03-01T09:29:59Z"`, `"passed_by":[{"assignee_id":"B","at":"2026-03-01T09:29:59.999995Z"}]`,
		`"status":"available","capacity":4,"load":2,"update_id":9`, `"previous_assignee":{"id":"P"`,
		`"before":{"ticket":{"assignee_id":"P","updated_at":"2026-03-01T09:29:59.999993Z"},"assignee":{"load":0},"previous_assignee":{"load":2}}`,
	} {
		require.Contains(t, string(record.Line()), member)
	}
	require.True(t, record.event.Ticket.GivenBack)
}

func TestDamagedDocumentsAreRefused(t *testing.T) {
	for _, doc := range []string{
		``, `[]`, `{"id":"T"} {}`, `{"id":"T"`, `{"id":"T","id":"U"}`, `{"version":1,"v":1}`, `{"v":1.5}`, `{"v":"1"}`, `{"s":"lost"}`, `{"j":1}`,
		`{"c":5}`, `{"c":"never"}`, `{"b":{}}`, `{"b":[1]}`, `{"b":[`, `{"overdue":1}`, "{\"j\":\"\xff\"}",
	} {
		_, err := DecodeEntity(KindTicket, []byte(doc))
		require.Error(t, err, doc)
	}
}

// FuzzStoredEvent holds that whatever can be read is written, and read again, as the same event.
func FuzzStoredEvent(f *testing.F) {
	event := &Event{RecordedAt: time.Unix(2, 0).UTC(), Was: *filled[Entities](1), Entities: *filled[Entities](2)}
	f.Add(event.AppendPacked(nil))
	f.Add([]byte(`{"@":"2026-03-01T09:30:00Z","o":-1,"t":{"id":"T","s":"open","p":"low","c":9,"b":[{"by":"B","at":5}]},"b":{"t":{"u":7}}}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		first, second := &Record{Type: "any"}, &Record{Type: "any"}
		if first.Decode(stored); first.err != nil {
			return
		}
		// Only damage leaves an enum empty in an entity that has changed.
		if second.Decode(first.event.AppendPacked(nil)); second.err != nil {
			require.ErrorContains(t, second.err, `not ""`)
			return
		}
		second.event.Sequence, second.event.ID, second.event.Type = first.event.Sequence, first.event.ID, first.event.Type
		require.Equal(t, string(first.Line()), string(second.Line()))
	})
}
