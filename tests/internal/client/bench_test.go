package client

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"
)

// BenchmarkAssign is the most load the client can make: its server does nothing.
func BenchmarkAssign(b *testing.B) {
	const answer = `{"ticket":{"id":"T-1","subject":"Cannot sign in","priority":"normal","status":"assigned","assignee_id":"ana",
		"last_assignee_id":"ana","attributes":{},"version":2,"created_at":"2024-02-01T09:30:00Z","updated_at":"2024-02-01T09:30:00Z"},
		"assignee":{"id":"ana","name":"Ana","status":"available","capacity":4,"load":3,"update_id":7},"previous_assignee":null,"sequence":9}`
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		_ = fasthttp.Serve(listener, func(request *fasthttp.RequestCtx) { request.SetBodyString(answer) })
	}()
	c, err := New("http://"+listener.Addr().String(), "secret")
	require.NoError(b, err)

	b.SetParallelism(32)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if _, err := c.Assign(b.Context(), "T-1", Give{Holder: IfRoom("ana")}, IdempotencyKey("k")); err != nil {
				b.Error(err)
				return
			}
		}
	})
}
