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
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { stopTab(); stopBrowser() })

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

// with waits for an element, and returns what a script makes of it as `it`.
// chromedp's own queries mirror the page's nodes, which is slow on one this large.
func (b *browser) with(selector, script string) string {
	b.t.Helper()
	ctx, stopWaiting := context.WithTimeout(b.ctx, 2*rig.Patience)
	defer stopWaiting()
	result, err := chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf(`(async () => {
		let it;
		while (!(it = document.querySelector(%q))) await new Promise((again) => setTimeout(again, 20));
		return String(%s);
	})()`, selector, script), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, selector)
	return result
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.with(selector, "it.click()")
}

// retype replaces the first `from` in a field by typing over it, and leaves the field so that the page takes the edit at once.
func (b *browser) retype(selector, from, to string) {
	b.t.Helper()
	require.Contains(b.t, b.with(selector, "it.value"), from)
	b.with(selector, fmt.Sprintf(`it.focus(), it.setSelectionRange(it.value.indexOf(%[1]q), it.value.indexOf(%[1]q) + %[1]q.length),
		document.execCommand("insertText", false, %[2]q), it.dispatchEvent(new FocusEvent("focusout", {bubbles: true}))`, from, to))
}

// follow clicks the link of one step of the walk-through, and returns the selector of the route that it opens.
func (b *browser) follow(step int) string {
	b.t.Helper()
	link := fmt.Sprintf(".info ol li:nth-child(%d) a", step)
	b.click(link)
	_, target, _ := strings.Cut(b.with(link, "it.href"), "#/")
	return "#operations-" + strings.ReplaceAll(target, "/", "-")
}

// execute presses the button, and returns the response that the page shows.
func (b *browser) execute(route string, status int) (a answer) {
	b.t.Helper()
	b.click(route + " button.execute")
	shown := route + " .live-responses-table .response"
	body := b.with(shown+" .highlight-code pre", "it.textContent")
	require.Equal(b.t, fmt.Sprint(status), b.with(shown+" .response-col_status", "it.textContent"), body)
	require.NoError(b.t, json.Unmarshal([]byte(body), &a), body)
	b.picture(route+" button.execute", fmt.Sprint(route[1:], "-", status))
	b.click(route + " button.btn-clear")
	b.with(route+":not(:has(.live-responses-table))", "it.id")
	return a
}

func (b *browser) picture(from, name string) {
	if *screenshots != "" {
		b.with(from, "it.scrollIntoView()")
		require.NoError(b.t, os.WriteFile(*screenshots+"/"+name+".png", rig.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o600))
	}
}

func TestSwaggerUIWalksThroughTheRaceOffline(t *testing.T) {
	t.Parallel()
	// A person may well take longer over the steps than the default of max_lag_ms.
	desk := rig.New(t, func(config *app.Config) { config.MaxLag = time.Second })
	u, b := user{t, desk.Client}, newBrowser(t)
	loading, stopWaiting := context.WithTimeout(b.ctx, 2*rig.Patience)
	defer stopWaiting()
	require.NoError(t, chromedp.Do(loading, chromedp.Navigate(u.client.URL()+"/swagger/")))
	b.picture(".info", "start")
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
	b.with(read+` [data-param-name="on_lag"] select`, `it.value = "stale", it.dispatchEvent(new Event("change", {bubbles: true}))`)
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
