// The signals' last minutes, coloured by segment.

import { chip, clusterName } from "./clusters.js";
import { byId, html, quiet, svg } from "./dom.js";
import { label, line, picture, widthOf } from "./drawing.js";
import { number } from "./words.js";

const TRACE_HEIGHT = 52;
const PIXELS_PER_S = 4.5;

export function showTraces(traces, clusters, styleOf) {
  const box = byId("traces");
  if (!traces) return box.replaceChildren(quiet("Traces appear as segments close."));
  const frames = traces.signals.map(() => html("div"));
  const [strip, axis] = [html("div"), html("div", { class: "axis quiet" })];
  const names = traces.signals.map(() => html("p"));
  const legend = clusters.map((each) =>
    html("span", {}, chip(styleOf(each.label)), clusterName(each.label)),
  );
  box.replaceChildren(
    html("p", { class: "legend" }, legend),
    html(
      "div",
      { class: "rows" },
      html("i"),
      strip,
      names.flatMap((name, i) => [name, frames[i]]),
      html("i"),
      axis,
    ),
  );

  const width = widthOf(strip);
  const spanS = Math.min(traces.window_s, 30 * Math.max(1, Math.floor(width / PIXELS_PER_S / 30)));
  const segments = layOut(traces.segments, spanS, width, styleOf);
  axis.append(html("span", {}, `${spanS} s of driving ago`), html("span", {}, "newest segment"));
  strip.append(picture(width, 24, "Each segment's cluster", segments.flatMap(stripCell)));
  traces.signals.forEach(({ name, unit, values }, i) => {
    const visible = values.slice(segments[0].first);
    const [low, high] = [Math.min(...visible), Math.max(...visible)];
    const y = (value) =>
      4 + (TRACE_HEIGHT - 8) * (high > low ? (high - value) / (high - low) : 0.5);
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
