package erasure

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// A failover can be quicker than a node's next check. Here the old keys come back as every connection ends.
func TestAFailoverJustAfterAnErasureServesNothingErased(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	ctx := t.Context()
	for range 4 {
		secret := w.mark(ofTicket)
		id := rig.Must(w.CreateTicket(ctx, client.NewTicket{Subject: secret})).Ticket.ID
		token := rig.Must(w.Close(ctx, id, client.Change{})).Sequence
		for _, node := range w.nodes {
			rig.Await(t, "the read model to be served", func() bool {
				return rig.Must(node.Ticket(ctx, id, client.Freshness{MinSequence: token})).Projection.Source == client.FromReadModel
			})
		}
		replica := map[string]string{}
		for _, key := range append(w.redis.Keys(ctx, "*:live").Val(), w.redis.Keys(ctx, "*:ticket:"+id).Val()...) {
			replica[key] = w.redis.Get(ctx, key).Val()
		}
		require.Contains(t, asJSON(replica), secret)

		w.await(w.started(w.EraseTicket(ctx, id)))
		rig.Must(w.redis.TxPipelined(ctx, func(tx redis.Pipeliner) error {
			tx.MSet(ctx, replica)
			return tx.ClientKillByFilter(ctx, "TYPE", "normal").Err()
		}))
		for _, node := range w.nodes {
			require.NotContains(t, string(w.get(node, client.TicketPath(id)+"?on_lag=stale")), secret)
		}
	}
}
