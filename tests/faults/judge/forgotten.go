package judge

import (
	"bytes"
	"iter"
	"sync"
	"time"

	"allot/tests/internal/model"
)

// Erasure is of one ticket, or of one assignee.
type Erasure struct {
	ID       string
	Assignee bool
}

// The endings that make an entity's id a mark of something else that is theirs.
const (
	// TextMark is in a ticket's subject and attributes, and the reason and on_behalf_of of its commands.
	TextMark = "text"
	NameMark = "name"
	// KeyMark is the name of an agent key.
	KeyMark = "key"
)

// marks are what must be gone.
func (e Erasure) marks() []string {
	if e.Assignee {
		return []string{e.ID, e.ID + NameMark, e.ID + KeyMark}
	}
	return []string{e.ID + TextMark}
}

// Erased is what one workspace's finished jobs have erased. Its zero value is ready, and it is safe for concurrent use.
type Erased struct {
	mu sync.RWMutex
	// since is when each mark's job was seen to be done.
	since map[string]time.Time
}

// Add takes an erasure whose job has been seen to be done.
func (e *Erased) Add(erasure Erasure, seen time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.since == nil {
		e.since = map[string]time.Time{}
	}
	for _, mark := range erasure.marks() {
		e.since[mark] = seen
	}
}

// Search judges the bytes of an answer, a row or a key, given when their reading began.
// An echo is a mark that the request itself named, and that the answer may repeat.
func (e *Erased) Search(where string, began time.Time, data []byte, echo string) (f model.Finding) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if len(e.since) == 0 {
		return f
	}
	f.Checked++
	for at, word := range words(data) {
		if since, erased := e.since[string(word)]; erased && since.Before(began) && string(word) != echo {
			f.Say("%s was erased %v earlier, but is in %s: %q", word, began.Sub(since).Round(time.Millisecond), where, data[max(0, at-150):min(len(data), at+100)])
			break
		}
	}
	return f
}

// words yields whatever is spelt like a cell's ids, such as c12-t0text, with its offset.
func words(data []byte) iter.Seq2[int, []byte] {
	digit := func(b byte) bool { return '0' <= b && b <= '9' }
	return func(yield func(int, []byte) bool) {
		for dash := 0; ; dash++ {
			next := bytes.IndexByte(data[dash:], '-')
			if next < 0 {
				return
			}
			dash += next
			from, to := dash-1, dash+1
			for from >= 0 && digit(data[from]) {
				from--
			}
			if from < 0 || data[from] != 'c' {
				continue
			}
			for to < len(data) && (digit(data[to]) || 'a' <= data[to] && data[to] <= 'z') {
				to++
			}
			if !yield(from, data[from:to]) {
				return
			}
		}
	}
}
