package api

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// sources has the parameter that gets an answer from each store, on a settled desk.
var sources = map[client.Source]string{client.FromReadModel: "consistency=eventual", client.FromOwner: "consistency=strong"}

func TestEveryQueryObeysEveryFreshnessParameter(t *testing.T) {
	desk, nodes := twoNodes(t)
	u := nodes[1]
	u.hire("ana", 4, "T-1")
	desk.Settle()
	behind := u.head()
	rig.Await(t, "the second node to trust the read model", func() bool { return u.get("/v1/stats").Projection.Source == client.FromReadModel })
	nodes[0].ok("POST /v1/admin/replicator/pause", "")
	token := nodes[0].ok("POST /v1/tickets/T-1/close", "").Sequence

	for _, query := range []struct{ path, old, current string }{
		{"/v1/assignees/ana?", `"load":1`, `"load":0`},
		{"/v1/assignees?", `"load":1`, `"load":0`},
		{"/v1/tickets/T-1?", `"status":"assigned"`, `"status":"closed"`},
		{"/v1/tickets?", `"status":"assigned"`, `"status":"closed"`},
		{"/v1/tickets?assignee_id=ana&", `"load":1`, `"items":[]`},
		{"/v1/stats?", `"assigned":1`, `"closed":1`},
	} {
		u.run(query.path, func(t *testing.T, u user) {
			expect := func(params string, source client.Source, sequence int64, holds string) *client.Projection {
				t.Helper()
				a := u.get(query.path + params)
				require.Equal(t, source, a.Projection.Source, params)
				require.Equal(t, sequence, a.Projection.Sequence, params)
				require.Contains(t, string(a.Body), holds, params)
				require.Nil(t, a.Projection.IncompleteAfter)
				return a.Projection
			}
			expect("", client.FromReadModel, behind, query.old)
			expect(fmt.Sprint("on_lag=not_ready&min_sequence=", behind), client.FromReadModel, behind, query.old)
			strong := expect("consistency=strong&on_lag=not_ready&max_lag_ms=0", client.FromOwner, token, query.current)
			require.Zero(t, strong.LagSeconds)

			for _, unmet := range []string{fmt.Sprint("wait_ms=0&min_sequence=", token), fmt.Sprint("wait_ms=5&min_sequence=", token), "max_lag_ms=0"} {
				require.False(t, expect(unmet, client.FromOwner, token, query.current).Stale)
				expect(unmet+"&on_lag=owner", client.FromOwner, token, query.current)
				require.True(t, expect(unmet+"&on_lag=stale", client.FromReadModel, behind, query.old).Stale)

				later := u.send("GET "+query.path+unmet+"&on_lag=not_ready", "")
				require.Equal(t, http.StatusAccepted, later.HTTPStatus)
				require.NotEmpty(t, later.RetryAfter)
				require.JSONEq(t, `{"projection":`+later.member("projection")+`}`, string(later.Body))
				require.Equal(t, behind, later.Projection.Sequence)
				require.True(t, later.Projection.Stale)
			}
			for _, mode := range []string{"on_lag=owner", "on_lag=stale", "on_lag=not_ready", "consistency=strong"} {
				u.refused(client.UnknownSequence, fmt.Sprintf("GET %s%s&min_sequence=%d", query.path, mode, token+1), "")
			}
		})
	}

	u.run("what the read model lacks is asked of the owner", func(t *testing.T, u user) {
		u.open("new")
		require.Equal(t, client.FromOwner, u.get("/v1/tickets/new").Projection.Source)
		for path, resource := range map[string]string{"/v1/tickets/absent": "ticket", "/v1/assignees/absent": "assignee", "/v1/tickets?assignee_id=absent": "assignee"} {
			missing := u.refused(client.NotFound, "GET "+path, "")
			require.Equal(t, resource, missing.Resource)
			require.Equal(t, token+1, missing.Projection.Sequence)
		}
	})

	u.run("lag keeps growing while paused", func(t *testing.T, u user) {
		since := time.Now()
		rig.Await(t, "a stale answer", func() bool {
			atLeast := time.Since(since).Seconds()
			p := u.get("/v1/stats").Projection
			require.GreaterOrEqual(t, p.LagSeconds, atLeast)
			require.Equal(t, p.LagSeconds > 1, p.Stale)
			require.Equal(t, behind, p.Sequence)
			return p.Stale
		})
	})

	u.run("a token is waited for", func(t *testing.T, u user) {
		waited := make(chan answer)
		go func() {
			waited <- u.send(fmt.Sprint("GET /v1/tickets/T-1?wait_ms=30000&on_lag=not_ready&min_sequence=", token), "")
		}()
		u.send("POST /v1/admin/replicator/resume", "")
		a := <-waited
		require.Equal(t, http.StatusOK, a.HTTPStatus)
		require.Equal(t, client.FromReadModel, a.Projection.Source)
		require.Equal(t, client.Closed, a.Ticket.Status)
		rig.Await(t, "an idle desk to be fresh", func() bool { return !u.get("/v1/stats").Projection.Stale })
	})
}

func TestTheDefaultOfMaxLagIsASetting(t *testing.T) {
	t.Parallel()
	desk := rig.Stores(t)
	desk.Config.MaxLag = 50 * time.Millisecond
	u := user{t, desk.AddNode().Client}
	tolerant := func() bool { return u.get("/v1/stats?max_lag_ms=60000").Projection.Source == client.FromReadModel }
	rig.Await(t, "the read model", tolerant)
	u.ok("POST /v1/admin/replicator/pause", "")
	rig.Await(t, "the owner to answer", func() bool { return u.get("/v1/stats").Projection.Source == client.FromOwner })
	require.True(t, tolerant())
}

func TestWithoutRedisTheOwnerAnswersAndAnEmptyOneIsRefilled(t *testing.T) {
	desk, u := start(t)
	u.hire("ana", 4, "T-1")
	require.NoError(t, desk.Redis.FlushAll(t.Context()).Err())
	desk.Settle()
	require.Equal(t, u.ticket("T-1"), u.get("/v1/tickets/T-1").Ticket)
	desk.RequireSound()

	require.NoError(t, desk.RedisServer.Stop())
	u.ok("POST /v1/tickets/T-1/close", "")
	for _, onLag := range []string{"owner", "stale", "not_ready"} {
		a := u.get("/v1/tickets/T-1?on_lag=" + onLag)
		require.Equal(t, client.FromOwner, a.Projection.Source)
		require.Equal(t, client.Closed, a.Ticket.Status)
	}
	u.get("/readyz")
}

func TestTheReadModelWorksOnLocalModesStandInForRedis(t *testing.T) {
	t.Parallel()
	desk := rig.New(t, func(config *app.Config) { config.RedisURL = "redis://" + miniredis.RunT(t).Addr() })
	u := user{t, desk.Client}
	u.hire("ana", 4, "T-1", "T-2", "T-3")
	u.ok("POST /v1/tickets/T-2/close", "")
	desk.Settle()
	for _, path := range []string{"/v1/tickets/T-1?", "/v1/assignees?", "/v1/tickets?assignee_id=ana&limit=1&", "/v1/tickets?status=closed&", "/v1/stats?"} {
		got, want := u.get(path), u.get(path+"consistency=strong")
		require.Equal(t, client.FromReadModel, got.Projection.Source, path)
		for _, name := range []string{"ticket", "assignee", "items", "next_cursor", "tickets", "events"} {
			require.Equal(t, want.member(name), got.member(name), path)
		}
	}
	desk.RequireSound()
}

func TestListsArePagedInByteOrderOnBothSources(t *testing.T) {
	desk, u := start(t)
	ids := slices.Sorted(slices.Values(awkwardIDs))
	u.hire("holder", 100)
	lists := map[string][]string{
		"/v1/tickets?": ids, "/v1/tickets?status=offered&": {}, "/v1/tickets?status=open&assignee_id=holder&": {},
	}
	expect := func(id string, paths ...string) {
		for _, path := range paths {
			lists[path] = append(lists[path], id)
		}
	}
	expect("holder", "/v1/assignees?", "/v1/assignees?status=available&")
	for i, id := range awkwardIDs {
		u.ok("POST /v1/tickets", `{"id":`+quoted(id)+`}`)
		u.ok("POST /v1/assignees", `{"id":`+quoted(id)+`}`)
		switch i % 3 {
		case 0:
			expect(id, "/v1/tickets?status=open&", "/v1/assignees?", "/v1/assignees?status=available&")
		case 1:
			u.ok("POST "+client.TicketPath(id)+"/assign", ifRoom("holder"))
			u.ok("PATCH "+client.AssigneePath(id), `{"status":"away"}`)
			expect(id, "/v1/tickets?status=assigned&", "/v1/tickets?assignee_id=holder&", "/v1/tickets?assignee_id=holder&status=assigned&",
				"/v1/assignees?", "/v1/assignees?status=away&")
		case 2:
			u.ok("POST "+client.TicketPath(id)+"/close", "")
			u.ok("DELETE "+client.AssigneePath(id), "")
			expect(id, "/v1/tickets?status=closed&", "/v1/assignees?status=removed&")
		}
	}
	desk.Settle()

	for path, want := range lists {
		slices.Sort(want)
		for source, query := range sources {
			for _, limit := range []int{4, max(1, len(want))} {
				got, pages := []string{}, 0
				for cursor := new(""); cursor != nil; pages++ {
					page := u.get(fmt.Sprintf("%s%s&limit=%d&cursor=%s", path, query, limit, *cursor))
					require.Equal(t, source, page.Projection.Source, path)
					got, cursor = append(got, page.ids()...), page.NextCursor
				}
				require.Equal(t, want, got, "%s from %s", path, source)
				require.Equal(t, max(1, (len(want)+limit-1)/limit), pages, "%s from %s", path, source)
			}
		}
	}

	u.run("a cursor outlives its ticket's status and its source", func(t *testing.T, u user) {
		open := lists["/v1/tickets?status=open&"]
		cursor := *u.get("/v1/tickets?status=open&limit=2").NextCursor
		u.ok("POST "+client.TicketPath(open[1])+"/close", "")
		require.Equal(t, open[2:], u.get("/v1/tickets?status=open&consistency=strong&cursor="+cursor).ids())
		u.refused(client.InvalidRequest, "GET /v1/assignees?cursor="+cursor, "")
	})

	u.run("a page has 100 items unless asked", func(t *testing.T, u user) {
		together(101-len(ids), func(int) answer { return u.send("POST /v1/tickets", "") })
		page := u.get("/v1/tickets?consistency=strong")
		require.Len(t, page.Items, 100)
		require.NotNil(t, page.NextCursor)
	})
}

func TestAListAndItsAssigneeComeFromOneSnapshot(t *testing.T) {
	_, u := start(t)
	u.hire("ana", 100)
	churned := make(chan []answer)
	go func() {
		churned <- together(4, func(int) (a answer) {
			for range 20 {
				if a = u.send("POST /v1/tickets", ifRoom("ana")); a.Ticket != nil {
					a = u.send("POST /v1/tickets/"+a.Ticket.ID+"/close", "")
				}
			}
			return a
		})
	}()
	for seen := int64(0); ; {
		for _, query := range sources {
			held := u.get(fmt.Sprintf("/v1/tickets?assignee_id=ana&%s&min_sequence=%d", query, seen))
			require.Len(t, held.Items, held.Assignee.Load)
			require.GreaterOrEqual(t, held.Projection.Sequence, seen)
			seen = held.Projection.Sequence
		}
		select {
		case last := <-churned:
			require.Equal(t, tally{succeeded: 4}, count(last))
			return
		default:
		}
	}
}
