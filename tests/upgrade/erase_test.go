package upgrade

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestWhatFormat1StoredIsErased(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	ctx := t.Context()
	everything := func() string {
		all := fmt.Sprint(rig.DumpPostgres(t, d.DB), rig.DumpRedis(t, d.Redis))
		for _, path := range []string{"/v1/events?limit=1000", "/v1/tickets", "/v1/assignees?status=removed", "/v1/admin/dead-letters"} {
			all += string(rig.Must(d.Do(ctx, "GET", path, nil)).Body)
		}
		for _, e := range f.Commands {
			got := rig.Must(d.WithKey(f.Keys[e.As]).Do(ctx, e.Method, e.Path, []byte(e.Body), client.IdempotencyKey(e.IdempotencyKey)))
			require.True(t, got.Replayed && got.HTTPStatus == e.Status, "%s %s: %s", e.Method, e.Path, got.Body)
			all += string(got.Body)
		}
		return all
	}
	// A subject, attributes, an actor, a reason, a name and two ids.
	erased := []string{`It's`, `long long`, `12345678901234567890`, `Maria`, `spam`, `Ana Ñ`, `\bana\b`, `\bdi\b`}
	before := everything()
	for _, pattern := range erased {
		require.Regexp(t, pattern, before)
	}

	rig.Must(d.Close(ctx, "large", client.Change{}))
	rig.Must(d.RemoveAssignee(ctx, "ana", client.Note{}))
	for _, started := range []client.AdminJobView{
		rig.Must(d.EraseTicket(ctx, "large")), rig.Must(d.EraseTicket(ctx, "closed")), rig.Must(d.EraseTicket(ctx, "cancelled")),
		rig.Must(d.EraseAssignee(ctx, "ana")), rig.Must(d.EraseAssignee(ctx, "di")),
	} {
		rig.Await(t, "the erasure", func() bool { return rig.Must(d.AdminJob(ctx, started.Job.ID)).Job.State == "done" })
	}
	after := everything()
	for _, pattern := range erased {
		require.Empty(t, regexp.MustCompile(`.{0,100}`+pattern+`.{0,100}`).FindAllString(after, 3))
	}
	require.Contains(t, after, "Printer")
	d.Settle()
	d.RequireSound()
}
