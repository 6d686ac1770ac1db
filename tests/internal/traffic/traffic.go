// Package traffic keeps a deployment busy while a test does something to it,
// and then audits it from outside.
package traffic

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/audit"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

const (
	prefix = "traffic-"
	// holder takes every ticket, so all commands contend for one row.
	holder     = prefix + "holder"
	retryPause = 20 * time.Millisecond
)

// Traffic is a set of callers. Each creates a ticket for the same assignee,
// closes it, and reads it back after both. A 503 is retried under the same key.
type Traffic struct {
	// Retries counts the 503s.
	Retries atomic.Int64
	// ModelReads and OwnerReads count eventual reads of a list, by who answered.
	ModelReads, OwnerReads atomic.Int64

	t            testing.TB
	api          *client.Client
	audit        *audit.Audit
	acknowledged []atomic.Int64
	stop         func()
}

// Start runs one caller on each client given, until Finish.
func Start(t testing.TB, callers ...*client.Client) *Traffic {
	t.Helper()
	tr := &Traffic{t: t, api: callers[0], audit: audit.New(prefix, 0), acknowledged: make([]atomic.Int64, len(callers))}
	_, err := tr.api.CreateAssignee(t.Context(), client.NewAssignee{ID: holder, Capacity: new(len(callers))})
	require.NoError(t, err)

	var (
		running  sync.WaitGroup
		stopping atomic.Bool
	)
	for i, api := range callers {
		running.Go(func() {
			for n := 0; !stopping.Load(); n++ {
				if err := tr.round(api, i, fmt.Sprintf("%s%d-%d", prefix, i, n)); err != nil {
					if t.Context().Err() == nil {
						t.Errorf("caller %d: %v", i, err)
					}
					return
				}
			}
		})
	}
	tr.stop = func() {
		stopping.Store(true)
		running.Wait()
	}
	t.Cleanup(tr.stop)
	return tr
}

func (tr *Traffic) round(api *client.Client, caller int, id string) error {
	ctx := tr.t.Context()
	for i, command := range []func(client.Header) (client.Result, error){
		func(key client.Header) (client.Result, error) {
			return api.CreateTicket(ctx, client.NewTicket{ID: id, Holder: client.IfRoom(holder)}, key)
		},
		func(key client.Header) (client.Result, error) { return api.Close(ctx, id, client.Change{}, key) },
	} {
		key := client.IdempotencyKey(id + "/" + strconv.Itoa(i))
		result, err := retry(tr, func() (client.Result, error) { return command(key) })
		if err != nil {
			return fmt.Errorf("command %s: %w", key.Value, err)
		}
		tr.audit.Acknowledge(result, nil)
		tr.acknowledged[caller].Add(1)
		if err := tr.readBack(ctx, api, result); err != nil {
			return err
		}
	}
	return nil
}

// readBack relies on the caller being the ticket's only writer.
func (tr *Traffic) readBack(ctx context.Context, api *client.Client, written client.Result) error {
	id, version := written.Ticket.ID, written.Ticket.Version
	eventual, err := retry(tr, func() (client.TicketView, error) { return api.Ticket(ctx, id, client.Freshness{}) })
	if err != nil {
		return fmt.Errorf("read %s: %w", id, err)
	}
	if eventual.Projection.Sequence >= written.Sequence && eventual.Ticket.Version != version {
		return fmt.Errorf("HonestWatermark: %s has version %d from sequence %d, but was read as %+v", id, version, written.Sequence, eventual)
	}

	// Not waiting keeps the callers writing while the read model is behind.
	token := client.Freshness{MinSequence: written.Sequence, Wait: new(time.Duration(0))}
	own, err := retry(tr, func() (client.TicketView, error) { return api.Ticket(ctx, id, token) })
	if err != nil {
		return fmt.Errorf("read %s with a token: %w", id, err)
	}
	if own.Ticket.Version != version {
		return fmt.Errorf("ReadYourWrites: %s has version %d, but was read as %+v", id, version, own)
	}

	held, err := retry(tr, func() (client.Page[client.Ticket], error) {
		return api.Tickets(ctx, client.TicketFilter{AssigneeID: holder}, client.Paging{}, client.Freshness{})
	})
	if err != nil {
		return fmt.Errorf("list: %w", err)
	}
	if held.Assignee.Load != len(held.Items) {
		return fmt.Errorf("SingleHolder: a load of %d came with %d tickets at %+v", held.Assignee.Load, len(held.Items), held.Projection)
	}
	if held.Projection.Source == client.FromReadModel {
		tr.ModelReads.Add(1)
	} else {
		tr.OwnerReads.Add(1)
	}
	return nil
}

func retry[T any](tr *Traffic, call func() (T, error)) (T, error) {
	for deadline := time.Now().Add(rig.Patience); ; time.Sleep(retryPause) {
		answer, err := call()
		transient := slices.Contains([]client.Code{client.Overloaded, client.Unavailable, client.OutcomeUnknown}, client.CodeOf(err))
		if !transient || time.Now().After(deadline) {
			return answer, err
		}
		tr.Retries.Add(1)
	}
}

// Acknowledged is how many commands each caller has had acknowledged.
func (tr *Traffic) Acknowledged() []int64 {
	counts := make([]int64, len(tr.acknowledged))
	for i := range counts {
		counts[i] = tr.acknowledged[i].Load()
	}
	return counts
}

// Await returns once every caller has had n more commands acknowledged.
func (tr *Traffic) Await(n int64) {
	tr.t.Helper()
	for i, before := range tr.Acknowledged() {
		rig.Await(tr.t, "commands to be acknowledged", func() bool {
			require.False(tr.t, tr.t.Failed(), "a caller has failed")
			return tr.acknowledged[i].Load() >= before+n
		})
	}
}

// Finish stops the callers. It fails unless the log holds all that was
// acknowledged and keeps the guarantees, and both stores agree with it.
func (tr *Traffic) Finish() {
	tr.t.Helper()
	tr.stop()
	for event, err := range tr.api.Log(tr.t.Context(), 0, client.EventFilter{}) {
		require.NoError(tr.t, err)
		tr.audit.Fold(event)
	}
	tr.audit.EndOfLog()
	require.NoError(tr.t, tr.audit.Compare(tr.t.Context(), tr.api, func() {}))
	require.Empty(tr.t, tr.audit.Violations())
}
