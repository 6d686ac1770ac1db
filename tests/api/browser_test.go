package api

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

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

func (b *browser) picture(from, name string) {
	if *screenshots != "" {
		b.with(from, "it.scrollIntoView()")
		require.NoError(b.t, os.WriteFile(*screenshots+"/"+name+".png", rig.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o600))
	}
}
