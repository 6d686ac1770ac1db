// Package console_test drives the console in headless Chromium, against the real program.
package console_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

// browser is the one Chromium that all tests share.
var browser context.Context

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		fmt.Println("left to make test ALL=1, as they need Chromium")
		return
	}
	stop, err := startBrowser()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	rig.Main(m, stop)
}

func findChromium() (string, error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the console's tests need Chromium on PATH: run scripts/need chromium")
}

func startBrowser() (stop func(), err error) {
	path, err := findChromium()
	if err != nil {
		return nil, err
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 1000),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		// Chromium's own look-ups fail at once, and nothing leaves the machine.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Otherwise each window starts renderers of its own for an address bar that nobody sees.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess"),
		// As root it won't start with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)...)
	browser, _ = chromedp.NewContext(allocator) // It ends with its allocator.
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

// tab is a user at the console.
type tab struct {
	t     testing.TB
	ctx   context.Context
	close func()
}

// visit opens a window. The test fails if the page throws, or breaks its Content-Security-Policy.
func visit(t testing.TB, url string) *tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewWindow(true))
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// Refusals, which tests cause on purpose, are logged by the network.
			if message.Source != "network" && (message.Type == chromedp.ConsoleException || message.Type == "error") {
				t.Errorf("the page logged: %v", message)
			}
		}
	})
	p := &tab{t, ctx, cancel}
	t.Cleanup(func() {
		if t.Failed() {
			shown, _ := p.text("body")
			t.Logf("the page showed: %.1500s", shown)
		}
		cancel()
		listening.Wait()
	})
	p.do(chromedp.Navigate(url))
	return p
}

// signedIn opens the board with the admin key, and waits until it is live.
func signedIn(t testing.TB, url string) *tab {
	t.Helper()
	p := visit(t, url)
	p.write("#key", rig.AdminKey+"\n")
	p.see(".top .feed", "Live")
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	require.NoError(p.t, chromedp.Do(ctx, steps...))
}

func eval[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(p.t, err)
	return value
}

// text is what the matching elements show, with one space between words.
func (p *tab) text(selector string) (string, error) {
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join(" ")`, selector)
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](script))
	return strings.Join(strings.Fields(text), " "), err
}

// await outlasts errors, which a page gives while it reloads.
func (p *tab) await(selector, what string, holds func(text string) bool) {
	p.t.Helper()
	for deadline := time.Now().Add(rig.Patience); ; time.Sleep(50 * time.Millisecond) {
		text, err := p.text(selector)
		if err == nil && holds(text) {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s should %s, but shows %q (%v)", selector, what, text, err)
		}
	}
}

// see waits until the parts show, in this order.
func (p *tab) see(selector string, parts ...string) {
	p.t.Helper()
	pattern := ""
	for _, part := range parts {
		pattern += ".*" + regexp.QuoteMeta(part)
	}
	p.await(selector, fmt.Sprintf("show %q", parts), regexp.MustCompile(pattern).MatchString)
}

func (p *tab) lose(selector, part string) {
	p.t.Helper()
	p.await(selector, fmt.Sprintf("stop showing %q", part), func(text string) bool { return !strings.Contains(text, part) })
}

// focus waits for a usable control whose text starts with the label.
func (p *tab) focus(selector, label string) {
	p.t.Helper()
	rig.Await(p.t, fmt.Sprintf("%q in %s", label, selector), func() bool {
		return eval[bool](p, `{
			const control = [...document.querySelectorAll(%q)].find(e => e.innerText.startsWith(%q) && e.ariaDisabled !== "true");
			control?.focus();
			control === document.activeElement
		}`, selector, label)
	})
}

// press uses the keyboard, so every test also shows that its controls work without a mouse.
func (p *tab) press(within, label string) {
	p.t.Helper()
	p.focus(within+" :is(button, a)", label)
	p.do(chromedp.KeyEvent("\r"))
}

// write replaces the text of an input, and presses Enter if the text ends in a newline.
func (p *tab) write(selector, text string) {
	p.t.Helper()
	p.focus(selector, "")
	line, enter := strings.CutSuffix(text, "\n")
	require.True(p.t, eval[bool](p, `document.activeElement.select(), document.execCommand("insertText", false, %q)`, line))
	if enter {
		p.do(chromedp.KeyEvent("\r"))
	}
}

func (p *tab) prefer(feature, value string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: feature, Value: value}},
	})
	require.NoError(p.t, err)
}

// pick chooses an option of a select, by its value.
func (p *tab) pick(selector, value string) {
	p.t.Helper()
	rig.Await(p.t, fmt.Sprintf("%q in %s", value, selector), func() bool {
		return eval[bool](p, `{
			const select = document.querySelector(%q), found = [...select?.options ?? []].some(o => o.value === %[2]q);
			if (found) select.value = %[2]q, select.dispatchEvent(new Event("change", {bubbles: true}));
			found
		}`, selector, value)
	})
}

// tick toggles a checkbox with the space bar.
func (p *tab) tick(selector string) {
	p.t.Helper()
	p.focus(selector, "")
	p.do(chromedp.KeyEvent(" "))
}

func (p *tab) open(hash string) { eval[string](p, `location.hash = %q`, hash) }

func (p *tab) hash() string { return eval[string](p, `location.hash`) }
