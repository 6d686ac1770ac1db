package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"allot/tests/internal/stack"
)

// expiredShare of the stored outcomes are too old when the node starts, so that it is deleting them throughout.
const expiredShare = 0.2

// storedOutcomesSQL adds the index of keys afterwards, which is much faster, and leaves its pages as full as inserts at random would.
const storedOutcomesSQL = `
	ALTER TABLE allot_outcomes DROP CONSTRAINT allot_outcomes_pkey;
	INSERT INTO allot_outcomes (workspace_id, key, fingerprint, sequence, stored_at, created)
	SELECT 0, md5(n::text)::uuid, md5(n::text)::uuid, n - %[1]d, now() - (%[1]d - n) / (%[1]d * %[2]f) * interval '25 hours', false FROM generate_series(1, %[1]d) n;
	SET maintenance_work_mem = '512MB';
	ALTER TABLE allot_outcomes ADD CONSTRAINT allot_outcomes_pkey PRIMARY KEY (workspace_id, key) WITH (fillfactor = 70)`

// outcomes sets a desk with many stored outcomes against a new one.
func (b *bench) outcomes(ctx context.Context) error {
	return b.onOwnStack(ctx, stack.Options{}, func(fresh *system) error {
		return b.onOwnStack(ctx, stack.Options{}, func(old *system) error {
			storing := b.screen.progress("Storing "+number(b.Events)+" outcomes", unknownTotal)
			err := old.whileStopped(ctx, func() error {
				return runSQL(ctx, old.stack.DatabaseURL, fmt.Sprintf(storedOutcomesSQL, b.Events, 1-expiredShare))
			})
			if storing.finish(); err != nil {
				return err
			}
			return b.compareOutcomes(ctx, fresh, old)
		})
	})
}

func (b *bench) compareOutcomes(ctx context.Context, fresh, old *system) (err error) {
	db, err := sql.Open("postgres", old.stack.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var contenders []contender
	for _, s := range []*system{old, fresh} {
		actors, err := s.spread(ctx, b.Clients)
		if err = errors.Join(err, s.keepRouterBusy(ctx)); err != nil {
			return err
		}
		contenders = append(contenders, s.closedLoop(actors))
	}
	// Between its rounds expiry waits for this lock, or it would be over before them, and run in the other desk's.
	var (
		halt            *sql.Tx
		expired, oldest int64
		measured        time.Duration
	)
	pause := func() (err error) {
		if halt, err = db.BeginTx(ctx, nil); err != nil {
			return err
		}
		return halt.QueryRowContext(ctx, `SELECT sequence FROM allot_outcomes WHERE workspace_id = 0 AND body IS NULL ORDER BY sequence LIMIT 1 FOR UPDATE`).Scan(&oldest)
	}
	if err := pause(); err != nil {
		return err
	}
	defer func() { _ = halt.Rollback() }()
	beside := contenders[0]
	contenders[0] = func(ctx context.Context, length time.Duration) (figure, error) {
		from, unhalted := oldest, halt.Rollback()
		f, err := beside(ctx, length)
		err = errors.Join(unhalted, err, pause())
		expired, measured = expired+oldest-from, measured+length
		return f, err
	}
	title := fmt.Sprintf("Assign and release, clients: %d", b.Clients)
	f, err := b.alternate(ctx, title, b.Round, contenders...)
	if err != nil {
		return err
	}
	b.screen.section(title, f[0].row("With "+number(b.Events)+" outcomes"), f[1].row("With none"))
	b.screen.section("Stored outcomes", atLeast("Against none", f[0].rate/f[1].rate, 0.85), row{"Expired meanwhile", rate(int(expired), measured)})
	return nil
}
