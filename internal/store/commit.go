package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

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

	codeGuardMissed  pqerror.Code = "AL001"
	codeOtherHistory pqerror.Code = "AL002"
)

var (
	// ErrMissed means that nothing was written because what was read has changed.
	ErrMissed = errors.New("a guard missed")
	// ErrBusy means that nothing was written because the log's lock wasn't had in time.
	ErrBusy = errors.New("the log is locked")
	// ErrUnknown means that the batch was sent, and may or may not commit.
	ErrUnknown = errors.New("the commit's outcome is unknown")
)

const commitSQL = `SELECT * FROM allot_commit($1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13,$14,$15,$16,$17,$18,$19,$20,$21,$22,$23,$24,
$25,$26,$27,$28,$29,$30,$31,$32,$33,$34,$35,$36,$37,$38,$39,$40,$41,$42,$43,$44,$45,$46,$47)`

// lockSQL also has Postgres end the session of a node that freezes while it holds the lock.
const lockSQL = `SET LOCAL idle_in_transaction_session_timeout = '1s'; SELECT allot_lock_log()`

// evictSQL ends a session that holds the log's lock while it waits on its
// client. The idle timeout misses one that is blocked writing to a frozen node.
const evictSQL = `
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = 418430873460
  AND datname = current_database() AND wait_event_type = 'Client' AND query_start < clock_timestamp() - interval '1s'`

// Committed is where a batch landed.
type Committed struct {
	// Number is the batch's commit, or the latest one if it wrote nothing.
	Number int64
	// Follows is the head of the log before the batch.
	Follows desk.Position
}

// Turn is one try at a batch: any number of loads, and at most one commit.
// Unless it is locked, a load may run beside the commit.
type Turn struct {
	store *Store
	// A locked turn has these.
	tx     *sql.Tx
	cancel context.CancelFunc
}

// Begin starts a turn. A locked one holds the log's lock throughout, so no guard can miss.
func (s *Store) Begin(ctx context.Context, locked bool) (*Turn, error) {
	turn := &Turn{store: s}
	if !locked {
		return turn, nil
	}
	// The transaction lives as long as its context, while its start must be quick.
	life, cancel := context.WithCancel(ctx)
	starting := time.AfterFunc(callTimeout, cancel)
	defer starting.Stop()
	tx, err := s.writes.BeginTx(life, nil)
	if err != nil {
		cancel()
		return nil, err
	}
	turn.tx, turn.cancel = tx, cancel
	if _, err := tx.ExecContext(life, lockSQL); err != nil {
		turn.End()
		return nil, s.classify(ctx, err)
	}
	return turn, nil
}

// End releases the lock of a turn that didn't commit.
func (t *Turn) End() {
	if t.tx != nil {
		_ = t.tx.Rollback() // It fails only if the transaction is over anyway.
		t.cancel()
	}
}

// Load reads what is wanted from one snapshot.
func (t *Turn) Load(ctx context.Context, wanted Wanted) (*Loaded, error) {
	if t.tx == nil {
		return load(ctx, t.store.writes, wanted)
	}
	loaded, err := load(ctx, t.tx, wanted)
	return loaded, t.store.classify(ctx, err)
}

// Encode readies a batch for a turn that is locked, or not, as this one is.
func (t *Turn) Encode(batch *Batch) Message {
	// A locked turn may rest on an absence, and a resend would not hold its lock.
	return batch.encode(t.tx != nil)
}

// Commit writes a batch. After any error but ErrUnknown, it never will be written.
func (t *Turn) Commit(ctx context.Context, message Message) (Committed, error) {
	committed, doubt, err := t.send(ctx, message)
	if !doubt {
		return committed, err
	}
	// The batch may be on its way still, so looking for it would prove nothing.
	// Sent again, it is recognised, or commits, or misses a guard. Revisions only
	// rise, so a guard that misses now would miss for the first copy too.
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout+message.allowance())
	defer cancel()
	for {
		committed, _, err = (&Turn{store: t.store}).send(ctx, message)
		if err == nil || errors.Is(err, ErrMissed) && pq.As(err, codeOtherHistory) == nil {
			return committed, err
		}
		select {
		case <-ctx.Done():
			return committed, fmt.Errorf("%w: %s", ErrUnknown, err.Error())
		case <-time.After(resendPause):
		}
	}
}

func (m Message) allowance() time.Duration {
	return time.Duration(m.size) * time.Second / commitBytesPerSecond
}

// send reports doubt if the batch may have committed although there is an error.
func (t *Turn) send(ctx context.Context, message Message) (c Committed, doubt bool, err error) {
	call := func(db querier) error {
		return each(ctx, db, callTimeout+message.allowance(), func(rows *sql.Rows) error {
			return rows.Scan(&c.Number, &c.Follows.Sequence, &c.Follows.EventID)
		}, commitSQL, message.args...)
	}
	if t.tx != nil {
		if err := call(t.tx); err != nil {
			// Under the lock there is no race to lose, so a miss is a fault that no retry will mend.
			t.End()
			return c, false, err
		}
		err := t.tx.Commit()
		return c, inDoubt(err), err
	}
	// On a pool, database/sql would resend unseen, and could then report a
	// failure to connect for a batch that it had sent.
	connecting, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := t.store.writes.Conn(connecting)
	if err != nil {
		return c, false, err
	}
	err = call(conn)
	_ = conn.Close() // It only returns the connection to the pool.
	return c, inDoubt(err), t.store.classify(ctx, err)
}

// inDoubt reports whether a commit that ended so may have happened. An ERROR rolled
// it back. A FATAL one, or one that PgBouncer makes up for a lost server, can come after it.
func inDoubt(err error) bool {
	failure := pq.As(err)
	return err != nil && (failure == nil || failure.Fatal() || failure.Code.Class() == "08")
}

func (s *Store) classify(ctx context.Context, err error) error {
	failure := pq.As(err, codeGuardMissed, codeOtherHistory, pqerror.UniqueViolation, pqerror.LockNotAvailable)
	switch {
	case failure == nil:
		return err
	case failure.Code == pqerror.LockNotAvailable:
		_, evictErr := s.exec(ctx, evictSQL)
		return errors.Join(ErrBusy, err, evictErr)
	}
	return fmt.Errorf("%w: %w", ErrMissed, err)
}
