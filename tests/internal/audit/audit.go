// Package audit judges a deployment from outside: it folds the event log, and
// holds the result against what was acknowledged and what each store serves.
package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"allot/tests/internal/client"
)

// Guarantee names a promise of the service.
type Guarantee string

// The guarantees that an audit checks.
const (
	Capacity     Guarantee = "Capacity"
	SingleHolder Guarantee = "SingleHolder"
	CheckThenAct Guarantee = "CheckThenAct"
	Durable      Guarantee = "Durable"
	OrderedLog   Guarantee = "OrderedLog"
	Convergence  Guarantee = "Convergence"
	NoIdleWait   Guarantee = "NoIdleWait"
)

// maxExamples is how many violations of each guarantee are kept in words.
const maxExamples = 5

// Finding is how often a guarantee was broken, with the first few cases.
type Finding struct {
	Count    int
	Examples []string
}

// Audit covers the assignees and tickets whose ids start with a prefix, so a
// deployment may hold other data and serve other callers meanwhile. Acknowledge
// and Violate are safe for concurrent use; the rest is for when the load is over.
type Audit struct {
	// Head is the sequence of the last event folded, and Events the number folded.
	Head   int64
	Events int
	// PeakLoad is the most weight that one assignee held at any point of the log.
	PeakLoad int
	// Lists is the number of lists on which the read model was compared with the owner.
	Lists int
	// Routed is the number of times that the router gave someone a ticket.
	Routed int

	prefix    string
	tickets   map[string]client.Ticket
	assignees map[string]client.Assignee
	// held is each assignee's load as the tickets tell it, whatever the service claims.
	held   map[string]int
	queues []string
	// passes says when an assignee last gave a ticket back.
	passes map[pairing]time.Time

	mu           sync.Mutex
	acknowledged map[int64]client.Result
	findings     map[Guarantee]Finding
}

// New starts an audit of what is created under prefix after the sequence head.
func New(prefix string, head int64) *Audit {
	return &Audit{
		Head: head, prefix: prefix, passes: map[pairing]time.Time{},
		tickets: map[string]client.Ticket{}, assignees: map[string]client.Assignee{}, held: map[string]int{},
		acknowledged: map[int64]client.Result{}, findings: map[Guarantee]Finding{},
	}
}

// Violate records one broken promise.
func (a *Audit) Violate(guarantee Guarantee, format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	finding := a.findings[guarantee]
	if finding.Count++; finding.Count <= maxExamples {
		finding.Examples = append(finding.Examples, fmt.Sprintf(format, args...))
	}
	a.findings[guarantee] = finding
}

// Findings holds the guarantees that were broken.
func (a *Audit) Findings() map[Guarantee]Finding { return a.findings }

// Acknowledge records a command that succeeded and changed something, with the
// update_id that it named, if any. The log must hold it at its sequence.
func (a *Audit) Acknowledge(result client.Result, updateID *int64) {
	if updateID != nil && (result.Assignee == nil || result.Assignee.UpdateID != *updateID+1) {
		a.Violate(CheckThenAct, "the command at sequence %d named update_id %d, but left %s", result.Sequence, *updateID, show(result.Assignee))
	}
	a.mu.Lock()
	_, taken := a.acknowledged[result.Sequence]
	a.acknowledged[result.Sequence] = result
	a.mu.Unlock()
	if taken {
		a.Violate(OrderedLog, "two commands were acknowledged with sequence %d", result.Sequence)
	}
}

func (a *Audit) covers(id string) bool { return strings.HasPrefix(id, a.prefix) }

// show is an entity as canonical JSON, in which the spacing and key order that a
// store gave to attributes no longer differ.
func show[T any](entity T) string {
	encoded, _ := json.Marshal(entity)
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value)
	canonical, _ := json.Marshal(value)
	return string(canonical)
}

func same[T any](x, y T) bool { return reflect.DeepEqual(x, y) || show(x) == show(y) }
