// Package agents tests, over HTTP, what an agent key may do and see, and the pages that may send one.
package agents

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// private is in all that ana must not see.
const private = "private"

// user sends requests such as "POST /v1/tickets".
type user struct {
	*client.Client
	t      *testing.T
	secret string
}

func (u user) send(request, body string, headers ...client.Header) client.Raw {
	method, path, _ := strings.Cut(request, " ")
	return rig.Must(u.Do(u.t.Context(), method, path, []byte(body), headers...))
}

func (u user) expect(status int, request, body string, headers ...client.Header) string {
	u.t.Helper()
	raw := u.send(request, body, headers...)
	require.Equal(u.t, status, raw.HTTPStatus, "%s %s answered %s", request, body, raw.Body)
	return string(raw.Body)
}

func (u user) on(node *rig.Node) user { return user{node.WithKey(u.secret), u.t, u.secret} }

// office has ana and ben, a pull queue that they share, and a key for ana.
type office struct {
	*rig.Desk
	admin, ana user
}

func open(t *testing.T, configure ...func(*app.Config)) office {
	t.Helper()
	t.Parallel()
	o := office{Desk: rig.New(t, configure...)}
	o.admin = user{o.Client, t, rig.AdminKey}
	for _, queue := range []string{"support", "review"} {
		o.admin.expect(201, "POST /v1/queues", `{"id":"`+queue+`","mode":"pull"}`)
	}
	o.admin.expect(201, "POST /v1/assignees", `{"id":"ana","capacity":100,"queues":["support"],"presence_timeout_seconds":3600}`)
	o.admin.expect(201, "POST /v1/assignees", `{"id":"ben","capacity":100,"queues":["support"],"name":"`+private+`"}`)
	o.ana = o.keyed(client.Key{Role: "agent", AssigneeID: "ana"})
	return o
}

func (o office) keyed(key client.Key) user {
	secret := rig.Must(o.CreateKey(o.admin.t.Context(), key)).Secret
	return user{o.WithKey(secret), o.admin.t, secret}
}

// give makes a ticket, which is private unless it is ana's. It is open if holder is empty.
func (o office) give(id, holder string) {
	ticket := client.NewTicket{ID: id, QueueID: "support"}
	if holder != "ana" {
		ticket.Subject = private
	}
	if holder != "" {
		ticket.Holder = client.IfRoom(holder)
	}
	rig.Must(o.CreateTicket(o.admin.t.Context(), ticket))
}

func (o office) head() int64 { return rig.Must(o.Head(o.admin.t.Context())) }

func ifRoom(assignee string) string {
	return fmt.Sprintf(`{"assignee_id":%q,"if_room":true}`, assignee)
}

func decode[T any](t *testing.T, body string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(body), &value))
	return value
}
