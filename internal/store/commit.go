package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"allot/internal/desk"
)

const (
	// resolveTimeout is how long a batch whose reply was lost is sent again.
	resolveTimeout = 5 * time.Second
	resendPause    = 50 * time.Millisecond
	// commitBytesPerSecond stretches the timeout for a very large batch.
	commitBytesPerSecond = 4 << 20

	// sql/3_commit.sql says what these mean.
	codeGuardMissed  pqerror.Code = "AL001"
	codeOtherHistory pqerror.Code = "AL002"
	codeAsleep       pqerror.Code = "AL003"
	codeGone         pqerror.Code = "AL004"
	codeOutdated     pqerror.Code = "AL005"
)

var (
	// ErrMissed means that nothing was written because what was read has changed.
	ErrMissed = errors.New("a guard missed")
	// ErrBusy means that nothing was written, and the way has been cleared for another try:
	// the log's lock wasn't had in time, or the workspace was asleep.
	ErrBusy = errors.New("the log could not be written yet")
	// ErrUnknown means that the batch was sent, and may or may not commit.
	ErrUnknown = errors.New("the commit's outcome is unknown")
)

// commitSQL has no FROM, as Citus would not run such a call on the worker.
const commitSQL = `SELECT allot_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`

// pinSQL changes no row. Citus moves a shard from under a row lock, which then guards
// an abandoned copy, but it waits for a transaction that has tried to write there.
const pinSQL = `UPDATE allot_logs SET signal = 0 WHERE workspace_id = $1 AND signal < 0`

// lockLog takes the log's lock.
func (s *Store) lockLog(ctx context.Context, tx session) error {
	if s.citus.Load() {
		if err := tx.do(ctx, pinSQL); err != nil {
			return err
		}
	}
	return tx.do(ctx, `SELECT FROM allot_logs WHERE workspace_id = $1 FOR UPDATE`)
}

// lockingSQL bounds the wait for the log's lock, on a Citus worker too.
const lockingSQL = guardSQL + `; SET LOCAL citus.propagate_set_commands = 'local'; SET LOCAL lock_timeout = '1250ms'`

// evictSQL ends a session that holds a log's lock while it waits on its
// client. The idle timeout misses one that is blocked writing to a frozen node.
const evictSQL = `
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE relation = 'allot_logs'::regclass AND mode = 'RowShareLock' AND granted AND datname = current_database()
  AND usename = current_user AND wait_event_type = 'Client' AND query_start < clock_timestamp() - interval '1s'`

// Committed is where a batch landed.
type Committed struct {
	// Number is the batch's commit, or the latest one if it wrote nothing.
	Number int64
	// Follows is the head of the log before the batch.
	Follows desk.Position
}

// Turn is one try at a batch: any number of loads, and a commit.
// One that isn't locked holds nothing, so its calls may run side by side, and for later batches too.
type Turn struct {
	w Workspace
	// A locked turn has these.
	tx  *sql.Tx
	end func()
}

// Begin starts a turn. A locked one holds the log's lock throughout, so no guard can miss.
func (w Workspace) Begin(ctx context.Context, locked bool) (turn *Turn, err error) {
	turn = &Turn{w: w.using(w.store.writes)}
	if !locked {
		return turn, nil
	}
	if turn.tx, turn.end, err = turn.w.db.begin(ctx, nil, lockingSQL); err != nil {
		return nil, err
	}
	turn.w.db.on = turn.tx
	if err := w.store.lockLog(ctx, turn.w.db); err != nil {
		turn.End()
		return nil, turn.classify(ctx, err)
	}
	return turn, nil
}

// Locked reports whether the turn holds the log's lock.
func (t *Turn) Locked() bool { return t.tx != nil }

// End releases the lock of a turn that didn't commit.
func (t *Turn) End() {
	if t.tx != nil {
		t.end()
	}
}

// Load reads what is wanted from one snapshot.
func (t *Turn) Load(ctx context.Context, wanted Wanted) (*Loaded, error) {
	loaded, err := t.w.load(ctx, wanted)
	if err != nil {
		t.End()
	}
	return loaded, t.classify(ctx, err)
}

// Encode readies a batch for a turn that is locked, or not, as this one is.
func (t *Turn) Encode(batch *Batch) *Message {
	// A locked turn may rest on an absence, and a resend would not hold its lock.
	return batch.encode(t.w.ID, t.tx != nil)
}

// Commit writes a batch. After any error but ErrUnknown, it never will be written.
func (t *Turn) Commit(ctx context.Context, message *Message) (Committed, error) {
	return t.resolve(ctx, message, t.send(ctx, message))
}

func (t *Turn) resolve(ctx context.Context, message *Message, sent sending) (Committed, error) {
	if !sent.doubt {
		return sent.Committed, sent.err
	}
	// The batch may be on its way still, so looking for it would prove nothing.
	// Sent again, it is recognised, or commits, or misses a guard. Revisions only
	// rise, so a guard that misses now would miss for the first copy too.
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout+allowance(message))
	defer cancel()
	for {
		sent = t.sendAlone(ctx, message)
		if sent.err == nil || errors.Is(sent.err, ErrMissed) && pq.As(sent.err, codeOtherHistory) == nil {
			return sent.Committed, sent.err
		}
		select {
		case <-ctx.Done():
			return Committed{}, fmt.Errorf("%w: %s", ErrUnknown, sent.err.Error())
		case <-time.After(resendPause):
		}
	}
}

func allowance(messages ...*Message) (total time.Duration) {
	for _, message := range messages {
		total += time.Duration(message.size()) * time.Second / commitBytesPerSecond
	}
	return total
}

// sending is how one try at a commit ended. With doubt, it may have committed although there is an error.
type sending struct {
	Committed
	doubt bool
	err   error
}

func (t *Turn) send(ctx context.Context, message *Message) sending {
	if t.tx == nil {
		if sent, shared := t.w.store.share(ctx, message); shared {
			sent.err = t.classify(ctx, sent.err)
			return sent
		}
		return t.sendAlone(ctx, message)
	}
	landed, err := callCommit(ctx, t.w.db.unscoped(), message)
	if err != nil {
		// Under the lock there is no race to lose, so a miss is a fault that no retry will mend.
		if t.End(); pq.As(err, codeGuardMissed, codeOtherHistory, pqerror.UniqueViolation) == nil {
			err = t.classify(ctx, err)
		}
		return sending{err: err}
	}
	if err = t.tx.Commit(); err != nil || !t.w.store.citus.Load() {
		return sending{landed[0], t.w.store.inDoubt(err), err}
	}
	// Citus reports success for a worker that it lost between the two phases, where nobody can read the batch yet.
	_, err = one[bool](ctx, t.w.store.writes.of(t.w.ID), `SELECT true FROM allot_commits WHERE workspace_id = $1 AND number = $2`, landed[0].Number)
	return sending{landed[0], err != nil, err}
}

func (t *Turn) sendAlone(ctx context.Context, message *Message) sending {
	landed, doubt, err := t.w.store.commit(ctx, message)
	if err != nil {
		return sending{doubt: doubt, err: t.classify(ctx, err)}
	}
	return sending{Committed: landed[0]}
}

// commit sends batches, in order of workspace, as a transaction of their own.
func (s *Store) commit(ctx context.Context, messages ...*Message) (landed []Committed, doubt bool, err error) {
	// On a pool, database/sql would resend unseen, and could then report a
	// failure to connect for a batch that it had sent.
	connecting, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := s.writes.pool.Conn(connecting)
	if err != nil {
		return nil, false, err
	}
	landed, err = callCommit(ctx, session{on: conn}, messages...)
	_ = conn.Close() // It only returns the connection to the pool.
	return landed, s.inDoubt(err), err
}

func callCommit(ctx context.Context, db session, messages ...*Message) ([]Committed, error) {
	args := append(make([]any, 0, 2+arrays), sql.NullInt32{Int32: int32(messages[0].workspace), Valid: len(messages) == 1}, desk.Format)
	tables := make([]*table, len(messages))
	for array := range arrays {
		for i, message := range messages {
			tables[i] = &message.tables[array]
		}
		args = append(args, joinTables(tables))
	}
	var landings []struct {
		Number int64     `json:"number"`
		Head   int64     `json:"head"`
		HeadID uuid.UUID `json:"head_id"`
	}
	err := db.within(callTimeout+allowance(messages...)).each(ctx, func(rows *sql.Rows) error {
		var answer sql.RawBytes
		if err := rows.Scan(&answer); err != nil {
			return err
		}
		return json.Unmarshal(answer, &landings)
	}, commitSQL, args...)
	landed := make([]Committed, len(landings))
	for i, l := range landings {
		landed[i] = Committed{l.Number, desk.Position{Sequence: l.Head, EventID: l.HeadID}}
	}
	return landed, err
}

// inDoubt reports whether a commit that ended so may have happened. An ERROR rolled it back.
// A FATAL one can come after it, and so can one that PgBouncer or Citus makes up for a server that it has lost.
// A Citus coordinator can also be cancelled, or fail with no code of its own, after the worker has committed.
func (s *Store) inDoubt(err error) bool {
	if s.citus.Load() && pq.As(err, pqerror.QueryCanceled, pqerror.InternalError) != nil {
		return true
	}
	failure := pq.As(err)
	return err != nil && (failure == nil || failure.Fatal() || failure.Code.Class() == "08" || strings.HasPrefix(string(failure.Code), "57P"))
}

// classify also clears the way for another try. The turn must hold no connection.
func (t *Turn) classify(ctx context.Context, err error) error {
	failure := pq.As(err)
	if failure == nil {
		return err
	}
	switch failure.Code {
	case codeGuardMissed, codeOtherHistory, pqerror.UniqueViolation:
		return fmt.Errorf("%w: %w", ErrMissed, err)
	case pqerror.LockNotAvailable:
		return errors.Join(ErrBusy, err, t.w.store.writes.do(ctx, evictSQL))
	case codeAsleep:
		return errorOr(t.w.using(t.w.store.writes).Wake(ctx), ErrBusy)
	case codeGone:
		return ErrGone
	case codeOutdated:
		return ErrOutdated
	default:
		return t.w.store.Explain(ctx, err)
	}
}
