package main

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	unknownTotal = -1
	redrawEvery  = 100 * time.Millisecond
	logEvery     = 5 * time.Second
)

// progress shows one phase: as a bar on a terminal, and otherwise as a line now
// and then. Workers only add to a counter, so the display never slows them.
type progress struct {
	done   atomic.Int64
	finish func()
}

func (p *progress) step() { p.done.Add(1) }

func (c console) progress(label string, total int) *progress {
	if total <= 0 {
		total = unknownTotal
	}
	every, erase := logEvery, func() {}
	draw := func(done int64) {
		if total != unknownTotal {
			_, _ = fmt.Fprintf(c.status, "%s: %s of %s\n", label, number(done), number(total))
		}
	}
	if file, ok := c.status.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		options := []progressbar.Option{
			progressbar.OptionSetWriter(file), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(24),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish(),
		}
		if total != unknownTotal {
			options = append(options, progressbar.OptionShowCount())
		}
		bar := progressbar.NewOptions(total, options...)
		every, draw, erase = redrawEvery, func(done int64) { _ = bar.Set64(done) }, func() { _ = bar.Clear() }
	} else {
		_, _ = fmt.Fprintln(c.status, label)
	}

	p := &progress{}
	stop := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-stop:
				erase()
				return
			case <-time.After(every):
				draw(p.done.Load())
			}
		}
	})
	p.finish = sync.OnceFunc(func() {
		close(stop)
		drawing.Wait()
	})
	return p
}
