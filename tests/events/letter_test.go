package events

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestADeadLetterNamesTheEntityOfAnyKind(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t, allowLoopback), t.Context()
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "support"}))
	rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: "nights"}))
	rig.Must(d.UpdateSettings(ctx, client.SettingsPatch{Order: client.Set(client.ByDue)}))
	r := listen(t, d.Node, func(w http.ResponseWriter, _ attempt) { w.WriteHeader(http.StatusBadRequest) }).subscribe(from(0, 1))
	r.awaitPosition(3)

	var ids []string
	for _, letter := range r.deadLetters() {
		ids = append(ids, letter.AggregateID)
		require.EqualValues(t, 1, letter.SourceVersion, letter.EventType)
	}
	require.Equal(t, []string{"support", "nights", ""}, ids, "the settings have no id")
}
