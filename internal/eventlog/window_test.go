package eventlog

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

// history is a log whose index is the sequence. Element 0 is the position before the first event.
type history []*desk.Record

const largeSize = maxWindowBytes / 20

func (h history) grownTo(head int) history {
	for h = slices.Clip(h); len(h) <= head; {
		h = append(h, &desk.Record{Position: desk.Position{Sequence: int64(len(h)), EventID: uuid.New()}, Size: largeSize})
	}
	return h
}

// Runs arrive late, twice, overlapping, with gaps, and from both sides of a restore.
func TestAWindowIsOneUnbrokenHistory(t *testing.T) {
	const head, fork = 120, 40
	trunk := history{}.grownTo(fork)
	histories := []history{trunk.grownTo(head), trunk.grownTo(head)}
	served := 0
	for seed := range uint64(50) {
		r, w := rand.New(rand.NewPCG(seed, 0)), windowAt(trunk[0].Position)
		var handedOut, copied []*desk.Record
		for w.end() < head {
			h, after := histories[r.IntN(8)/7], min(max(0, int(w.end())-6+r.IntN(12)), head-1)
			w.add(h[after].Position, h[after+1:min(after+2+r.IntN(8), head+1)], maxWindowBytes)

			require.True(t, slices.Equal(copied, handedOut), "seed %d: a slice changed in a reader's hands", seed)
			size := w.size()
			for _, later := range w.beyond {
				size += later.size()
			}
			require.Equal(t, size, w.bytes, "seed %d", seed)
			require.Positive(t, w.lacks(w.end()), "seed %d", seed)
			require.LessOrEqual(t, w.bytes, maxWindowBytes, "seed %d", seed)
			at := h[r.IntN(int(w.end())+1)].Position
			records, held := w.after(at)
			require.True(t, !held || slices.ContainsFunc(histories, func(h history) bool {
				return h[at.Sequence].Position == at && slices.Equal(h[at.Sequence+1:w.end()+1], records)
			}), "seed %d: what follows %d is from no one history", seed, at.Sequence)
			handedOut, copied, served = records, slices.Clone(records), served+len(records)
		}
	}
	require.Greater(t, served, 1000)
}

func TestAWindowKnowsAPositionByItsEvent(t *testing.T) {
	h := history{}.grownTo(3)
	w := windowAt(h[1].Position)
	w.add(h[1].Position, h[2:], maxWindowBytes)
	for at, want := range map[desk.Position]bool{
		h[0].Position: false, h[1].Position: true, h[3].Position: true, {Sequence: 4}: false,
		{Sequence: 2}: true, {Sequence: 2, EventID: uuid.New()}: false,
	} {
		_, held := w.after(at)
		require.Equal(t, want, held, "%v", at)
	}
}

func TestAWindowLacksOnlyWhatOtherNodesCommitted(t *testing.T) {
	h := history{}.grownTo(9)
	w := windowAt(h[0].Position)
	w.add(h[2].Position, h[3:5], maxWindowBytes)
	w.add(h[7].Position, h[8:], maxWindowBytes)
	_, trusted := w.after(desk.Position{})
	require.False(t, trusted)
	for _, gap := range [][2]int{{0, 2}, {4, 3}} {
		after, n := gap[0], gap[1]
		require.Equal(t, n, w.lacks(int64(after)))
		w.add(h[after].Position, h[after+1:after+1+n], maxWindowBytes)
	}
	records, _ := w.after(h[0].Position)
	require.Equal(t, []*desk.Record(h[1:]), records)
	require.Equal(t, PageSize, w.lacks(9))
}

func TestAWindowThatOutgrowsAGapMovesPastIt(t *testing.T) {
	h := history{}.grownTo(26)
	w := windowAt(h[0].Position)
	for after := 1; after < 22; after += 7 {
		w.add(h[after].Position, h[after+1:after+8], maxWindowBytes)
	}
	require.EqualValues(t, 22, w.end())
	require.Empty(t, w.beyond)
}
