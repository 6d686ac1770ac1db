package eventlog

import (
	"slices"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// A node's windows share maxWindowBytes of stored JSON, which is about eight times that decoded.
const (
	maxWindowBytes = 2 << 20
	minWindowBytes = 64 << 10
	maxBeyond      = 64
)

// noWindow holds no position.
var noWindow = window{run: run{follows: desk.Position{Sequence: -1}}}

// run is unbroken records from one history. Slices of it are handed out, so a record is never overwritten in place.
type run struct {
	follows desk.Position
	records []*desk.Record
}

// window is the newest run that readers have needed.
type window struct {
	run
	// beyond has this node's later commits, each after a gap that another node has filled. Only the gaps need fetching.
	beyond []run
	// bytes counts those too.
	bytes int
}

func windowAt(position desk.Position) window { return window{run: run{follows: position}} }

func (r run) end() int64 { return r.follows.Sequence + int64(len(r.records)) }

func (r run) size() (size int) {
	for _, record := range r.records {
		size += record.Size
	}
	return size
}

// lacks returns how many records after a sequence are worth fetching.
func (w *window) lacks(after int64) int {
	if after == w.end() && len(w.beyond) > 0 {
		return int(min(PageSize, w.beyond[0].follows.Sequence-after))
	}
	return PageSize
}

// after returns the records that follow a position, if the window holds that position.
func (w *window) after(at desk.Position) (records []*desk.Record, held bool) {
	// Until a gap is filled, nothing shows that the head is of this history, so no position is taken on trust.
	if at.Sequence < w.follows.Sequence || at.Sequence > w.end() || at.EventID == uuid.Nil && len(w.beyond) > 0 {
		return nil, false
	}
	i, here := at.Sequence-w.follows.Sequence, w.follows
	if i > 0 {
		here = w.records[i-1].Position
	}
	if !agree(at.EventID, here.EventID) {
		return nil, false
	}
	return slices.Clip(w.records[i:]), true
}

// add extends the window with a run that joins it. It keeps a newer one that doesn't, and moves there if nobody fills the gap in time.
func (w *window) add(follows desk.Position, records []*desk.Record, limit int) {
	next := run{follows, records}
	switch n := len(w.beyond); {
	case next.end() <= w.end():
		return
	case follows.Sequence <= w.end():
		w.join(next)
	case n > 0 && follows.Sequence < w.beyond[n-1].end():
		return
	case w.follows.Sequence >= 0 && n < maxBeyond && follows.Sequence-w.end() <= PageSize:
		w.beyond, w.bytes = append(w.beyond, next), w.bytes+next.size()
	default:
		*w = windowAt(follows)
		w.join(next)
	}
	w.joinBeyond()
	w.trim(limit)
}

// joinBeyond leaves a gap before whatever is still beyond.
func (w *window) joinBeyond() {
	for len(w.beyond) > 0 && w.beyond[0].follows.Sequence <= w.end() {
		next := w.beyond[0]
		if w.beyond, w.bytes = slices.Delete(w.beyond, 0, 1), w.bytes-next.size(); next.end() > w.end() {
			w.join(next)
		}
	}
}

// join takes a run that starts within the window or before it, and ends after it. One from another history takes its place.
func (w *window) join(next run) {
	known, held := w.after(next.follows)
	if held && (len(known) == 0 || known[len(known)-1].Position == next.records[len(known)-1].Position) {
		next.records = next.records[len(known):]
	} else {
		*w = windowAt(next.follows)
	}
	w.records, w.bytes = append(w.records, next.records...), w.bytes+next.size()
}

func (w *window) trim(limit int) {
	if w.bytes <= limit {
		return
	}
	for w.bytes > limit*3/4 {
		if len(w.records) == 0 {
			w.follows = w.beyond[0].follows
			w.joinBeyond()
		}
		w.follows, w.bytes, w.records = w.records[0].Position, w.bytes-w.records[0].Size, w.records[1:]
	}
	w.records = slices.Clone(w.records) // Lets go of the ones dropped.
}
