package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var curlCommand = regexp.MustCompile(`(?m)^curl localhost:8080(\S+) -d '(.*)'$`)

// quickStart sends the README's requests.
func (u user) quickStart() {
	var last answer
	for _, command := range curlCommand.FindAllStringSubmatch(string(rig.Must(os.ReadFile("../../README.md"))), -1) {
		last = u.send("POST "+command[1], command[2])
	}
	require.Equal(u.t, client.StaleUpdateID, last.Code)
}

// inOrder returns the routes as Swagger UI lists them.
func (s spec) inOrder() (routes []string) {
	byID := map[any]string{}
	for _, route := range s.routes() {
		byID[s.operation(route).OperationID] = route
	}
	for _, tag := range s.Tags {
		for _, id := range tag.Extensions["x-operations"].([]any) {
			routes = append(routes, byID[id])
		}
	}
	return routes
}

func allowLoopback(config *app.Config) { config.WebhookAllow = "127.0.0.1" }

// receiver returns the URL of one that takes every delivery.
func receiver(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}

// exampleReceiver is where the example of a subscription points. No test sends it as it stands.
const exampleReceiver = "https://helpdesk.example"

// sendExamples requires every example to succeed, from the top of the page down.
func (u user) sendExamples(desk *rig.Desk, skipped ...string) {
	s, hook, blank := loadSpec(u.t), receiver(u.t), []string(nil)
	require.ElementsMatch(u.t, s.routes(), s.inOrder())
	for _, route := range s.inOrder() {
		operation := s.operation(route)
		for _, parameter := range operation.Parameters {
			if p := parameter.Value; p.In == "path" && p.Example != nil {
				route = strings.Replace(route, "{"+p.Name+"}", fmt.Sprint(p.Example), 1)
			}
		}
		// A person is slower than the router and the replicator.
		switch operation.OperationID {
		case "decline":
			rig.Await(u.t, "the router's offer", func() bool { return u.ticket("R-2").Status == client.Offered })
		case "reconcile":
			rig.Await(u.t, "the rebuild", func() bool { return rig.Must(desk.ReadSide(u.t.Context())).Rebuild.State == client.JobDone })
		}
		switch {
		case pathParameter.MatchString(route):
			blank = append(blank, operation.OperationID)
		case operation.OperationID != "streamEvents" && !slices.Contains(skipped, operation.OperationID):
			if strings.HasPrefix(route, "GET ") {
				desk.Settle()
			}
			body := strings.Replace(exampleBody(operation), exampleReceiver, hook, 1)
			a := u.send(route, body)
			require.Equal(u.t, 2, a.HTTPStatus/100, "%s %s answered %s", route, body, a.Body)
		}
	}
	require.ElementsMatch(u.t, []string{"getCommand", "revokeKey", "getJob", "replayDeadLetter", "skipDeadLetter", "eraseTicket", "eraseAssignee"}, blank,
		"only an id that Allot generates, or one to erase, may be left without an example")
}

func TestTheExamplesWorkInOrderAfterTheQuickStart(t *testing.T) {
	t.Parallel()
	desk := rig.New(t, allowLoopback)
	u := user{t, desk.Client}
	u.quickStart()
	u.sendExamples(desk)
	desk.RequireSound()
}
