package importing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestHeldTicketsGoInBeforeThoseThatWait(t *testing.T) {
	_, s := start(t)
	s.do("PUT /v1/queues/q", `PUT /v1/assignees/ana {"capacity":3,"queues":["q"]}`)
	s.send(200, "tickets", numbered("id,priority,agent,group", "w%d,low,,q", 1200)+"urgent,urgent,,q\nh1,low,ana,q\nh2,low,ana,q\n")
	rig.Await(t, "the router to fill her room", func() bool { return len(s.holders()) == 3 })
	require.Equal(t, []string{"h1:ana", "h2:ana", "urgent:ana"}, s.holders())
}

// busyDesk has two members who are full, and tickets that wait for any room.
func (s space) busyDesk() space {
	s = s.another()
	s.do("PUT /v1/queues/q", `PUT /v1/assignees/ana {"capacity":1,"queues":["q"],"channel_limits":{"chat":1}}`, `PUT /v1/assignees/ben {"capacity":1,"queues":["q"]}`,
		`PUT /v1/tickets/a {"assignee_id":"ana"}`, `PUT /v1/tickets/b {"assignee_id":"ben"}`,
		`PUT /v1/tickets/w1 {"queue_id":"q"}`, `PUT /v1/tickets/w2 {"queue_id":"q"}`, `PUT /v1/tickets/heavy {"weight":3}`)
	return s
}

func TestRoomThatAnImportMakesIsNotTheRouters(t *testing.T) {
	_, root := start(t)
	for _, c := range []struct {
		options, rows string
		holders       []string
		capacity      int
	}{
		{"", "n,open,ana,\na,closed,ana,\n", []string{"b:ben", "n:ana"}, 1},
		{"", "a,open,ben,\nb,open,ana,\n", []string{"a:ben", "b:ana"}, 1},
		{"over_capacity=raise", "heavy,open,ana,\n", []string{"a:ana", "b:ben", "heavy:ana"}, 4},
		{"over_capacity=raise", "m,open,ana,chat\nn,open,ana,chat\n", []string{"a:ana", "b:ben", "m:ana", "n:ana"}, 3},
		{"over_capacity=keep", "n,open,ana,\n", []string{"a:ana", "b:ben", "n:ana"}, 1},
	} {
		s, file := root.busyDesk(), "id,status,agent,channel\n"+c.rows
		if c.options != "" {
			require.Contains(t, s.send(400, "tickets", file).Errors[0].Detail, `"ana" would have a load of`)
		}
		s.send(200, "tickets?"+c.options, file)
		require.Equal(t, c.holders, s.holders())
		require.Equal(t, c.capacity, s.assignee("ana").Capacity)
		require.Equal(t, 1, s.assignee("ben").Capacity)
		s.requireSound()
	}
}

func TestMoreHeldTicketsThanOneBatchTakes(t *testing.T) {
	_, root := start(t)
	s := root.busyDesk()
	require.Equal(t, 700, s.send(200, "tickets?over_capacity=raise", numbered("id,agent", "n%d,ana", 700)).Created)
	require.Equal(t, 701, s.assignee("ana").Capacity)
	require.NotContains(t, strings.Join(s.holders(), " "), "w")
}

func TestEachRowCountsAgainstTheRate(t *testing.T) {
	_, root := start(t)
	s := root.busyDesk()
	root.expect(200, "PATCH /v1/workspaces/"+s.id, `{"commands_per_second":8}`)
	file := numbered("id,agent", "n%d,ana", 8)
	for i := range 9 {
		file += fmt.Sprintf("free%d,\n", i)
	}
	require.Equal(t, [4]int{17, 17, 0, 0}, s.send(200, "tickets?over_capacity=raise", file).counts())
	require.Len(t, s.holders(), 10)
	require.Equal(t, 9, s.assignee("ana").Load)
	require.Contains(t, rig.Must(root.Metrics(t.Context())), `outcome="`+client.RateLimited)
}
