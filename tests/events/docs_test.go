package events

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

const eventsPage = "../../docs/events.md"

func TestEveryEventTypeIsDocumented(t *testing.T) {
	var documented []desk.EventType
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\.\\w+)` \\|").FindAllSubmatch(rig.Must(os.ReadFile(eventsPage)), -1) {
		documented = append(documented, desk.EventType(row[1]))
	}
	require.ElementsMatch(t, desk.EventTypes, documented)
}

func TestTheDocumentedEventHasTheFieldsOfARealOne(t *testing.T) {
	t.Parallel()
	example := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(rig.Must(os.ReadFile(eventsPage)))[1]
	record := new(desk.Record)
	record.Decode(example)
	_, err := record.Event()
	require.NoError(t, err)

	d := rig.New(t)
	rig.Must(d.CreateAssignee(t.Context(), client.NewAssignee{ID: "ana"}))
	rig.Must(d.CreateTicket(t.Context(), client.NewTicket{Holder: client.IfRoom("ana")}))
	listed := rig.Must(d.Do(t.Context(), http.MethodGet, "/v1/events?type=ticket.assigned", nil))
	var page struct{ Items []json.RawMessage }
	require.NoError(t, json.Unmarshal(listed.Body, &page))

	documented, served := members(t, example), members(t, page.Items[0])
	require.ElementsMatch(t, names(served), names(documented))
	for _, entity := range []string{"ticket", "assignee"} {
		require.ElementsMatch(t, names(members(t, served[entity])), names(members(t, documented[entity])), entity)
	}
}

func members(t *testing.T, object []byte) (found map[string]json.RawMessage) {
	require.NoError(t, json.Unmarshal(object, &found))
	return found
}

func names(members map[string]json.RawMessage) []string { return slices.Collect(maps.Keys(members)) }
