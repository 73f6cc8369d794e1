// What the driver takes in at a glance: the verdict, the advice, and what the car is doing.

import { chip, clusterName } from "./clusters.js";
import { byId, html, icon, setChildren, setText } from "./dom.js";
import { VERDICTS, count, driftText, duration, sentence } from "./words.js";

const KINDS = {
  running: "Verdict so far",
  paused: "Paused · verdict so far",
  ended: "Final verdict",
};

export function showVerdict({ test, min_driven_s: needed }, stale) {
  const { look, kind, text, detail, more = [], progress } = verdictOf(test, needed, stale);
  byId("verdict").dataset.look = look;
  byId("verdict").dataset.state = test?.state ?? "ended";
  byId("verdict-icon").setAttribute("href", `#icon-${look}`);
  setText(byId("verdict-kind"), kind);
  setText(byId("verdict-text"), text);
  setText(byId("verdict-detail"), detail);
  const [summary, list] = byId("more-reasons").children;
  byId("more-reasons").hidden = !more.length;
  setText(summary, count(more.length, "more reason"));
  setChildren(
    list,
    more.map((reason) => html("li", {}, reason)),
  );
  Object.assign(byId("progress"), { hidden: progress === undefined, value: progress ?? 0 });
  setChildren(byId("figures"), test?.shares ? figures(test) : []);
}

function verdictOf(test, needed, stale) {
  if (!test) return { look: "none", kind: "Verdict", text: "No test yet", detail: "" };
  if (stale) {
    if (!test.driven_s)
      return { look: "stale", kind: "Verdict", text: "Waiting for data", detail: "" };
    const detail = `Last known: ${VERDICTS[test.verdict].toLowerCase()}.`;
    return { look: "stale", kind: "Verdict", text: "Out of date", detail };
  }
  const plain = { look: test.verdict, kind: KINDS[test.state], text: VERDICTS[test.verdict] };
  const [detail = "", ...more] = (test.reasons ?? []).map(sentence);
  if (test.verdict === "insufficient_data" && test.state !== "ended" && test.driven_s < needed) {
    const progress = test.driven_s / needed;
    return { ...plain, text: "Not enough data yet", detail, more, progress };
  }
  return { ...plain, detail, more };
}

function figures(test) {
  const figure = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  const decimals = Math.max(2, String(test.tolerance).length - 2);
  const alarms = test.alarms.length;
  return [
    figure("Driven", duration(test.driven_s)),
    figure(
      `Drift, limit ${test.tolerance.toFixed(decimals)}`,
      test.driven_s ? driftText(test) : "–",
    ),
    alarms > 0 && figure("Raised", [icon("warning"), count(alarms, "alarm")]),
  ];
}

export function showAdvice(test, stale) {
  const open = test && test.state !== "ended";
  setText(
    byId("advice-kind"),
    open && stale && test.driven_s ? "Last known advice" : "What to do next",
  );
  const idle = "Start a test to have your driving judged.";
  setText(byId("advice"), open ? sentence(test.advice?.text || "Keep driving") : idle);
}

export function showNow({ test, now, leaving_out: leavingOut }, live, styleOf) {
  const say = (...children) => setChildren(byId("now"), ...children);
  const muted = (text) => say(html("span", { class: "quiet" }, text));
  if (!live) muted("No live data");
  else if (test?.state === "paused") muted("Paused: driving is not counted");
  else if (test?.state !== "running") muted("No test: driving is not counted");
  else if (leavingOut) say(icon("warning"), html("span", {}, `Not counted: ${leavingOut.text}`));
  else if (now === null) muted("Waiting for readings");
  else say(chip(styleOf(now)), html("span", {}, clusterName(now)));
}
