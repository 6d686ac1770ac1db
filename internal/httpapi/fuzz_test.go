package httpapi

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"

	"allot/internal/desk"
)

func everyCommand() []desk.Command {
	return []desk.Command{
		new(desk.CreateAssignee), new(desk.UpdateAssignee), new(desk.RemoveAssignee), new(desk.CreateTicket), new(desk.UpdateTicket),
		new(desk.Assign), new(desk.Transfer), new(desk.Release), new(desk.Park), new(desk.Close), new(desk.Reopen),
		new(desk.CreateQueue), new(desk.UpdateQueue), new(desk.DeleteQueue), new(desk.Offer), new(desk.Accept), new(desk.Decline), new(desk.Escalate),
		new(desk.Beat), new(desk.Next), new(desk.ReleaseHeld), new(desk.Touch), new(desk.UpdateSettings),
		new(desk.CreateSchedule), new(desk.UpdateSchedule), new(desk.DeleteSchedule),
	}
}

// state is a desk with everything loaded.
type state map[desk.Ref]desk.Entity

func (state) Found(desk.Ref) []desk.Ref { return nil }

func (s state) Get(ref desk.Ref) (desk.Entity, bool) { return s[ref], true }

// smallDesk has an assignee, a ticket, a queue and a schedule, each with the id "x".
func smallDesk(f *testing.F) state {
	s := state{}
	for _, command := range []desk.Command{&desk.CreateAssignee{ID: "x"}, &desk.CreateTicket{ID: "x"}, &desk.CreateQueue{ID: "x"}, &desk.CreateSchedule{ID: "x"}} {
		require.NoError(f, command.Check())
		created := desk.Decide(command, s, time.Now().UTC(), 0).Events[0].Changes()
		for _, change := range created {
			s[change.Is.Ref()] = change.Is
		}
	}
	return s
}

func requireReadableRefusal(t *testing.T, err error) {
	t.Helper()
	require.True(t, desk.HasCode(err, desk.CodeInvalidRequest), "%v", err)
	require.NotEmpty(t, err.Error())
	require.Less(t, utf8.RuneCountInString(err.Error()), 1500)
	require.True(t, json.Valid(problemOf(desk.Invalid("%s", err)).encode()))
}

// FuzzBody holds that a body is either refused with a 400, or gives events that Postgres can store and Allot can read back.
func FuzzBody(f *testing.F) {
	for _, seed := range []string{
		"", "\uFEFF{}", "[]", `{"id":`, `{"id":12,"capacity":4.0,"status":"AWAY","skills":["a","a"],"queues":["x"]}`,
		`{"assignee_id":"x","update_id":0,"version":1,"reason":"\ud83d\ude00"}`, `{"assignee_id":"x","if_room":true,"timeout_seconds":1}`,
		`{"subject":"\\u0000","attributes":{"n":1e999,"a":[{}]},"created_at":"2026-03-01 09:30:00+02:00"}`, `{"attributes":{"\u0000":1}}`,
		`{"name":null,"capacity":null}`, `{"occurred_at":"0001-01-01T00:00:00+01:00"}`, `{"queue_id":"x","deadline_seconds":60}`,
		`{"zone":"Europe/Madrid","hours":[{"days":["Monday"],"from":"9:00","to":"24:00"}],"closed":["2027-01-06"]}`, `{"hours":[null]}`,
		`{"steps":[{"seconds":30,"assignees":["x"]},{"skill_levels":{"es":4},"queues":["x"]}],"targets":{"URGENT":900},"schedule_id":"x"}`,
		`{"channel_limits":{"chat":2},"presence_timeout_seconds":1,"status":"away","away_until":"0001-01-01T00:00:00Z"}`, `{"steps":[null]}`,
		`{"strategy":"round_robin","overflow_queue_id":"x","overflow_after_seconds":5}`, `{"to_last_assignee":0}`, "{\"subject\":\"\xff\"}",
	} {
		f.Add([]byte(seed))
	}
	before := smallDesk(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		body = trimBody(body)
		for _, command := range everyCommand() {
			if command, ok := command.(targeted); ok {
				command.Target("x")
			}
			if err := decode(body, command); err != nil {
				requireReadableRefusal(t, err)
				continue
			}
			require.True(t, json.Valid(body))
			decision := desk.Decide(command, before, time.Now().UTC(), 0)
			if decision.Refusal != nil {
				require.NotEqual(t, desk.CodeInternal, decision.Refusal.Code, decision.Refusal.Detail)
			}
			for _, event := range decision.Events {
				record := desk.NewRecord(event)
				record.Number(1)
				stored := record.Line()
				require.True(t, json.Valid(stored) && utf8.Valid(stored), "%s", stored)
				require.NotContains(t, strings.ReplaceAll(string(stored), `\\`, ""), `\u0000`)
				packed := &desk.Record{Position: record.Position, Type: record.Type}
				packed.Decode(event.AppendPacked(nil))
				require.Equal(t, string(stored), string(packed.Line()))
				for _, change := range event.Changes() {
					read, err := desk.DecodeEntity(change.Is.Ref().Kind, desk.JSON(change.Is))
					require.NoError(t, err)
					require.Equal(t, change.Is.Ref(), read.Ref())
				}
			}
		}
	})
}

func readCursor(list, text string) (desk.ID, error) {
	p := &params{left: url.Values{"cursor": {text}}}
	id := p.cursor(list)
	return id, p.done()
}

// FuzzCursor holds that the cursors accepted are exactly those that the list gives out.
func FuzzCursor(f *testing.F) {
	good := encodeCursor("ticket", "OPS/12")
	for _, seed := range []string{"T-1", "Иван", "ticket", "%", good, good + "=", good[:len(good)-2], good[:4] + "\n" + good[4:], encodeCursor("ticket", "\x00")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := readCursor("ticket", text); err != nil {
			requireReadableRefusal(t, err)
		} else if text != "" {
			require.Equal(t, text, encodeCursor("ticket", id))
			require.NoError(t, desk.CheckLabel(string(id), desk.MaxIDLength))
		}

		id, err := desk.ParseID(text)
		if err != nil {
			return
		}
		cursor := encodeCursor("ticket", id)
		require.Equal(t, cursor, url.QueryEscape(cursor))
		read, err := readCursor("ticket", cursor)
		require.NoError(t, err)
		require.Equal(t, id, read)
		_, err = readCursor("assignee", cursor)
		require.Error(t, err)
	})
}

// FuzzPlace is FuzzCursor for order=routing.
func FuzzPlace(f *testing.F) {
	for _, seed := range []string{`{"id":"T"}`, `{"id":"T","priority":"high","created_at":"2026-03-01T09:30:00Z","due_at":"2026-03-01T09:30:00+01:00"}`, `{"id":1}`, `null`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, decoded []byte) {
		text := base64.RawURLEncoding.EncodeToString(decoded)
		p := &params{left: url.Values{"cursor": {text}}}
		if place := p.place(); p.done() != nil {
			requireReadableRefusal(t, p.done())
		} else if text != "" {
			require.Equal(t, text, encodePlace(place))
		}
	})
}

// FuzzBatchPath holds that a path which a batch takes would reach the same route, with the same id, as a request.
func FuzzBatchPath(f *testing.F) {
	for _, seed := range []string{
		"/v1/tickets", "/v1/tickets/", "/v1/tickets/OPS%2F1/close", "/v1/queues/a+b", "/v1/tickets//close", "/v1/tickets/:id", "/v1/tickets/%", "/v1/tickets/../close",
		"/v1/assignees/x/heartbeat", "/v1/tickets/x?y", "v1/tickets", "", "/v1/batch", "/v1/settings", "/v1/tickets/é/park/",
	} {
		f.Add("post", seed)
		f.Add("PUT", seed)
	}
	s, router := New(Services{}), fiber.New(fiber.Config{CaseSensitive: true})
	for route := range s.commands {
		router.Add(route.method, route.route, func(c *fiber.Ctx) error { return c.SendString(route.route + " " + c.Params("id")) })
	}
	serve := router.Handler()
	f.Fuzz(func(t *testing.T, method, path string) {
		route, spelled, err := s.batchRoute(BatchCommand{Method: method, Path: path})
		if err == nil && strings.Contains(route.route, ":id") {
			_, err = parsePathID(spelled)
		}
		if err != nil {
			requireReadableRefusal(t, err)
			return
		}
		var ctx fasthttp.RequestCtx
		ctx.Request.Header.SetMethod(route.method)
		ctx.Request.SetRequestURI(path)
		serve(&ctx)
		require.Equal(t, route.route+" "+spelled, string(ctx.Response.Body()))
	})
}
