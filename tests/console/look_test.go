package console_test

import (
	"flag"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

var pictures = flag.String("pictures", "", "a directory for a picture of every view, wide and on a phone")

var axeSource = sync.OnceValues(func() ([]byte, error) {
	return os.ReadFile("../../internal/console/node_modules/axe-core/axe.min.js")
})

// faults lists what axe-core objects to, and whatever overflows the window.
func (p *tab) faults() []string {
	p.t.Helper()
	if eval[bool](p, `typeof axe === "undefined"`) {
		source, err := axeSource()
		require.NoError(p.t, err, "run npm ci in internal/console, as make test does")
		eval[bool](p, "%s; true", source)
	}
	found, err := chromedp.Run(p.ctx, chromedp.Evaluate[[]string](`(async () => {
		await new Promise(requestAnimationFrame), await new Promise(requestAnimationFrame);
		const {violations} = await axe.run({preload: false, resultTypes: ["violations"]});
		return [
			...violations.flatMap(v => v.nodes.map(n => v.id + ": " + n.target + ": " + n.failureSummary)),
			...[...document.querySelectorAll("html, .card, dialog .scroll")].filter(e => e.scrollWidth > e.clientWidth).map(e => "overflow: " + (e.id || e.className || e.tagName)),
		];
	})()`, chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	return found
}

// look checks what is on screen: in a wide light window, and on a dark phone.
func (p *tab) look(name string) {
	p.t.Helper()
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "dark", 360, 740}, {"wide", "light", 1360, 900}} {
		p.prefer("prefers-color-scheme", screen.scheme)
		p.do(chromedp.EmulateViewport(screen.width, screen.height))
		if faults := p.faults(); len(faults) > 0 {
			p.t.Errorf("%s, %s: %q", name, screen.name, faults)
		}
		if *pictures != "" {
			picture := rig.Must(chromedp.Run(p.ctx, chromedp.CaptureScreenshot()))
			require.NoError(p.t, os.WriteFile(filepath.Join(*pictures, name+"-"+screen.name+".png"), picture, 0o600))
		}
	}
}

func TestTheLookFindsFaults(t *testing.T) {
	t.Parallel()
	p := visit(t, rig.New(t).URL())
	p.see("form", "API key")
	p.look("sign-in")
	eval[bool](p, `{
		const button = document.querySelector("form").appendChild(document.createElement("button"));
		button.style.width = "5000px";
		true
	}`)
	require.Regexp(t, `(?s)button-name.*overflow`, p.faults())
}
