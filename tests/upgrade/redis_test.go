package upgrade

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func keys(t *testing.T, d *rig.Desk, prefix string) []string {
	return rig.Must(d.Redis.Keys(t.Context(), prefix+"*").Result())
}

const format1Prefix = "{allot}:"

func TestRedisKeysOfFormat1AreDeleted(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	rig.Await(t, "the keys to go", func() bool { return len(keys(t, d, format1Prefix)) == 0 })

	f.restoreRedis(d.Redis)
	d.RequireSound()
	require.Empty(t, keys(t, d, format1Prefix), "Redis came back from a snapshot, and they stayed")
}

func TestAnotherDeploymentsKeysOfFormat1Stay(t *testing.T) {
	t.Parallel()
	t.Run("on another database", func(t *testing.T) {
		d := rig.Stores(t)
		newFixture(t, format1).restoreRedis(d.Redis)
		before := keys(t, d, format1Prefix)
		d.Node = d.AddNode()
		d.Settle()
		d.RequireSound()
		require.ElementsMatch(t, before, keys(t, d, format1Prefix))
	})
	t.Run("still running on the database that this one is a copy of", func(t *testing.T) {
		d := newFixture(t, format1).stores()
		before := keys(t, d, format1Prefix)
		// A stamp that stays recent stands in for their replicator.
		position, _, _ := strings.Cut(d.Redis.Get(t.Context(), format1Prefix+"live").Val(), "\n")
		require.NoError(t, d.Redis.Set(t.Context(), format1Prefix+"live", fmt.Sprint(position, "\n", time.Now().Add(time.Hour).UnixMicro()), 0).Err())
		d.Node = d.AddNode()
		d.Settle()
		d.RequireSound()
		require.ElementsMatch(t, before, keys(t, d, format1Prefix))
	})
}

func TestAnUnknownRedisLayoutIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		format int
		kept   bool
	}{
		"an older format, whose keys are deleted":    {desk.Format - 1, false},
		"a newer format, whose keys are left alone":  {desk.Format + 1, true},
		"this format, with a watermark of new shape": {desk.Format, false},
	} {
		t.Run(name, func(t *testing.T) {
			d, ctx := rig.New(t), t.Context()
			rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "T-1"}))
			d.Settle()
			d.AwaitRebuild()
			require.NoError(t, d.App.Stop())
			root := d.KeyRoot()
			otherRoot := fmt.Sprint(strings.TrimSuffix(root, fmt.Sprint(desk.Format, ":")), c.format, ":")
			var others []string
			for _, key := range keys(t, d, root) {
				other := otherRoot + strings.TrimPrefix(key, root)
				require.NoError(t, d.Redis.Rename(ctx, key, other).Err())
				if other != root+"live" && other != root+"tidy" {
					others = append(others, other)
				}
			}
			if c.format == desk.Format {
				require.NoError(t, d.Redis.Append(ctx, root+"live", "\nmore").Err())
			}

			free := d.WithholdLeases()
			d.Node = d.AddNode()
			list := func() client.Source {
				page := rig.Must(d.Tickets(ctx, client.TicketFilter{}, client.Paging{}, client.Freshness{OnLag: client.ServeStale}))
				require.Len(t, page.Items, 1)
				return page.Projection.Source
			}
			require.Equal(t, client.FromOwner, list())
			free()
			rig.Await(t, "a rebuild", func() bool { return list() == client.FromReadModel })
			d.AwaitRebuild()
			if left := rig.Must(d.Redis.Exists(ctx, others...).Result()); c.kept {
				require.Len(t, others, int(left))
			} else {
				require.Zero(t, left)
			}
			d.RequireSound()
		})
	}
}
