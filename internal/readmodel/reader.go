package readmodel

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"allot/internal/desk"
)

// maxShared is the most lookups in one MGET.
const maxShared = 256

// Reader is the part of a Model that can't write. Each read returns the
// watermark of the same instant, also with ErrMissing and ErrDamaged.
type Reader struct {
	model   *Model
	lookups chan *lookup
	stop    context.CancelFunc
	stopped <-chan struct{}
}

type lookup struct {
	key   string
	value string
	mark  Watermark
	err   error
	done  chan struct{}
}

// NewReader returns the handle for queries, which must be closed.
func (m *Model) NewReader() *Reader {
	ctx, stop := context.WithCancel(context.Background())
	r := &Reader{model: m, lookups: make(chan *lookup, maxShared), stop: stop, stopped: ctx.Done()}
	go r.serve(ctx)
	return r
}

// Close ends the reader.
func (r *Reader) Close() { r.stop() }

// serve answers all waiting lookups with one MGET, which costs Redis far less
// than a pipeline of one read of watermark and clock for each.
func (r *Reader) serve(ctx context.Context) {
	var (
		generation string
		shared     bool
	)
	for {
		var batch []*lookup
		select {
		case first := <-r.lookups:
			batch = append(batch, first)
		case <-ctx.Done():
			return
		}
		// After a shared read more are likely on their way, and letting their handlers run first saves round trips.
		for had := 0; had < len(batch) && len(batch) < maxShared; {
			if had = len(batch); shared {
				runtime.Gosched()
			}
			for len(batch) < maxShared && len(r.lookups) > 0 {
				batch = append(batch, <-r.lookups)
			}
		}
		shared = len(batch) > 1
		mark, values, err := r.read(ctx, generation, batch)
		for err == nil && mark.Generation != generation {
			generation = mark.Generation
			mark, values, err = r.read(ctx, generation, batch)
		}
		for i, l := range batch {
			if l.mark, l.err = mark, err; err == nil {
				l.value, _ = values[i].(string)
			}
			close(l.done)
		}
	}
}

func (r *Reader) read(ctx context.Context, generation string, batch []*lookup) (Watermark, []any, error) {
	k := r.model.keys()
	keys, start := make([]string, len(batch), len(batch)+1), k.prefix(generation)
	for i, l := range batch {
		keys[i] = start + l.key
	}
	return readKeys(ctx, r.model.client, k, Live, keys...)
}

func (r *Reader) lookUp(key string) (string, Watermark, error) {
	l := &lookup{key: key, done: make(chan struct{})}
	select {
	case r.lookups <- l:
	case <-r.stopped:
	}
	select {
	case <-l.done:
		return l.value, l.mark, l.err
	case <-r.stopped:
		return "", Watermark{}, redis.ErrClosed
	}
}

// Connections counts those that this node has made. A Redis that has restarted or failed over answers only on a new one.
func (m *Model) Connections() int64 { return m.server.connections.Load() }

// Connections is Model.Connections.
func (r *Reader) Connections() int64 { return r.model.Connections() }

// Watermark reads the live watermark.
func (r *Reader) Watermark() (Watermark, error) {
	_, w, err := r.lookUp("")
	return w, err
}

// Get reads one entity's JSON.
func (r *Reader) Get(ref desk.Ref) ([]byte, Watermark, error) {
	key := entityKey(ref)
	value, w, err := r.lookUp(key)
	if err != nil {
		return nil, w, err
	}
	doc, err := decodeValue(key, value)
	return doc, w, err
}

func (r *Reader) run(ctx context.Context, script *redis.Script, args ...any) (Watermark, []string, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return readReply(script.Run(ctx, r.model.client, r.model.keys().live(), args...))
}

// Stats reads the running counts.
func (r *Reader) Stats(ctx context.Context) (desk.Stats, Watermark, error) {
	stats := desk.NewStats()
	var names []any
	for status := range stats.Tickets {
		names = append(names, filterIndex(desk.KindTicket, status, ""))
	}
	for what := range stats.Events {
		names = append(names, eventCounter(what))
	}
	w, words, err := r.run(ctx, countsScript, names...)
	if err != nil {
		return stats, w, err
	}
	counts, err := parseCounts(words)
	for status := range stats.Tickets {
		stats.Tickets[status] = counts[filterIndex(desk.KindTicket, status, "")]
	}
	for what := range stats.Events {
		stats.Events[what] = counts[eventCounter(what)]
	}
	return stats, w, err
}

// List reads one page from an index that has its true size.
func (r *Reader) List(ctx context.Context, listing desk.Listing) (page desk.Page, w Watermark, err error) {
	index, also := filterIndex(listing.Kind, listing.Status, listing.QueueID), ""
	switch {
	case listing.Kind == desk.KindQueue:
		index = queuesIndex
	case listing.Kind == desk.KindSchedule:
		index = schedulesIndex
	case listing.AssigneeID != "":
		// Capacity bounds what one assignee holds, so that is walked and the rest checked.
		index, also = heldIndex(listing.AssigneeID), index
	}
	lowest, highest := "("+string(listing.After), "+"
	if listing.Only != "" {
		lowest, highest = "["+string(listing.Only), "["+string(listing.Only)
	}
	assigneeKey := entityKey(desk.Ref{Kind: desk.KindAssignee, ID: listing.AssigneeID})
	queueKey := entityKey(desk.Ref{Kind: desk.KindQueue, ID: listing.QueueID})
	w, words, err := r.run(ctx, listScript, index, string(listing.Kind), lowest, highest, listing.Limit+1, also, desk.MaxPageBytes, assigneeKey, queueKey)
	if err != nil {
		return page, w, err
	}
	var noAssignee, noQueue error
	if listing.AssigneeID != "" {
		page.Assignee, noAssignee = decodeValue(assigneeKey, words[0])
	}
	if listing.QueueID != "" {
		page.Queue, noQueue = decodeValue(queueKey, words[1], queuesIndex)
	}
	if noAssignee != nil || noQueue != nil || listing.Only != "" && len(words) == 2 {
		return page, w, ErrMissing
	}
	taken := 0
	for words := range slices.Chunk(words[2:], 4) {
		item, err := decodeItem(listing.Kind, index, words)
		if err != nil {
			return page, w, ErrDamaged
		}
		// The script counts bytes in the same way, and adds one item past a page that is full.
		if page.More = len(page.Items) == listing.Limit || taken >= desk.MaxPageBytes; !page.More {
			page.Items, taken = append(page.Items, item), taken+len(words[1])
		}
	}
	return page, w, nil
}

func decodeItem(kind desk.Kind, index string, words []string) (desk.Item, error) {
	id := desk.ID(words[0])
	doc, damage := decodeValue(entityKey(desk.Ref{Kind: kind, ID: id}), words[1], index)
	waiting, badWaiting := strconv.ParseInt(words[2], 10, 64)
	oldest, badOldest := strconv.ParseFloat(words[3], 64)
	return desk.Item{ID: id, JSON: doc, Waiting: waiting, OldestCreatedAt: time.UnixMilli(int64(oldest))}, cmp.Or(damage, errors.Join(badWaiting, badOldest))
}
