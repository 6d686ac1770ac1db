package api

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// openSwagger opens the page, and types a key into Authorize.
func openSwagger(u user, key string) *browser {
	b := newBrowser(u.t)
	loading, stopWaiting := context.WithTimeout(b.ctx, 2*rig.Patience)
	defer stopWaiting()
	require.NoError(u.t, chromedp.Do(loading, chromedp.Navigate(u.client.URL()+"/swagger/")))
	b.picture(".info", "start")
	b.click(".auth-wrapper button.authorize")
	require.Contains(u.t, b.with(".auth-container", "it.textContent"), `the key alone, without "Bearer"`)
	b.picture(".auth-container", "authorize")
	b.retype(".auth-container input", "", key)
	b.click(".auth-btn-wrapper button.authorize")
	b.click(".auth-btn-wrapper button.btn-done")
	return b
}

// follow clicks the link of one step of the walk-through, and returns the selector of the route that it opens.
func (b *browser) follow(step int) string {
	b.t.Helper()
	link := fmt.Sprintf(".info ol li:nth-child(%d) a", step)
	b.click(link)
	_, target, _ := strings.Cut(b.with(link, "it.href"), "#/")
	return "#operations-" + strings.ReplaceAll(target, "/", "-")
}

// press presses Execute, and returns the response that the page shows.
func (b *browser) press(route string) (status, body string) {
	b.t.Helper()
	// The button is drawn before the route's references are resolved, and the shared errors after.
	b.with(route+` [data-code="default"] .example`, "it.id")
	b.click(route + " button.execute")
	shown := route + " .live-responses-table .response"
	require.Empty(b.t, b.with(route+":has(.live-responses-table, .validation-errors)", `it.querySelector(".validation-errors")?.textContent ?? ""`))
	status = b.with(shown+" .response-col_status", "it.textContent")
	body = b.with(shown, `it.querySelector(".highlight-code pre")?.textContent`)
	b.picture(route+" button.execute", route[1:]+"-"+status)
	b.click(route + " button.btn-clear")
	b.with(route+":not(:has(.live-responses-table))", "it.id")
	return status, body
}

func (b *browser) execute(route string, want int) (a answer) {
	b.t.Helper()
	status, body := b.press(route)
	require.Equal(b.t, fmt.Sprint(want), status, body)
	require.NoError(b.t, json.Unmarshal([]byte(body), &a), body)
	return a
}

func TestSwaggerUIWalksThroughTheRaceOffline(t *testing.T) {
	rig.SkipIfShort(t, "it needs Chromium")
	t.Parallel()
	// A person may well take longer over the steps than the default of max_lag_ms.
	desk := rig.New(t, allowLoopback, func(config *app.Config) { config.MaxLag = time.Second })
	u := user{t, desk.Client}
	u.quickStart()
	b := openSwagger(u, rig.AdminKey)

	b.execute(b.follow(1), 201)
	create := b.follow(2)
	b.execute(create, 201)
	require.Contains(t, b.with(create+" .opblock-description", "it.textContent"), "Role: writer")
	require.Contains(t, b.with(create+` [data-code="409"] .example`, "it.textContent"), "already_exists")
	const actor = "José O'Neil 李"
	b.retype(create+" textarea", "W-1", "W-2")
	b.retype(create+` [data-param-name="X-Actor"] input`, "", actor)
	b.retype(create+` [data-param-name="Idempotency-Key"] input`, "", "clé-李")
	require.Equal(t, "W-2", b.execute(create, 201).Ticket.ID)
	require.Equal(t, new(actor), u.events("ticket_id=W-2").Items[0].OnBehalfOf)
	u.get("/v1/commands/cl%C3%A9-%E6%9D%8E")
	desk.Settle()
	b.execute(b.follow(3), 200)
	first := b.execute(b.follow(4), 200)
	require.Zero(t, first.Assignee.Load)
	require.Equal(t, 1, b.execute(b.follow(5), 200).Assignee.Load)

	rig.Await(t, "the read model to be stale", func() bool { return u.get("/v1/stats?on_lag=stale").Projection.Stale })
	read := b.follow(6)
	b.with(read+` [data-param-name="on_lag"] select`, `it.value = "stale", it.dispatchEvent(new Event("change", {bubbles: true}))`)
	second := b.execute(read, 200)
	require.Equal(t, first.Assignee, second.Assignee)
	require.True(t, second.Projection.Stale)
	assign := b.follow(7)
	b.retype(assign+` [data-param-name="id"] input`, "W-1", "W-2")
	refusal := b.execute(assign, 409)
	require.Equal(t, client.StaleUpdateID, refusal.Code)
	require.Equal(t, "W-2", refusal.Ticket.ID)
	require.Equal(t, 1, refusal.Assignee.Load)
	b.execute(b.follow(8), 200)
	u.sendExamples(desk, "createAssignee", "createTicket", "assign")

	b.mu.Lock()
	defer b.mu.Unlock()
	require.Contains(t, b.requests, u.client.URL()+"/swagger/openapi.json")
	for _, url := range b.requests {
		require.True(t, strings.HasPrefix(url, u.client.URL()+"/") || strings.HasPrefix(url, "data:"), url)
	}
	// The browser reports the refusal, which shows that it would report a breach of the page's policy too.
	require.Len(t, b.complaints, 1)
	require.Contains(t, b.complaints[0], "409")
}

func TestSwaggerUIListsTheRoutesInOrderAndCutsAStreamShort(t *testing.T) {
	rig.SkipIfShort(t, "it needs Chromium")
	_, u := start(t)
	u.open("T-1")
	b := openSwagger(u, "Bearer "+rig.AdminKey)
	var want []string
	s := loadSpec(t)
	for _, route := range s.inOrder() {
		want = append(want, s.operation(route).OperationID)
	}
	require.Equal(t, want, strings.Fields(b.with("#api", `[...it.querySelectorAll(".opblock")].map((route) => route.id.split("-").pop()).join(" ")`)))

	b.click(`[data-tag="Routing"] .renderedMarkdown a`)
	b.execute("#operations-Tickets-batch", 200)

	const stream = "#operations-Events-streamEvents"
	b.click(stream + " .opblock-summary-control")
	status, body := b.press(stream)
	require.Equal(t, "200", status)
	require.Regexp(t, `(?s)event: ticket.created\ndata: .*}\n\n: This page stopped listening`, body)
	rig.Await(t, "the page to hang up", func() bool { return strings.Contains(string(u.get("/metrics").Body), "allot_open_streams 0") })
}
