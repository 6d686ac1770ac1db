package eventlog

import (
	"slices"

	"allot/internal/desk"
)

// A node's windows share maxWindowBytes of stored JSON, which is about four times that decoded.
const (
	maxWindowBytes = 2 << 20
	minWindowBytes = 64 << 10
)

// noWindow holds no position.
var noWindow = window{follows: desk.Position{Sequence: -1}}

// window is an unbroken run of records from one history. Slices of it are
// handed out, so a record is never overwritten in place.
type window struct {
	follows desk.Position
	records []*desk.Record
	bytes   int
}

func (w *window) end() int64 { return w.follows.Sequence + int64(len(w.records)) }

// after returns the records that follow a position, if the window holds that position.
func (w *window) after(at desk.Position) (records []*desk.Record, held bool) {
	if at.Sequence < w.follows.Sequence || at.Sequence > w.end() {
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

// add extends the window with a run that joins it, or moves to a newer run that doesn't.
func (w *window) add(follows desk.Position, records []*desk.Record, limit int) {
	if records[len(records)-1].Sequence <= w.end() {
		return
	}
	known, held := w.after(follows)
	if held && (len(known) == 0 || known[len(known)-1].Position == records[len(known)-1].Position) {
		records = records[len(known):]
	} else {
		*w = window{follows: follows}
	}
	w.records = append(w.records, records...)
	for _, record := range records {
		w.bytes += record.Size
	}
	if w.bytes <= limit {
		return
	}
	for w.bytes > limit*3/4 {
		w.follows, w.bytes, w.records = w.records[0].Position, w.bytes-w.records[0].Size, w.records[1:]
	}
	w.records = slices.Clone(w.records) // Lets go of the ones dropped.
}
