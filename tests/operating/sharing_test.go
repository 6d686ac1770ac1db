package operating

import (
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/internal/local"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestTwoDeploymentsShareARedis(t *testing.T) {
	t.Parallel()
	rig.Together(t, map[string]func(*testing.T){
		"on different databases": func(t *testing.T) {
			first := newDesk(t)
			requireApart(first, newDesk(t, func(c *app.Config) { c.RedisURL = first.Config.RedisURL }))
		},
		"on a database and its copy": func(t *testing.T) {
			rig.SkipOnCitus(t, "it restores a dump")
			first, dump := newDesk(t), filepath.Join(t.TempDir(), "allot.dump")
			requireApart(first, desk{rig.New(t, func(c *app.Config) {
				c.RedisURL = first.Config.RedisURL
				for _, command := range [][]string{
					{"pg_dump", "--format=custom", "--exclude-table-data=allot_nodes", "--file=" + dump, first.Config.DatabaseURL},
					{"pg_restore", "--dbname=" + c.DatabaseURL, dump},
				} {
					output, err := exec.CommandContext(t.Context(), rig.Must(local.PostgresProgram(command[0])), command[1:]...).CombinedOutput()
					require.NoError(t, err, "%s", output)
				}
			}), t})
		},
	})
}

// requireApart takes two desks that are at the same sequence, with the same ids.
func requireApart(first, second desk) {
	t, ctx := first.t, first.t.Context()
	generation := first.generation()
	desks := map[string]desk{"first": first, "second": second}
	for name, d := range desks {
		rig.Must(d.UpdateTicket(ctx, "T-1", client.TicketPatch{Subject: client.Set(name)}))
	}
	second.RebuildAndWait()
	for name, d := range desks {
		d.Settle()
		view := rig.Must(d.Ticket(ctx, "T-1", client.Freshness{}))
		require.Equal(t, client.FromReadModel, view.Projection.Source)
		require.Equal(t, name, *view.Ticket.Subject)
		d.RequireSound()
	}
	require.Zero(t, first.requireTrueAnswers()+second.requireTrueAnswers())
	require.Equal(t, generation, first.generation(), "the other deployment made it rebuild")
}

// evict has Redis evict the keys that have an expiry, and no others.
func (d desk) evict(keys ...string) {
	ctx := d.t.Context()
	for _, key := range keys {
		require.True(d.t, rig.Must(d.Redis.Expire(ctx, key, rig.Patience*10).Result()))
	}
	d.configure("maxmemory-policy", "volatile-random")
	d.configure("maxmemory", 1)
	rig.Await(d.t, "evictions", func() bool { return rig.Must(d.Redis.Exists(ctx, keys...).Result()) == 0 })
	d.configure("maxmemory", 0)
}

// probes counts the node's looks for evicted keys, as nothing else calls HSCAN.
func (d desk) probes() (calls int) {
	_, _ = fmt.Sscanf(rig.Must(d.Redis.InfoMap(d.t.Context(), "commandstats").Result())["Commandstats"]["cmdstat_hscan"], "calls=%d", &calls)
	return calls
}

func TestOnlyAllotsOwnEvictionsCauseAReconciliation(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	want := d.contents()
	// A reconciliation would come between one probe and the next.
	for range 3 {
		probes := d.probes()
		require.NoError(t, d.Redis.Set(t.Context(), "another:application", "x", 0).Err())
		d.evict("another:application")
		rig.Await(t, "the node to look into the eviction", func() bool { return d.probes() > probes })
	}
	require.Equal(t, client.JobIdle, d.state().Reconcile.State)

	d.evict(d.key("ticket:T-2"))
	d.awaitHealed(want)
	require.NotEqual(t, client.JobIdle, d.state().Reconcile.State)
}

// redisOnTCP starts a server, and returns its address and a client.
func redisOnTCP(t *testing.T, args ...string) (string, *redis.Client) {
	server := rig.Must(local.StartRedis(t.Context(), t.TempDir(), local.RedisOptions{TCP: true, Args: args}))
	admin := redis.NewClient(&redis.Options{Addr: server.Addr()})
	t.Cleanup(func() {
		_ = admin.Close() // A desk that was given it has closed it already.
		require.NoError(t, server.Stop())
	})
	return server.Addr(), admin
}

// newDeskAt is newDesk on another Redis, which it reaches at a URL.
func newDeskAt(t *testing.T, address string, admin *redis.Client) desk {
	d := newDesk(t, func(c *app.Config) { c.RedisURL = address })
	require.NoError(t, d.Redis.Close())
	d.Redis = admin
	return d
}

func TestTheDocumentedRedisACLIsEnough(t *testing.T) {
	t.Parallel()
	rig.Together(t, map[string]func(*testing.T){
		"on one server": func(t *testing.T) {
			address, admin := redisOnTCP(t)
			testACL(t, "redis", address, admin)
		},
		"on a cluster": func(t *testing.T) {
			address, admin := redisOnTCP(t, "--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1", "--cluster-port", fmt.Sprint(rig.Must(local.FreePort())))
			require.NoError(t, admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
			rig.Await(t, "the cluster", func() bool { return strings.Contains(admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
			testACL(t, "redis+cluster", address, admin)
		},
	})
}

func testACL(t *testing.T, scheme, address string, admin *redis.Client) {
	ctx := t.Context()
	rules := strings.Fields(regexp.MustCompile(`ACL SETUSER allot (.*)`).FindStringSubmatch(file("docs/operations.md"))[1])
	require.NoError(t, admin.ACLSetUser(ctx, "allot", rules...).Err())
	require.NoError(t, admin.Set(ctx, "{allot}:left:by:format:1", "x", 0).Err())
	d := newDeskAt(t, (&url.URL{Scheme: scheme, User: url.UserPassword("allot", "PASSWORD"), Host: address}).String(), admin)
	require.Zero(t, d.requireTrueAnswers())
	d.pause()
	d.resume()
	d.RebuildAndWait()
	d.RequireSound()
	want := d.contents()
	require.NotContains(t, want, "{allot}:left:by:format:1")

	d.do("ZADD", "index:tickets:open:", 0, "stray")
	d.do("HINCRBY", "counts", "events:ticket.created", 5)
	d.evict(d.key("ticket:T-2"))
	d.awaitHealed(want)

	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "second"}))
	rig.Must(d.In("second").CreateTicket(ctx, client.NewTicket{}))
	rig.Must(d.In("second").Reconcile(ctx))
	job := rig.Must(d.DeleteWorkspace(ctx, "second")).Job
	rig.Await(t, "the deletion", func() bool { return rig.Must(d.AdminJob(ctx, job.ID)).Job.State == "done" })
	require.Empty(t, rig.Must(admin.Do(ctx, "ACL", "LOG").Slice()), "Redis refused something")

	user := redis.NewClient(&redis.Options{Addr: address, Username: "allot", Password: "PASSWORD"})
	defer func() { _ = user.Close() }()
	require.ErrorContains(t, user.Get(ctx, "another:application").Err(), "NOPERM")
	require.ErrorContains(t, user.FlushAll(ctx).Err(), "NOPERM")
}
