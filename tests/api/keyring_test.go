package api

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/internal/auth"
	"allot/internal/store"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAReadOfTheKeysThatFailsPartwayChangesNothing(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	var keys []client.KeyView
	for i := range 20 {
		keys = append(keys, rig.Must(d.CreateKey(ctx, client.Key{Name: fmt.Sprint("key-", i), Role: "reader"})))
	}
	use := func(secret string) client.Code {
		_, err := d.WithKey(secret).Stats(ctx, client.Freshness{})
		return client.CodeOf(err)
	}
	revoked, live, unknown := keys[0], keys[1:], keys[0].Secret+"x"

	using, stop := context.WithCancel(ctx)
	var users sync.WaitGroup
	defer users.Wait()
	defer stop()
	for _, key := range live[len(live)-4:] {
		users.Go(func() {
			for using.Err() == nil && assert.Contains(t, []client.Code{"", client.Unavailable}, use(key.Secret)) {
				continue
			}
		})
	}

	// Every key is changed and one revoked, and from then on the rows end in an error halfway.
	rig.Must(d.DB.Exec(fmt.Sprintf(`
		UPDATE allot_keys SET revoked_at = CASE id WHEN '%s' THEN now() END;
		ALTER TABLE allot_keys RENAME TO whole;
		CREATE VIEW allot_keys AS SELECT id, CASE name WHEN 'key-10' THEN name::int::text ELSE name END AS name,
			role, hash, workspace_id, of_deployment, assignee_id, revivals, created_at, expires_at, revoked_at FROM whole`, revoked.Key.ID)))
	for range 10 {
		require.Equal(t, client.Unavailable, use(unknown), "each of these has the keys read again")
	}

	rig.Must(d.DB.Exec(`DROP VIEW allot_keys; ALTER TABLE whole RENAME TO allot_keys`))
	rig.Await(t, "the revocation", func() bool { return use(revoked.Secret) == client.Unauthenticated })
	for _, key := range live {
		require.Empty(t, use(key.Secret))
	}
}

func TestAChangeAmongManyKeysReadsOnlyThatKey(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	use := func(secret string) client.Code {
		_, err := d.WithKey(secret).Stats(ctx, client.Freshness{})
		return client.CodeOf(err)
	}
	// These are more changes than a node takes one by one, and more keys than it reads in one query.
	rig.Must(d.DB.Exec(`INSERT INTO allot_keys (workspace_id, id, name, role, hash)
		SELECT 0, 'planted-' || n, 'planted', 'reader', encode(sha256(('allot_' || n)::bytea), 'hex') FROM generate_series(1, 10500) n`))
	for _, secret := range []string{"allot_1", "allot_9999", "allot_10500"} {
		rig.Await(t, "a planted key", func() bool { return use(secret) == "" })
	}

	// Only a node that read every key again would see this.
	rig.Must(d.DB.Exec(`ALTER TABLE allot_keys DISABLE TRIGGER note_change; DELETE FROM allot_keys WHERE id = 'planted-1'; ALTER TABLE allot_keys ENABLE TRIGGER note_change`))
	require.Empty(t, use(rig.Must(d.CreateKey(ctx, client.Key{Name: "new"})).Secret))
	rig.Must(d.RevokeKey(ctx, "planted-2"))
	require.Equal(t, client.Unauthenticated, use("allot_2"))
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "acme"}))
	rig.Must(d.In("acme").Head(ctx))
	rig.Must(d.DB.Exec(`UPDATE allot_keys SET revoked_at = now() WHERE id LIKE 'planted-9___' OR id LIKE 'planted-10___'`))
	for _, secret := range []string{"allot_9000", "allot_9999", "allot_10500"} {
		rig.Await(t, "more revocations than one query reads", func() bool { return use(secret) == client.Unauthenticated })
	}
	require.Empty(t, use("allot_1"))

	for _, change := range []struct{ statement, stops string }{
		{`DELETE FROM allot_keys WHERE id = 'planted-3'`, "allot_3"},
		{`UPDATE allot_directory_changes SET id = gen_random_uuid()`, "allot_1"}, // As in another history of the database.
		{`UPDATE allot_keys SET hash = 'other' WHERE id = 'planted-4'`, "allot_4"},
		{`TRUNCATE allot_keys`, "allot_5"},
	} {
		require.NotEqual(t, client.Unauthenticated, use(change.stops))
		rig.Must(d.DB.Exec(change.statement))
		rig.Await(t, change.statement, func() bool { return use(change.stops) == client.Unauthenticated })
	}
}

func TestTheLimitCountsLiveKeys(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	db := rig.Must(store.Open(ctx, d.Config.DatabaseURL))
	defer func() { require.NoError(t, db.Close()) }()
	add := func() (store.Key, error) {
		key, _, err := auth.NewKey("k", auth.Reader)
		require.NoError(t, err)
		return db.Workspace(store.Default).AddKey(ctx, "test", key, 2)
	}
	rig.Must(add())
	for range 3 {
		last := rig.Must(add())
		_, err := add()
		require.ErrorContains(t, err, "already 2 live keys")
		rig.Must(d.RevokeKey(ctx, last.ID))
	}
}
