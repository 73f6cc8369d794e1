// Drift over time, and the signals' traces. Both are drawn in pixels, so that text keeps its size.

import { chip, clusterName } from "./clusters.js";
import { byId, html, quiet, svg } from "./dom.js";
import { driftText, duration, number } from "./words.js";

const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000, 30000];
const TRACE_HEIGHT = 52;
const PIXELS_PER_S = 4.5;

const line = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
const picture = (width, height, name, ...parts) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name }, ...parts);

export function showDrift(points, test) {
  const box = byId("drift-chart");
  if (points.length < 2) return box.replaceChildren(quiet("The curve starts with the first driving."));
  const [width, height, left, top] = [box.clientWidth, 250, 46, 12];
  const [right, bottom] = [width - 24, height - 28];
  const endS = Math.max(points.at(-1)[0], 60);
  // The first minutes are always far off, and would flatten the part that matters.
  const settled = points.filter(([seconds]) => seconds >= endS / 8).map(([, drift]) => drift);
  const highest = Math.max(2 * test.tolerance, ...settled);
  const step = highest > 0.5 ? 0.2 : 0.1;
  const steps = Math.min(Math.ceil(highest / step), Math.round(1 / step));
  const x = (seconds) => left + ((right - left) * seconds) / endS;
  const y = (drift) => bottom - ((bottom - top) * drift) / (steps * step);

  const tickS = 60 * (TICK_MINUTES.find((minutes) => x(60 * minutes) - left > 95) ?? endS / 60);
  const times = Array.from({ length: Math.floor(endS / tickS) }, (_, i) => (i + 1) * tickS);
  const levels = Array.from({ length: steps + 1 }, (_, i) => i * step);
  const across = (kind, at) => svg("path", { class: kind, d: `M${left} ${at}H${right}` });
  const limit = y(test.tolerance);
  const curve = points.map(([seconds, drift]) => [x(seconds), y(drift)]);
  const [cx, cy] = curve.at(-1);
  const name = `Drift is ${driftText(test)} after ${duration(test.driven_s)}`;
  box.replaceChildren(
    picture(
      width, height, name,
      svg("rect", { class: "passes", x: left, y: limit, width: right - left, height: bottom - limit }),
      levels.map((level) => across("grid", y(level))),
      levels.map((level) => label(left - 8, y(level) + 5, "end", level.toFixed(1))),
      times.map((seconds) => label(x(seconds), height - 6, "middle", duration(seconds))),
      across("limit", limit),
      label(left + 8, bottom - 8, "start", "within the limit"),
      svg("path", { class: "curve", d: line(curve) }),
      svg("circle", { class: "newest", cx, cy, r: 5 }),
      test.alarms.map((alarm) => [
        svg("path", { class: "limit", d: `M${x(alarm.driven_s)} ${top}V${bottom}` }),
        label(x(alarm.driven_s) - 6, top + (alarm.kind === "mix" ? 16 : 34), "end", `${alarm.kind} alarm`),
      ]).flat(),
    ),
  );
}

export function showTraces(traces, clusters, styleOf) {
  const box = byId("traces");
  if (!traces) return box.replaceChildren(quiet("Traces appear as segments close."));
  const frames = traces.signals.map(() => html("div"));
  const [strip, axis] = [html("div"), html("div", { class: "axis quiet" })];
  const names = traces.signals.map(() => html("p"));
  const legend = clusters.map((each) => html("span", {}, chip(styleOf(each.label)), clusterName(each.label)));
  box.replaceChildren(
    html("p", { class: "legend" }, legend),
    html("div", { class: "rows" }, html("i"), strip, names.flatMap((name, i) => [name, frames[i]]), html("i"), axis),
  );

  const width = strip.clientWidth;
  const spanS = Math.min(traces.window_s, 30 * Math.max(1, Math.floor(width / PIXELS_PER_S / 30)));
  const segments = layOut(traces.segments, spanS, width, styleOf);
  axis.append(html("span", {}, `${spanS} s of driving ago`), html("span", {}, "newest segment"));
  strip.append(picture(width, 24, "Each segment's cluster", segments.flatMap(stripCell)));
  traces.signals.forEach(({ name, unit, values }, i) => {
    const visible = values.slice(segments[0].first);
    const [low, high] = [Math.min(...visible), Math.max(...visible)];
    const y = (value) => 4 + (TRACE_HEIGHT - 8) * (high > low ? (high - value) / (high - low) : 0.5);
    const round = (value) => number(Math.abs(value) < (high - low) / 1000 ? 0 : value);
    const range = `${round(low)} to ${round(high)} ${unit}`;
    names[i].append(html("span", {}, name), html("small", { class: "quiet" }, range));
    frames[i].append(picture(width, TRACE_HEIGHT, `${name}, ${range}`, trace(segments, values, y)));
  });
}

function layOut(segments, spanS, width, styleOf) {
  const x = (seconds) => width * (1 - (segments.at(-1)[1] - seconds) / spanS);
  let taken = 0;
  return segments
    .map(([start, end, label, points]) => {
      const first = taken;
      taken += points;
      return { left: x(start), right: x(end), first, points, ...styleOf(label) };
    })
    .filter(({ right }) => right > 0);
}

function stripCell({ left, right, colour, mark }) {
  const [x, width] = [Math.max(left, 0), Math.max(right - Math.max(left, 0) - 1, 0.5)];
  const cell = svg("rect", { class: `cell ${colour}`, x, width, height: 24, rx: 3 });
  return width > 7 * mark.length ? [cell, label(x + width / 2, 17, "middle", mark)] : [cell];
}

// Two paths per colour, however many segments there are.
function trace(segments, values, y) {
  const paths = new Map();
  for (const { left, right, first, points, colour } of segments) {
    const own = values.slice(first, first + points + 1);
    const drawn = own.map((value, i) => [left + ((right - left) * i) / points, y(value)]);
    const [band, curve] = paths.get(colour) ?? ["", ""];
    const area = `M${left.toFixed(1)} 0H${(right - 1).toFixed(1)}V${TRACE_HEIGHT}H${left.toFixed(1)}Z`;
    paths.set(colour, [band + area, curve + line(drawn)]);
  }
  return [...paths].flatMap(([colour, [band, curve]]) => [
    svg("path", { class: `band ${colour}`, d: band }),
    svg("path", { class: `curve ${colour}`, d: curve }),
  ]);
}
