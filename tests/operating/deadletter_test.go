package operating

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// poisoned is an event that the replicator could not read.
type poisoned struct {
	client.Result
	letter        client.DeadLetter
	body, damaged string
}

// poison changes T-2's subject, which no index or size shows, and damages that event before the replicator reads it.
func (d desk) poison() (p poisoned) {
	d.t.Helper()
	ctx := d.t.Context()
	d.pause()
	subject := fmt.Sprintf("Changed after %d", d.state().Head)
	p.Result = rig.Must(d.UpdateTicket(ctx, "T-2", client.TicketPatch{Subject: client.Set(subject)}, client.RequestID("the-request")))
	const read = `SELECT body FROM allot_events WHERE sequence = $1`
	require.NoError(d.t, d.DB.QueryRow(read, p.Sequence).Scan(&p.body))
	d.tamper(`UPDATE allot_events SET body = replace(body, '"o":0', '"o":"never"') WHERE sequence = $1`, p.Sequence)
	require.NoError(d.t, d.DB.QueryRow(read, p.Sequence).Scan(&p.damaged))
	d.restart()
	d.resume()
	d.Settle()
	letters := rig.Must(d.DeadLetters(ctx)).Items
	require.NotEmpty(d.t, letters)
	p.letter = letters[len(letters)-1]
	return p
}

func (d desk) cure(p poisoned) {
	d.tamper(`UPDATE allot_events SET body = $1 WHERE sequence = $2`, p.body, p.Sequence)
}

func (d desk) hole() *int64 { return d.state().Items[0].Projection.IncompleteAfter }

func (d desk) requireWhole() {
	d.t.Helper()
	require.Nil(d.t, d.hole())
	require.Empty(d.t, rig.Must(d.DeadLetters(d.t.Context())).Items)
	require.Zero(d.t, d.requireTrueAnswers())
	d.requireRepair(0)
}

func TestAPoisonEventIsDeadLetteredAndReplayed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx, p := t.Context(), d.poison()

	var eventID string
	require.NoError(t, d.DB.QueryRow(`SELECT id FROM allot_events WHERE sequence = $1`, p.Sequence).Scan(&eventID))
	require.Equal(t, client.DeadLetter{
		ID: "1", Consumer: "replicator", Sequence: p.Sequence, EventID: eventID, EventType: client.EventTicketUpdated,
		AggregateID: "T-2", SourceVersion: 2, Attempts: 1, CorrelationID: "the-request",
		PayloadHash: fmt.Sprintf("%x", sha256.Sum256([]byte(p.damaged))),
		Reason:      p.letter.Reason, FirstFailedAt: p.letter.FirstFailedAt, LastFailedAt: p.letter.LastFailedAt,
	}, p.letter)
	require.Contains(t, p.letter.Reason, "occurred_at")
	require.WithinRange(t, p.letter.FirstFailedAt, p.Ticket.UpdatedAt, p.letter.LastFailedAt)
	require.EqualValues(t, 1, d.Sample(t, `allot_dead_letters{consumer="replicator"}`))

	t.Log("the stream goes on, and every answer shows the hole")
	later := rig.Must(d.Release(ctx, "T-1", client.Change{}))
	d.Settle()
	for _, query := range queries {
		_, projection := d.read(query)
		require.Equal(t, client.FromReadModel, projection.Source, query)
		require.Equal(t, later.Sequence, projection.Sequence, query)
		require.Equal(t, new(p.Sequence-1), projection.IncompleteAfter, query)
	}

	t.Log("a token beyond the hole is not met, and not waited for")
	hasty := d.WithTimeout(20 * time.Second)
	ask := func(token int64, onLag client.OnLag) client.TicketView {
		return rig.Must(hasty.Ticket(ctx, "T-2", client.Freshness{MinSequence: token, Wait: new(30 * time.Second), OnLag: onLag}))
	}
	require.Equal(t, client.FromReadModel, ask(p.Sequence-1, client.AskOwner).Projection.Source)
	require.Equal(t, *p.Ticket, ask(p.Sequence, client.AskOwner).Ticket)
	require.True(t, ask(later.Sequence, client.ServeStale).Projection.Stale)
	require.Equal(t, http.StatusAccepted, ask(later.Sequence, client.NotReady).HTTPStatus)

	t.Log("a replay that fails keeps the letter")
	require.NoError(t, d.ReplayDeadLetter(ctx, p.letter.ID))
	again := rig.Must(d.DeadLetters(ctx)).Items[0]
	require.Equal(t, 2, again.Attempts)
	require.Equal(t, p.letter.FirstFailedAt, again.FirstFailedAt)
	require.True(t, again.LastFailedAt.After(p.letter.LastFailedAt))
	require.NotNil(t, d.hole())

	t.Log("a replay never takes an entity back")
	rig.Must(d.Close(ctx, "T-2", client.Change{}))
	d.Settle()
	d.do("DEL", "ticket:T-2")
	d.cure(p)
	require.NoError(t, d.ReplayDeadLetter(ctx, p.letter.ID))
	d.requireWhole()
	d.RequireSound()

	require.Equal(t, client.InvalidState, client.CodeOf(d.ReplayDeadLetter(ctx, p.letter.ID)))
	require.Equal(t, client.InvalidState, client.CodeOf(d.SkipDeadLetter(ctx, p.letter.ID)))
	for _, id := range []client.DeadLetterID{"99", "x"} {
		require.Equal(t, client.NotFound, client.CodeOf(d.ReplayDeadLetter(ctx, id)))
	}
}

func TestEachWayOfClosingAHole(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for name, mend := range map[string]func(desk, poisoned){
		"replay": func(d desk, p poisoned) {
			d.cure(p)
			require.NoError(d.t, d.ReplayDeadLetter(d.t.Context(), p.letter.ID))
		},
		"skip": func(d desk, p poisoned) {
			d.pause()
			require.NoError(d.t, d.SkipDeadLetter(d.t.Context(), p.letter.ID))
			require.NotNil(d.t, d.hole(), "giving an event up doesn't make the read model whole")
			d.resume()
			rig.Await(d.t, "the hole to close", func() bool { return d.hole() == nil })
		},
		"reconcile": func(d desk, _ poisoned) { d.requireRepair(2) }, // The ticket, and the count of its event.
		"rebuild":   func(d desk, _ poisoned) { d.RebuildAndWait() },
	} {
		t.Run(name, func(t *testing.T) {
			d := d.in(t)
			mend(d, d.poison())
			d.requireWhole()
		})
	}
}

func TestHolesCloseOneByOne(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	first, second := d.poison(), d.poison()
	require.Equal(t, new(first.Sequence-1), d.hole())

	d.cure(first)
	require.NoError(t, d.ReplayDeadLetter(t.Context(), first.letter.ID))
	require.Equal(t, new(second.Sequence-1), d.hole())
	d.cure(second)
	require.NoError(t, d.ReplayDeadLetter(t.Context(), second.letter.ID))
	d.requireWhole()
}

// The ticket's state at the watermark is in no row and no readable event, so nothing can repair it.
func TestClosingAHoleLeavesNothingStale(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx, p := t.Context(), d.poison()
	d.pause()
	rig.Must(d.Close(ctx, "T-2", client.Change{}))

	_, err := d.Reconcile(ctx)
	view := rig.Must(d.Ticket(ctx, "T-2", client.Freshness{MinSequence: p.Sequence}))
	require.GreaterOrEqual(t, view.Ticket.Version, p.Ticket.Version, "ReadYourWrites, at %+v, after a reconciliation that ended with %v", view.Projection, err)

	d.resume()
	d.Settle()
	rig.Must(d.Reconcile(ctx))
	d.requireWhole()
}

func TestAnEventMissingFromTheLogIsNotPassedInSilence(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx := t.Context()
	d.pause()
	gone := rig.Must(d.UpdateTicket(ctx, "T-2", client.TicketPatch{Subject: client.Set("Changed")}))
	rig.Must(d.Release(ctx, "T-1", client.Change{}))
	d.tamper(`DELETE FROM allot_events WHERE sequence = $1`, gone.Sequence)
	d.restart()
	d.resume()
	d.Settle()
	require.Equal(t, *gone.Ticket, rig.Must(d.Ticket(ctx, "T-2", client.Freshness{MinSequence: gone.Sequence})).Ticket)
}
