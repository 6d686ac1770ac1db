package hosting

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// nginxConfig stands for a distribution's nginx.conf, which includes the site.
const nginxConfig = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	include site.conf;
}
`

// behindNginx runs deploy/nginx.conf before a node, with some more pairs of old and new text, and returns a client of it.
func behindNginx(t *testing.T, node *rig.Node, changes ...string) *client.Client {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // Debian keeps it off a user's PATH.
	}
	dir, address := t.TempDir(), "127.0.0.1:"+freePort()
	certificate := certify(t, dir, "127.0.0.1")
	write(t, dir, "site.conf", strings.NewReplacer(append(changes,
		"127.0.0.1:8080", strings.TrimPrefix(node.URL(), "http://"), "listen 443", "listen "+address,
		"/etc/ssl/allot/fullchain.pem", certificate, "/etc/ssl/allot/privkey.pem", certificate,
	)...).Replace(string(rig.Must(os.ReadFile("../../deploy/nginx.conf")))))

	cmd := exec.Command(program, "-p", dir, "-c", write(t, dir, "nginx.conf", nginxConfig))
	log := rig.Must(os.Create(filepath.Join(dir, "log")))
	defer func() { _ = log.Close() }()
	cmd.Stderr = log
	child, err := local.Spawn(cmd, syscall.SIGKILL)
	require.NoError(t, err, "install it with: scripts/need nginx")
	t.Cleanup(func() { require.NoError(t, child.End(syscall.SIGKILL)) })

	api := rig.Must(client.New("https://"+address, rig.AdminKey))
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	require.NoError(t, child.AwaitReady(ctx, api.Ready), local.LogTail(log.Name()))
	return api
}

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), rig.New(t)
	api := behindNginx(t, d.Node)

	t.Run("every id names its own ticket", func(t *testing.T) {
		ids := []string{"T-1", "T-1/", "T-1//", "/T-1", "a/../T-1", "T-1%2F", "T-1/close", "T 1?#;", "チケット"}
		for _, id := range ids {
			rig.Must(api.CreateTicket(ctx, client.NewTicket{ID: id}))
		}
		for _, id := range ids {
			require.Equal(t, id, rig.Must(api.Ticket(ctx, id, client.Strong)).Ticket.ID)
			require.Equal(t, id, rig.Must(api.Close(ctx, id, client.Change{})).Ticket.ID)
		}

		careless := behindNginx(t, d.Node, "proxy_pass http://allot;", "proxy_pass http://allot/;")
		view, err := careless.Ticket(ctx, "T-1/", client.Strong)
		require.False(t, err == nil && view.Ticket.ID == "T-1/", "a path in proxy_pass should lose the slash")
	})

	t.Run("a stream passes each event on as it comes", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(ctx, rig.Patience)
		defer cancel()
		stream := rig.Must(api.Stream(ctx, rig.Must(api.Head(ctx)), client.EventFilter{}))
		defer func() { _ = stream.Close() }()
		for i := range 3 {
			written := rig.Must(api.CreateTicket(ctx, client.NewTicket{ID: fmt.Sprint("streamed-", i)}))
			require.Equal(t, written.Sequence, rig.Must(stream.NextSequence()))
		}
	})

	t.Run("the limits are Allot's", func(t *testing.T) {
		cookies := client.Header{Name: "Cookie", Value: "c=" + strings.Repeat("x", 12<<10)}
		rig.Must(api.CreateTicket(ctx, client.NewTicket{}, cookies))

		answer := rig.Must(api.Do(ctx, http.MethodPost, "/v1/tickets", bytes.Repeat([]byte(" "), 300<<10)))
		require.Equal(t, http.StatusRequestEntityTooLarge, answer.HTTPStatus)
		require.Contains(t, answer.Header.Get("Content-Type"), "application/problem+json")
	})
}
