package main

import (
	"bytes"
	"fmt"
	"math"
)

// plot draws throughput and p99 against clients, side by side, as SVG.
func plot(points []point) []byte {
	var most, slowest float64
	for _, p := range points {
		for _, f := range p.figures {
			most, slowest = max(most, f.rate), max(slowest, f.p99.Seconds()*1000)
		}
	}
	step := math.Pow(10, math.Floor(math.Log10(most)))
	if most/step < 2.5 {
		step /= 2
	}
	var rates, times []float64
	for n := 0.0; n < most+step; n += step {
		rates = append(rates, n)
	}
	for n := 1.0; n < 10*slowest || len(times) < 2; n *= 10 {
		times = append(times, n)
	}

	svg := bytes.NewBufferString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 320" font-family="sans-serif" font-size="12" fill="#333">` +
		"\n" + `<rect width="860" height="320" fill="#fff"/>` + "\n")
	panel(svg, 70, "Commands a second", points, rates, func(n float64) float64 { return n }, func(f figure) float64 { return f.rate })
	panel(svg, 500, "p99 in ms, on a log scale", points, times, math.Log10, func(f figure) float64 { return max(1, f.p99.Seconds()*1000) })
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func panel(svg *bytes.Buffer, left float64, title string, points []point, ticks []float64, scale func(float64) float64, value func(figure) float64) {
	const top, width, height = 50.0, 330.0, 220.0
	x := func(i int) float64 { return left + width*float64(i)/float64(len(points)-1) }
	y := func(n float64) float64 { return top + height*(1-scale(n)/scale(ticks[len(ticks)-1])) }
	text := func(x, y float64, attributes, words string) {
		fmt.Fprintf(svg, `<text x="%.0f" y="%.0f" %s>%s</text>`+"\n", x, y, attributes, words)
	}
	text(left, 26, `font-size="14" font-weight="bold"`, title)
	text(left+width/2, top+height+38, `text-anchor="middle"`, "clients")
	for _, tick := range ticks {
		fmt.Fprintf(svg, `<path d="M%.0f %.0fh%.0f" stroke="#ddd"/>`+"\n", left, y(tick), width)
		text(left-8, y(tick)+4, `text-anchor="end"`, number(int(tick)))
	}
	for i, p := range points {
		text(x(i), top+height+18, `text-anchor="middle"`, number(p.clients))
	}
	for rival, line := range []struct{ name, colour string }{{"Allot", "#0b62c4"}, {"Textbook", "#c25400"}} {
		text(left+width-105+45*float64(rival), 26, `font-weight="bold" fill="`+line.colour+`"`, line.name)
		fmt.Fprintf(svg, `<polyline fill="none" stroke-width="2.5" stroke="%s" points="`, line.colour)
		for i, p := range points {
			fmt.Fprintf(svg, "%.0f,%.0f ", x(i), y(value(p.figures[rival])))
		}
		svg.WriteString(`"/>` + "\n")
	}
}
