package rig

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/citus"
)

// sharedCitus stands in for the package's Postgres if citus.Wanted.
var sharedCitus struct {
	once    sync.Once
	dir     string
	cluster *citus.Cluster
	err     error
}

// newDeskDatabase returns the URL of a database for a Desk.
func newDeskDatabase(t testing.TB) string {
	t.Helper()
	if !citus.Wanted() {
		return NewDatabase(t)
	}
	s := &sharedCitus
	s.once.Do(func() {
		if s.dir, s.err = os.MkdirTemp("", "allot-rig-"); s.err == nil {
			s.cluster, s.err = citus.Start(context.Background(), s.dir)
		}
	})
	require.NoError(t, s.err)
	database, err := s.cluster.NewDeployment(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.cluster.Drop(context.Background(), database) }) // Citus may be reconnecting. The cluster's end removes it then.
	return s.cluster.Coordinator().URL(database)
}

func stopCitus() error {
	if sharedCitus.cluster == nil {
		return nil
	}
	return errors.Join(sharedCitus.cluster.Stop(), os.RemoveAll(sharedCitus.dir))
}

// SkipOnCitus skips a test whose own means need a plain Postgres, if citus.Wanted.
func SkipOnCitus(t testing.TB, because string) {
	t.Helper()
	if citus.Wanted() {
		t.Skip("not on Citus: " + because)
	}
}
