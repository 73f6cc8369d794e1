// Charts are SVG, drawn in pixels so that their text keeps its size.

import { svg } from "./dom.js";

// A window may shrink to nothing for a moment, as a tablet splits its screen.
export const widthOf = (element) => Math.max(element.clientWidth, 200);

export const line = (points) =>
  `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
export const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
export const picture = (width, height, name, ...parts) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name }, ...parts);
