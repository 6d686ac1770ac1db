package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"allot/tests/internal/client"
)

const (
	maxKeys        = 99_000
	maxRevocations = 1000
	// revocationTarget is the promise for the nodes that didn't take the revocation.
	revocationTarget = 5 * time.Second
	revocationPoll   = 25 * time.Millisecond
	keyReaders       = 32
	// plantedPrefix and a number make a planted key's secret.
	plantedPrefix = "allot_planted_"
)

type keysCommand struct {
	Nodes       int         `help:"Nodes to start." default:"2"`
	Keys        int         `help:"Live agent keys in the second half. The first has one for each assignee." default:"50000"`
	Assignees   int         `help:"Assignees that the keys are dealt to." default:"100"`
	Rate        int         `help:"Requests a second, each with the next key." default:"2000"`
	Timing      timingFlags `embed:""`
	Revocations int         `help:"Keys that are made, used and revoked during each half." default:"100"`
}

func (c *keysCommand) Validate() error {
	return cmp.Or(c.Timing.check(c.Rate), within("keys", c.Keys, 1, maxKeys), within("assignees", c.Assignees, 1, c.Keys),
		within("revocations", c.Revocations, 1, maxRevocations))
}

// keyFigures are the times taken beside one number of keys.
type keyFigures struct{ request, creation, revocation, everywhere latencies }

func (c *keysCommand) Run(ctx context.Context, screen console) error {
	return targetFlags{Nodes: c.Nodes}.use(ctx, screen, func(t *target) error {
		senders := t.crew(keyReaders)
		if err := senders.share(ctx, screen, "Creating assignees", c.Assignees, func(ctx context.Context, s *sender, i int) error {
			return s.createAssignee(ctx, client.NewAssignee{ID: t.id("assignee", i)})
		}); err != nil {
			return err
		}
		screen.section("Allot: " + t.String())
		planted := 0
		for _, keys := range []int{c.Assignees, c.Keys} {
			if err := c.plant(ctx, t, planted, keys); err != nil {
				return fmt.Errorf("planting keys: %w", err)
			}
			planted = keys
			f, err := c.measure(ctx, t, senders, keys)
			if err != nil {
				return err
			}
			screen.section(number(keys)+" live keys",
				row{"An agent's read", f.request.String()},
				row{"Making a key", f.creation.String()},
				row{"Revoking one", f.revocation.String()},
				judged("Refused by every node", f.everywhere.String(), f.everywhere.percentile(100) < revocationTarget, "all under "+revocationTarget.String()))
		}
		return nil
	})
}

// plant stores keys by SQL, which is quicker than a commit for each, and waits until every node has them.
func (c *keysCommand) plant(ctx context.Context, t *target, from, to int) (err error) {
	db, err := sql.Open("postgres", t.own.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	_, err = db.ExecContext(ctx, `
		INSERT INTO allot_keys (workspace_id, id, name, role, assignee_id, hash)
		SELECT 0, 'key_' || md5(n::text), 'planted', 'agent', $3 || 'assignee-' || n % $4, encode(sha256(convert_to($5 || n, 'UTF8')), 'hex')
		FROM generate_series($1::int, $2::int - 1) n`, from, to, t.prefix, c.Assignees, plantedPrefix)
	for i := 0; i < len(t.nodes) && err == nil; i++ {
		err = c.read(ctx, t, t.node(i), plantedPrefix+strconv.Itoa(to-1), to-1)
	}
	// Keys that were made one by one would have had their upkeep along the way, so it is not charged to what follows.
	// Any statement on the keys trims the list of changes.
	for _, upkeep := range []string{`DELETE FROM allot_keys WHERE false`, `VACUUM ANALYZE allot_keys, allot_directory_changes`, `CHECKPOINT`} {
		if err == nil {
			_, err = db.ExecContext(ctx, upkeep)
		}
	}
	return err
}

// read has the agent whose key is the nth read their own record.
func (c *keysCommand) read(ctx context.Context, t *target, node *client.Client, secret string, n int) error {
	_, err := node.WithKey(secret).Assignee(ctx, t.id("assignee", n%c.Assignees), client.Freshness{})
	return err
}

// measure reads in an open loop, while keys come and go at even intervals.
func (c *keysCommand) measure(ctx context.Context, t *target, senders crew, keys int) (f keyFigures, err error) {
	if _, err := t.rest(ctx); err != nil {
		return f, err
	}
	plan := c.Timing.start(c.Rate)
	requests := make(latencies, plan.total)
	f.creation, f.revocation, f.everywhere = make(latencies, c.Revocations), make(latencies, c.Revocations), make(latencies, c.Revocations)
	err = together(ctx, 1+c.Revocations, func(ctx context.Context, i int) (err error) {
		if i < c.Revocations {
			time.Sleep(time.Until(plan.due(plan.unmeasured + i*(plan.total-plan.unmeasured)/c.Revocations)))
			return c.makeAndRevoke(ctx, t, i, f)
		}
		_, err = plan.follow(ctx, senders, func(ctx context.Context, s *sender, i int) error {
			n := i * keys / plan.total
			if keys < plan.total {
				n = i % keys
			}
			err := c.read(ctx, t, s.api, plantedPrefix+strconv.Itoa(n), n)
			requests[i] = time.Since(plan.due(i))
			return err
		})
		return err
	})
	f.request = requests[plan.unmeasured:]
	return f, err
}

// makeAndRevoke fails unless a new key works on every node at once, and a revoked one stops at once on the node that revoked it.
func (c *keysCommand) makeAndRevoke(ctx context.Context, t *target, i int, f keyFigures) error {
	began := time.Now()
	made, err := t.node(i).CreateKey(ctx, client.Key{Role: "agent", AssigneeID: t.id("assignee", i%c.Assignees)})
	f.creation[i] = time.Since(began)
	for n := 0; n < len(t.nodes) && err == nil; n++ {
		err = c.read(ctx, t, t.node(n), made.Secret, i)
	}
	if began = time.Now(); err == nil {
		_, err = t.node(i).RevokeKey(ctx, made.Key.ID)
	}
	if f.revocation[i] = time.Since(began); err != nil {
		return err
	}
	admits := func(node *client.Client) bool {
		return client.CodeOf(c.read(ctx, t, node, made.Secret, i)) != client.Unauthenticated
	}
	if admits(t.node(i)) {
		return errors.New("a key was not refused by the node that had revoked it")
	}
	others := slices.DeleteFunc(slices.Clone(t.nodes), func(node *client.Client) bool { return node == t.node(i) })
	for ; len(others) > 0; time.Sleep(revocationPoll) {
		if others = slices.DeleteFunc(others, func(node *client.Client) bool { return !admits(node) }); ctx.Err() != nil || time.Since(began) > patience {
			return cmp.Or(ctx.Err(), fmt.Errorf("a revoked key was still not refused after %v", patience))
		}
		f.everywhere[i] = time.Since(began)
	}
	return nil
}
