// A chart of figures over time, as the element <allot-chart>. It is given its data as the property `plot`.

import uPlot from "../vendor/uplot/dist/uPlot.esm.js";

/** These tell apart on a light page and a dark one, and with the common kinds of colour blindness. */
const COLOURS = ["#4f6df0", "#d9820b", "#13a07a", "#cc5fa8", "#4aa8d8", "#8a8f9e"];
export const MAX_SERIES = COLOURS.length;
const HEIGHT = 210;

const hours = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric" });
const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * @typedef {object} Plot
 * @property {number[]} times The start of each period, in seconds.
 * @property {{ label: string, values: (number | null)[] }[]} series
 * @property {(value: number) => string} format
 * @property {number} [top] The top of the scale, if that is fixed.
 * @property {number[]} [steps] What the axis may count in.
 */

class Chart extends HTMLElement {
  /** @type {Plot | undefined} */
  #plot;
  /** @type {uPlot | undefined} */
  #drawn;
  #resizing = new ResizeObserver(() => this.#drawn?.setSize({ width: this.clientWidth, height: HEIGHT }));
  #scheme = matchMedia("(prefers-color-scheme: dark)");

  /** @param {Plot} plot */
  set plot(plot) {
    if (plot === this.#plot) return;
    this.#plot = plot;
    if (this.isConnected) this.#draw();
  }

  connectedCallback() {
    this.#resizing.observe(this);
    this.#scheme.onchange = () => this.#draw();
    this.#draw();
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
    this.#scheme.onchange = null;
    this.#drawn?.destroy();
    this.#drawn = undefined;
  }

  #draw() {
    if (!this.#plot) return;
    const { times, series, format, top, steps } = this.#plot;
    const { color, borderTopColor } = getComputedStyle(this);
    const axis = { stroke: color, grid: { stroke: borderTopColor, width: 1 }, ticks: { show: false } };
    this.#drawn?.destroy();
    this.#drawn = new uPlot(
      {
        width: this.clientWidth,
        height: HEIGHT,
        cursor: { drag: { x: false }, y: false },
        scales: { y: { range: (_, __, highest) => [0, top ?? Math.max(1, (highest ?? 0) * 1.1)] } },
        axes: [
          {
            ...axis,
            space: 85,
            size: 30,
            values: (_, ticks, __, ___, step) =>
              ticks.map((tick) => (step < 86_400 ? hours : days).format(tick * 1000)),
          },
          { ...axis, size: 76, incrs: steps, values: (_, ticks) => ticks.map(format) },
        ],
        series: [
          { label: "From", value: (_, time) => (time ? moments.format(time * 1000) : "–") },
          ...series.map(({ label }, i) => ({
            label,
            stroke: COLOURS[i],
            width: 2,
            // A period with nothing on either side has no line to show it.
            points: { show: times.length <= 200, size: 5, fill: COLOURS[i] },
            value: (/** @type {uPlot} */ _, /** @type {number | null} */ value) =>
              value === null ? "–" : format(value),
          })),
        ],
      },
      [times, ...series.map(({ values }) => values)],
      this,
    );
  }
}

customElements.define("allot-chart", Chart);
