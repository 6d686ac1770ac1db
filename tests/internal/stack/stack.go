// Package stack runs real node processes of the service on stores of their own.
package stack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"allot/internal/local"
	"allot/tests/internal/citus"
)

// Options shape a stack; the zero value is one node on unix sockets.
type Options struct {
	// Nodes is how many start at once. Default 1; a negative number starts none.
	Nodes int
	// Env holds more variables for every node, each as "NAME=value".
	Env []string
	// Binary is the program that the nodes run. Default: a build of the checkout.
	Binary   string
	Postgres local.PostgresOptions
	Redis    local.RedisOptions
}

// Stack is a deployment in a temporary directory.
type Stack struct {
	Dir      string
	Postgres *local.Postgres
	Redis    *local.Redis
	// DatabaseURL and RedisURL are what a new node is given.
	DatabaseURL string
	RedisURL    string
	AdminKey    string
	Nodes       []*Node

	env    []string
	binary string
	// cluster has Postgres as its coordinator, if citus.Wanted.
	cluster *citus.Cluster
}

// Start returns once every node is ready. ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Stack, error) {
	dir, err := os.MkdirTemp("", "allot-stack-")
	if err != nil {
		return nil, err
	}
	s := &Stack{Dir: dir, AdminKey: rand.Text(), env: options.Env, binary: options.Binary}
	if err := s.start(ctx, options); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// ForTest starts a stack that stops with the test.
func ForTest(t testing.TB, options Options) *Stack {
	t.Helper()
	s, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			for _, node := range s.Nodes {
				t.Logf("the log of %s ends with:\n%s", node.URL(), local.LogTail(node.LogPath))
			}
		}
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func (s *Stack) start(ctx context.Context, options Options) error {
	var parts errgroup.Group
	parts.Go(func() error {
		_, err := Binary()
		return err
	})
	parts.Go(func() (err error) {
		if citus.Wanted() {
			return s.startCitus(ctx)
		}
		if s.Postgres, err = local.StartPostgres(ctx, s.Dir, options.Postgres); err == nil {
			s.DatabaseURL, err = s.Postgres.CreateDatabase(ctx)
		}
		return err
	})
	parts.Go(func() (err error) {
		if s.Redis, err = local.StartRedis(ctx, s.Dir, options.Redis); err == nil {
			s.RedisURL = s.Redis.URL()
		}
		return err
	})
	if err := parts.Wait(); err != nil {
		return err
	}

	var nodes errgroup.Group
	for range cmp.Or(options.Nodes, 1) {
		node, err := s.NewNode()
		if err != nil {
			return errors.Join(err, nodes.Wait())
		}
		nodes.Go(func() error { return node.Restart(ctx) })
	}
	return nodes.Wait()
}

func (s *Stack) startCitus(ctx context.Context) (err error) {
	if s.cluster, err = citus.Start(ctx, s.Dir); err != nil {
		return err
	}
	database, err := s.cluster.NewDeployment(ctx)
	s.Postgres = s.cluster.Coordinator()
	s.DatabaseURL = s.Postgres.URL(database)
	return err
}

// Stop ends the nodes and the stores, and deletes their data. It reports a node
// that died by itself or exited uncleanly, as one does after a data race.
func (s *Stack) Stop() error {
	var errs []error
	for _, node := range s.Nodes {
		errs = append(errs, node.Stop())
	}
	if s.Redis != nil {
		errs = append(errs, s.Redis.Stop())
	}
	if s.cluster != nil {
		errs = append(errs, s.cluster.Stop())
	} else if s.Postgres != nil {
		// A clean shutdown would spend a checkpoint on data about to be deleted.
		errs = append(errs, s.Postgres.Crash(), s.Postgres.Stop())
	}
	return errors.Join(append(errs, os.RemoveAll(s.Dir))...)
}
