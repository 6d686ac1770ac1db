package api

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

	// One key is revoked, and from then on the rows end in an error halfway.
	rig.Must(d.DB.Exec(fmt.Sprintf(`
		UPDATE allot_keys SET revoked_at = now() WHERE id = '%s';
		ALTER TABLE allot_keys RENAME TO whole;
		CREATE VIEW allot_keys AS SELECT id, CASE name WHEN 'key-10' THEN name::int::text ELSE name END AS name,
			role, hash, workspace_id, of_deployment, created_at, expires_at, revoked_at FROM whole`, revoked.Key.ID)))
	for range 10 {
		require.Equal(t, client.Unavailable, use(unknown), "each of these has the keys read again")
	}

	rig.Must(d.DB.Exec(`DROP VIEW allot_keys; ALTER TABLE whole RENAME TO allot_keys`))
	rig.Await(t, "the revocation", func() bool { return use(revoked.Secret) == client.Unauthenticated })
	for _, key := range live {
		require.Empty(t, use(key.Secret))
	}
}
