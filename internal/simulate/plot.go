package simulate

import (
	"bytes"
	"fmt"
	"math"
	"time"
)

const (
	plotWidth, plotHeight = 900, 600
	plotLeft, plotRight   = 70, 850
	panelHeight           = 200
)

type line struct {
	name, colour string
	width        int
	result       *Result
}

// Plot draws waits and backlog over the span as SVG. No text of a user's is in it.
func (a Answer) Plot() []byte {
	lines := []line{{"Simulated", "#0072b2", 2, a.Result}}
	if a.Happened != nil {
		// The first is wide, so that it shows from under one that matches it.
		lines = []line{{"What happened", "#c4c4c4", 7, a.Happened}, {"Unchanged, simulated", "#0072b2", 2, a.Unchanged}, {"With the change", "#d55e00", 2, a.Result}}
	}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" height="%[2]d" font-family="sans-serif" font-size="13" role="img">`+"\n", plotWidth, plotHeight)
	svg.WriteString(`<title>Waits and backlog over time</title><rect width="100%" height="100%" fill="white"/>` + "\n")
	longest := 0.0
	for i, l := range lines {
		x := plotLeft + 200*i
		fmt.Fprintf(&svg, `<path d="M%d 20h24" stroke="%s" stroke-width="%d"/><text x="%d" y="24">%s</text>`+"\n", x, l.colour, l.width, x+30, l.name)
		for _, p := range l.result.timeline {
			if p.wait != nil {
				longest = max(longest, p.wait.Mean)
			}
		}
	}
	unit, seconds := unitFor(longest)
	a.panel(&svg, 70, "Mean wait of the tickets first assigned then, in "+unit, lines, func(p period) (float64, bool) {
		if p.wait == nil {
			return 0, false
		}
		return p.wait.Mean / seconds, true
	})
	a.panel(&svg, 350, "Backlog: mean number of tickets open or offered", lines, func(p period) (float64, bool) { return p.backlog, true })
	unit, _ = unitFor(a.end.Sub(a.start).Seconds())
	fmt.Fprintf(&svg, `<text x="%d" y="590" text-anchor="middle">%s from %s</text>`+"\n</svg>\n", (plotLeft+plotRight)/2, unit, a.start.Format(time.RFC3339))
	return svg.Bytes()
}

func (a Answer) panel(svg *bytes.Buffer, top int, title string, lines []line, value func(period) (float64, bool)) {
	highest := 0.0
	for _, l := range lines {
		for _, p := range l.result.timeline {
			v, _ := value(p)
			highest = max(highest, v)
		}
	}
	step, bottom := tickStep(max(highest, 0.01), 4), float64(top+panelHeight)
	ticks := math.Max(1, math.Ceil(highest/step))
	fmt.Fprintf(svg, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", plotLeft, top-12, title)
	for i := 0.0; i <= ticks; i++ {
		fmt.Fprintf(svg, `<path d="M%d %.1fH%d" stroke="#e2e2e2"/><text x="%d" y="%.1[2]f" dy="4" text-anchor="end">%.6[5]g</text>`+"\n",
			plotLeft, bottom-i/ticks*panelHeight, plotRight, plotLeft-8, i*step)
	}
	_, seconds := unitFor(a.end.Sub(a.start).Seconds())
	span := a.end.Sub(a.start).Seconds() / seconds
	for at := 0.0; at <= span; at += tickStep(span, 10) {
		fmt.Fprintf(svg, `<text x="%.1f" y="%.1f" text-anchor="middle">%.6g</text>`+"\n", plotLeft+at/span*(plotRight-plotLeft), bottom+18, at)
	}
	for _, l := range lines {
		fmt.Fprintf(svg, `<path fill="none" stroke="%s" stroke-width="%d" stroke-linecap="round" stroke-linejoin="round" d="`, l.colour, l.width)
		// A period with no value leaves a gap, and a lone one shows as a dot.
		drawing := false
		for i, p := range l.result.timeline {
			v, known := value(p)
			x, y := plotLeft+(float64(i)+0.5)/periods*(plotRight-plotLeft), bottom-v/(ticks*step)*panelHeight
			if known && drawing {
				fmt.Fprintf(svg, "L%.1f %.1f", x, y)
			} else if known {
				fmt.Fprintf(svg, "M%.1f %.1fh0", x, y)
			}
			drawing = known
		}
		svg.WriteString("\"/>\n")
	}
}

// tickStep is 1, 2 or 5 times a power of ten, and cuts a range into at most that many parts.
func tickStep(highest, parts float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(highest/parts)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power*parts >= highest {
			return factor * power
		}
	}
	return 10 * power
}

func unitFor(longest float64) (name string, seconds float64) {
	switch {
	case longest > 10*86400:
		return "days", 86400
	case longest > 3*3600:
		return "hours", 3600
	case longest > 5*60:
		return "minutes", 60
	}
	return "seconds", 1
}
