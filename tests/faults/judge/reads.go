package judge

import (
	"net/http"
	"slices"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// clockSlack covers Redis's wall clock being slewed against the harness's monotonic one.
const clockSlack = 5 * time.Millisecond

func checkHonestWatermark(r *record, f *model.Finding) {
	for _, read := range r.Reads {
		mark := read.Projection
		if !read.shows() && read.Status != http.StatusAccepted {
			continue
		}
		// The lag was measured after the call, so the source claims to have been complete no earlier than this.
		lag := time.Duration(mark.LagSeconds * float64(time.Second))
		if token := r.acknowledged(read.Call.Add(-lag - clockSlack)); f.Fails(token <= mark.Sequence && (mark.Stale || lag <= time.Second)) {
			f.Say("a read of %s claimed a lag of %v (stale: %t) at watermark %d, when %d had been acknowledged longer ago",
				read.Target, lag, mark.Stale, mark.Sequence, token)
		}
		complete := mark.Sequence
		if mark.IncompleteAfter != nil {
			complete = min(complete, *mark.IncompleteAfter)
		}
		if read.shows() && f.Fails(mark.Sequence <= r.Head && r.noOlder(read, complete)) {
			f.Say("the %s showed %v %v at watermark %d, where the log has %v", mark.Source, read.First(), read.Items, complete, r.at(read.Target, complete))
		}
	}
}

func checkReadYourWrites(r *record, f *model.Finding) {
	for _, read := range r.Reads {
		token, mark := read.Freshness.MinSequence, read.Projection
		switch {
		case token == 0:
		case read.Code == client.UnknownSequence:
			f.Say("the token %d, which a command had answered with, was refused as unknown", token)
		case !read.shows(), read.Freshness.OnLag == client.ServeStale && mark.Stale:
		case f.Fails(mark.Sequence >= token && r.noOlder(read, token)):
			f.Say("with the token %d the %s showed %v at watermark %d, where the log has %v", token, mark.Source, read.First(), mark.Sequence, r.at(read.Target, token))
		}
	}
}

// noOlder reports whether all that a read shows was once true, at the sequence or later.
func (r *record) noOlder(read Read, sequence int64) bool {
	fresh := func(entity model.Entity) bool {
		_, logged := r.since(entity)
		return logged && entity.Revision() >= r.at(entity.ID, sequence).Revision()
	}
	shown := read.First()
	if read.Status == http.StatusNotFound {
		return !r.at(read.Target, sequence).Exists()
	}
	if shown.ID != read.Target || !fresh(shown) {
		return false
	}
	// The assignee's update_id vouches for the list.
	since, _ := r.since(shown)
	return !read.Held || slices.EqualFunc(read.Items, r.held(shown.ID, since), func(item, held model.Entity) bool { return item.ID == held.ID && fresh(item) })
}
