package api

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of Swagger UI")

// browser is a tab that notes what its page requests and complains of.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu                   sync.Mutex
	requests, complaints []string
}

func newBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		// No name resolves, so neither the page nor the browser can reach another machine by one.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 4*rig.Patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { stopTab(); stopBrowser(); stopWaiting() })

	b := &browser{t: t, ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			b.requests = append(b.requests, event.Request.URL)
		case *log.EventEntryAdded:
			b.complaints = append(b.complaints, event.Entry.Text)
		case *runtime.EventExceptionThrown:
			b.complaints = append(b.complaints, event.ExceptionDetails.Text)
		}
	}), "this test needs Chromium: run scripts/need chromium")
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// retype replaces the first `from` in a field by typing over it.
func (b *browser) retype(selector, from, to string) {
	b.t.Helper()
	b.do(chromedp.WaitVisible(chromedp.CSS(selector)))
	found, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](fmt.Sprintf(`{
		const field = document.querySelector(%q), at = field.value.indexOf(%q);
		field.focus();
		field.setSelectionRange(at, at + %d);
		at >= 0 && document.execCommand("insertText", false, %q)
	}`, selector, from, len(from), to)))
	require.NoError(b.t, err)
	require.True(b.t, found, "%s doesn't hold %q", selector, from)
}

// follow clicks the link of one step of the walk-through, and returns the selector of the route that it opens.
func (b *browser) follow(step int) string {
	b.t.Helper()
	link := fmt.Sprintf(".info ol li:nth-child(%d) a", step)
	href, err := chromedp.Run(b.ctx, chromedp.AttributeValue(chromedp.CSS(link), "href"))
	require.NoError(b.t, err)
	b.click(link)
	_, target, _ := strings.Cut(href.Value, "#/")
	return "#operations-" + strings.ReplaceAll(target, "/", "-")
}

// execute presses the button, and returns the response that the page shows.
func (b *browser) execute(route string, status int) (a answer) {
	b.t.Helper()
	b.click(route + " button.execute")
	shown := route + " .live-responses-table .response"
	code, err := chromedp.Run(b.ctx, chromedp.Text(chromedp.CSS(shown+" .response-col_status")))
	require.NoError(b.t, err)
	body, err := chromedp.Run(b.ctx, chromedp.TextContent(chromedp.CSS(shown+" .highlight-code pre")))
	require.NoError(b.t, err)
	require.Equal(b.t, fmt.Sprint(status), strings.TrimSpace(code), body)
	require.NoError(b.t, json.Unmarshal([]byte(body), &a), body)
	b.picture(fmt.Sprint(route[1:], "-", status))
	b.click(route + " button.btn-clear")
	b.do(chromedp.WaitNotPresent(chromedp.CSS(shown)))
	return a
}

func (b *browser) picture(name string) {
	if *screenshots != "" {
		require.NoError(b.t, os.WriteFile(*screenshots+"/"+name+".png", rig.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o600))
	}
}

func TestSwaggerUIWalksThroughTheRaceOffline(t *testing.T) {
	t.Parallel()
	// A person may well take longer over the steps than the default of max_lag_ms.
	desk := rig.New(t, func(config *app.Config) { config.MaxLag = time.Second })
	u, b := user{t, desk.Client}, newBrowser(t)
	b.do(chromedp.Navigate(u.client.URL()+"/swagger/"), chromedp.WaitVisible(chromedp.CSS(".opblock")))
	b.picture("start")
	b.click(".auth-wrapper button.authorize")
	b.retype(".auth-container input", "", rig.AdminKey)
	b.click(".auth-btn-wrapper button.authorize")
	b.click(".auth-btn-wrapper button.btn-done")

	b.execute(b.follow(1), 201)
	create := b.follow(2)
	b.execute(create, 201)
	b.retype(create+" textarea", "T-1", "T-2")
	require.Equal(t, "T-2", b.execute(create, 201).Ticket.ID)
	desk.Settle()
	b.execute(b.follow(3), 200)
	first := b.execute(b.follow(4), 200)
	require.Zero(t, first.Assignee.Load)
	require.Equal(t, 1, b.execute(b.follow(5), 200).Assignee.Load)

	rig.Await(t, "the read model to be stale", func() bool { return u.get("/v1/stats?on_lag=stale").Projection.Stale })
	read := b.follow(6)
	b.do(chromedp.SendKeys(chromedp.CSS(read+` [data-param-name="on_lag"] select`), "s"))
	second := b.execute(read, 200)
	require.Equal(t, first.Assignee, second.Assignee)
	require.True(t, second.Projection.Stale)
	assign := b.follow(7)
	b.retype(assign+` [data-param-name="id"] input`, "T-1", "T-2")
	refusal := b.execute(assign, 409)
	require.Equal(t, client.StaleUpdateID, refusal.Code)
	require.Equal(t, "T-2", refusal.Ticket.ID)
	require.Equal(t, 1, refusal.Assignee.Load)
	b.execute(b.follow(8), 200)
	desk.Settle()

	b.mu.Lock()
	defer b.mu.Unlock()
	require.Contains(t, b.requests, u.client.URL()+"/swagger/doc.json")
	for _, url := range b.requests {
		require.True(t, strings.HasPrefix(url, u.client.URL()+"/") || strings.HasPrefix(url, "data:"), url)
	}
	// The browser reports the refusal, which shows that it would report a breach of the page's policy too.
	require.Len(t, b.complaints, 1)
	require.Contains(t, b.complaints[0], "409")
}
