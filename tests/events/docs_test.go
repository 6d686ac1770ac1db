package events

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/tests/internal/rig"
)

func TestEveryEventTypeIsDocumentedWithAPayload(t *testing.T) {
	page := rig.Must(os.ReadFile("../../docs/events.md"))
	var documented []desk.EventType
	for _, section := range regexp.MustCompile("(?s)\n### `([^`]+)`\n.*?```json\n(.*?)```").FindAllSubmatch(page, -1) {
		event, err := desk.DecodeEvent(section[2])
		require.NoError(t, err, "%s", section[1])
		require.EqualValues(t, section[1], event.Type)
		documented = append(documented, event.Type)
	}
	require.ElementsMatch(t, desk.EventTypes, documented)
}
