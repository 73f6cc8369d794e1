// One bar per cluster, against a mark at the fleet's share.

import { chip, clusterName } from "./clusters.js";
import { along, byId, html, setChildren, setList, setText } from "./dom.js";
import { percent } from "./words.js";

const TITLES = { time: "Share of time", count: "Share of segments", distance: "Share of distance" };
const RECENT_S = 600;

export function showBars({ test, clusters, now, leaving_out: leavingOut }, live, styleOf) {
  setText(byId("shares-title"), TITLES[test.shares_by]);
  // The scale moves in steps, so that a bar moves only when its share does.
  const largest = Math.max(
    ...clusters.flatMap((each) => [each.share, each.fleet + each.uncertainty]),
  );
  const scale = Math.min(1, Math.ceil(largest * 5 + 0.1) / 5);
  const place = (share) => along(Math.min(1, Math.max(0, share / scale)));
  const current = live && test.state === "running" && !leavingOut ? now : null;
  byId("bars").classList.toggle("many", clusters.length > 6);

  setList(
    byId("bars"),
    clusters,
    ({ label }) => label,
    emptyRow,
    (row, cluster) => {
      const { label, share, fleet, recent, uncertainty, minutes } = cluster;
      const [name, values, track, extra] = row.children;
      const [fill, range, mark] = track.children;
      row.className = styleOf(label).colour;
      row.setAttribute("aria-current", label === current);
      setChildren(name, chip(styleOf(label)), html("span", {}, clusterName(label)));
      setText(extra, minutes > 0 && test.state !== "ended" ? `+${minutes} min` : "");
      setChildren(values, html("strong", {}, percent(share)), ` fleet ${percent(fleet)}`);
      track.title = test.driven_s > RECENT_S ? `Last 10 minutes: ${percent(recent)}` : "";
      fill.style.width = place(share);
      mark.style.left = place(fleet);
      range.style.left = place(fleet - uncertainty);
      range.style.right = `calc(100% - ${place(fleet + uncertainty)})`;
    },
  );
}

function emptyRow() {
  const part = (name, ...children) => html("div", { class: name }, ...children);
  const track = part("track", part("fill"), part("range"), part("mark"));
  return html("li", {}, part("name"), part("values"), track, part("tag"));
}
