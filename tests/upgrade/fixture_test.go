// Package upgrade tests that stored formats are safe to change. See docs/upgrading.md.
package upgrade

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/internal/store"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// fixture is what a released format stored, with its subscriptions led to a receiver of the test's.
type fixture struct {
	Head                       int64
	Keys                       map[string]string
	WebhookSecrets             map[string]string `json:"webhook_secrets"`
	Commands, Lasting, Passing []exchange

	format
	t        *testing.T
	receiver *receiver
}

// format names a directory of testdata, and the table of idempotent outcomes in it.
type format struct{ dir, outcomes string }

var (
	format1 = format{"format1", "outcomes"}
	format2 = format{"format2", "allot_outcomes"}
)

// exchange is a request, and what the release answered.
type exchange struct {
	Method, Path, Body, As string
	IdempotencyKey         string `json:"idempotency_key"`
	Status                 int
	Answer                 json.RawMessage
}

func newFixture(t *testing.T, of format) *fixture {
	f := &fixture{format: of, t: t, receiver: newReceiver(t)}
	require.NoError(t, json.Unmarshal(f.file("answers.json"), f))
	return f
}

func (f *fixture) file(name string) []byte {
	return bytes.ReplaceAll(rig.Must(os.ReadFile(filepath.Join("testdata", f.dir, name))), []byte("http://receiver.invalid"), []byte(f.receiver.URL))
}

// restorePostgres has a connection of its own, as the dump changes its settings. It dates the outcomes today, or they would expire.
func (f *fixture) restorePostgres(url string) {
	db := rig.Must(sql.Open("postgres", url))
	defer func() { require.NoError(f.t, db.Close()) }()
	rig.Must(db.Exec(string(f.file("postgres.sql")) + `UPDATE public.` + f.outcomes + ` SET stored_at = now()`))
}

func (f *fixture) restoreRedis(to *redis.Client) {
	var commands [][]any
	require.NoError(f.t, json.Unmarshal(f.file("redis.json"), &commands))
	for _, command := range commands {
		require.NoError(f.t, to.Do(f.t.Context(), command...).Err())
	}
}

// database returns a deployment whose Postgres holds the fixture, and which has no node yet.
func (f *fixture) database() *rig.Desk {
	d := rig.Stores(f.t)
	d.Config.WebhookAllow = "127.0.0.1"
	f.restorePostgres(d.Config.DatabaseURL)
	return d
}

// stores is database with the fixture's Redis too.
func (f *fixture) stores() *rig.Desk {
	d := f.database()
	f.restoreRedis(d.Redis)
	return d
}

var quiet = slog.New(slog.DiscardHandler)

func openStore(t *testing.T, url string) *store.Store {
	db := rig.Must(store.Open(t.Context(), url))
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// requireAnswers repeats the exchanges. It returns how many the read model answered.
func (f *fixture) requireAnswers(api *client.Client, exchanges []exchange) (fromModel int) {
	f.t.Helper()
	for _, e := range exchanges {
		var (
			headers []client.Header
			body    []byte
		)
		if e.IdempotencyKey != "" {
			headers, body = append(headers, client.IdempotencyKey(e.IdempotencyKey)), []byte(e.Body)
		}
		got := rig.Must(api.WithKey(f.Keys[e.As]).Do(f.t.Context(), e.Method, e.Path, body, headers...))
		require.Equal(f.t, e.Status, got.HTTPStatus, "%s %s: %s", e.Method, e.Path, got.Body)
		require.Equal(f.t, e.IdempotencyKey != "", got.Replayed, "%s %s", e.Method, e.Path)
		require.Empty(f.t, changes("", e.Answer, got.Body), "%s %s", e.Method, e.Path)
		if bytes.Contains(got.Body, []byte(`"source":"read_model"`)) {
			fromModel++
		}
	}
	return fromModel
}

// changes lists where today's JSON differs from the old. It allows new fields, but in attributes,
// and leaves out what depends on when and whom one asks.
func changes(path string, old, today json.RawMessage) (found []string) {
	var (
		oldFields, fields map[string]json.RawMessage
		oldItems, items   []json.RawMessage
	)
	switch name := path[strings.LastIndex(path, ".")+1:]; {
	case name == "projection" || name == "oldest_waiting_seconds" || bytes.Equal(old, today):
	case name != "attributes" && decodeBoth('{', old, today, &oldFields, &fields):
		for field, value := range oldFields {
			found = append(found, changes(path+"."+field, value, fields[field])...)
		}
	case decodeBoth('[', old, today, &oldItems, &items) && len(oldItems) == len(items):
		for i := range items {
			found = append(found, changes(fmt.Sprint(path, ".", i), oldItems[i], items[i])...)
		}
	default:
		found = append(found, fmt.Sprintf("%s was %s, and is %s", path, old, today))
	}
	return found
}

func decodeBoth[T any](opening byte, a, b json.RawMessage, intoA, intoB *T) bool {
	return len(b) > 0 && a[0] == opening && b[0] == opening && json.Unmarshal(a, intoA) == nil && json.Unmarshal(b, intoB) == nil
}

func TestTheComparisonAllowsOnlyNewFields(t *testing.T) {
	const old = `{"items":[{"id":"a","queue_id":null,"attributes":{"n":1.0}}]}`
	for today, differences := range map[string]int{
		`{"items":[{"id":"a","new":1,"queue_id":null,"attributes":{"n":1.0}}]}`: 0,
		`{"items":[{"id":"b","queue_id":null,"attributes":{"n":1.0}}]}`:         1,
		`{"items":[{"id":"a","attributes":{"n":1.0}}]}`:                         1,
		`{"items":[{"id":"a","queue_id":null,"attributes":{"n":1}}]}`:           1,
		`{"items":[{"id":"a","queue_id":null,"attributes":{"n":1.0,"m":2}}]}`:   1,
		`{"items":[]}`: 1,
	} {
		require.Len(t, changes("", []byte(old), []byte(today)), differences, today)
	}
}

func scalar[T any](t *testing.T, db *sql.DB, query string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), query, args...).Scan(&value))
	return value
}
