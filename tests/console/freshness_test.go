package console_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestOwnWritesShowAndLateEventsDoNotUndoThem(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	wire := newWire(t, desk.URL())
	p := signedIn(t, wire.URL)
	p.see(".top .watermark", "Read model #5 ")
	p.lose(marks, "Syncing")

	// From here neither the stream nor the read model tells the page anything.
	wire.upTo.Store(5)
	require.NoError(t, desk.PauseReplicator(ctx))
	p.press(ana, "T-1")
	p.see("dialog", "Holder Ana")
	rig.Must(desk.UpdateTicket(ctx, "T-1", client.TicketPatch{Subject: client.Set("Renamed")}))
	rig.Must(desk.UpdateAssignee(ctx, "bo", client.AssigneePatch{Capacity: client.Set(7)}))
	p.press("dialog", "Close ticket")
	p.see(notice, "Nothing was changed. T-1 changed after you looked, and is now assigned to Ana.")
	p.press("dialog", "Close ticket")
	p.see(notice, "T-1 is closed.")
	p.press("dialog header", "")

	t.Log("Bo has changed unseen, which is no reason to refuse a change of status")
	p.press(bo, "Set away")
	p.see(bo, "away", "0 of 7")
	p.see(".counts", "Assigned 0", "Closed 1")
	p.see(".top .freshness", "Live #5 Read model #5 ", "Syncing Paused Answered by Postgres")

	wire.upTo.Store(7)
	p.see(".top .feed", "Live #7")
	require.Equal(t, "Bo away bo · away until set available 0 of 7 Set available", rig.Must(p.text(bo)))
	require.Equal(t, "Ana ana · update_id 2 0 of 2 Set away", rig.Must(p.text(ana)))

	p.press("nav", "Operate")
	p.press("#replicator", "Resume")
	p.see(".top .watermark", "Read model #9 ")
	p.lose(marks, "Syncing")
	p.lose(marks, "Postgres")
}

func TestThePageOutlivesOutages(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	wire := newWire(t, desk.URL())
	p := signedIn(t, wire.URL)

	wire.cut()
	p.see("body", "Offline", "Read model unknown", "as it was last seen", "Ana")
	p.press(bo, "Set away")
	p.see(toast, "may or may not have been done")
	rig.Must(desk.UpdateAssignee(ctx, "ana", client.AssigneePatch{Name: client.Set("Ana Maria")}))
	wire.mend()
	p.see(ana, "Ana Maria")
	p.lose("main", "last seen")

	// A log that is as long but has other events is what a restore from backup can leave.
	other := anaAndBo(t)
	rig.Must(other.UpdateAssignee(ctx, "ana", client.AssigneePatch{Name: client.Set("Ana Restored")}))
	wire.cut()
	wire.node.Store(rig.Must(url.Parse(other.URL())))
	wire.mend()
	p.see(ana, "Ana Restored")

	require.NoError(t, other.RedisServer.Stop())
	p.see(".top .freshness", "Live", "Read model unavailable", "Answered by Postgres")
	p.press(bo, "Set away")
	p.see(toast, "Bo is away.")
	p.see("#outage", "Redis is down. Commands and routing go on")
	p.open("#operate")
	p.see("#replicator", "stopped Redis is down")
	p.look("redis-down")
}

func TestThePageSaysThatPostgresIsDown(t *testing.T) {
	t.Parallel()
	rig.SkipOnCitus(t, "it closes one server's database")
	desk := anaAndBo(t)
	p := signedIn(t, desk.URL()+"/#operate")
	p.see("#replicator", "running")
	address := rig.Must(url.Parse(desk.Config.DatabaseURL))
	name := address.Path[1:]
	address.Path = "/postgres"
	server := rig.Must(sql.Open("postgres", address.String()))
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	allow := func(allowed bool) {
		rig.Must(server.Exec(fmt.Sprintf(`ALTER DATABASE %s ALLOW_CONNECTIONS %t`, pq.QuoteIdentifier(name), allowed)))
	}
	allow(false)
	rig.Must(server.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1`, name))
	p.see("#outage", "Postgres is down. Nothing can be changed")
	p.lose("body", "Live")
	p.lose("body", "running")
	allow(true)
	p.see("body", "Live", "running")
	p.lose("body", "is down")
}
