// Start, pause, resume and end. A command counts as done only when the test's state shows it.

import { byId, link, setText } from "./dom.js";
import { sentence } from "./words.js";

const CONFIRM_MS = 10000;
const LEADS_TO = { start: "running", pause: "paused", resume: "running", end: "ended" };

let shown = null;
let pending = null;
let ending = null;

export const isPending = () => Boolean(pending);

export function showControls(vehicle, unreachable) {
  shown = vehicle;
  settle();
  const state = vehicle?.test?.state ?? "ended";
  const focused = document.activeElement;
  byId("start").hidden = state !== "ended";
  byId("pause").hidden = byId("end").hidden = state === "ended";
  setText(byId("pause"), state === "paused" ? "Resume" : "Pause");
  byId("pause").classList.toggle("primary", state === "paused");
  if (focused.hidden) byId(state === "ended" ? "start" : "pause").focus();
  // Not `disabled`, which would take the keyboard's focus away.
  for (const button of document.querySelectorAll("[data-command]")) {
    button.setAttribute("aria-disabled", Boolean(unreachable || pending));
  }
}

function settle() {
  if (!pending || !shown) return;
  const { vehicle, command, name, deadline } = pending;
  if (shown.vehicle !== vehicle) {
    finish("");
  } else if (shown.test?.state === LEADS_TO[command]) {
    const another = name && shown.test.name !== name;
    finish(another ? "A test was already running, so no new one was started." : "");
  } else if (Date.now() > deadline) {
    finish(`The daemon has not confirmed “${command}”. Check the test's state.`);
  }
}

function finish(problem) {
  pending = null;
  setText(byId("outcome"), problem);
}

async function send(control) {
  finish("");
  pending = { ...control, deadline: Date.now() + CONFIRM_MS };
  showControls(shown, false);
  try {
    const response = await fetch("api/control", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(control),
      signal: AbortSignal.timeout(CONFIRM_MS),
    });
    if (!response.ok) finish(`Refused. ${sentence(await response.text())}`);
    else if (control.command === "start") location.hash = link({ vehicle: control.vehicle });
    dispatchEvent(new Event("commanded"));
  } catch {
    finish(`No answer to “${control.command}”. Check the test's state.`);
  }
}

function onPress(id, act) {
  const button = byId(id);
  button.addEventListener("click", () => button.getAttribute("aria-disabled") !== "true" && act());
}

function onSubmit(id, act) {
  const dialog = byId(id);
  dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    dialog.close();
    act(Object.fromEntries(new FormData(event.target)));
  });
}

function askToStart() {
  const form = byId("start-dialog").querySelector("form");
  form.reset();
  form.elements.vehicle.value = shown?.vehicle ?? "";
  byId("start-vehicle").hidden = Boolean(shown);
  byId("start-dialog").showModal();
}

// Naming the test keeps a late command from hitting the next one.
const thisTest = () => ({ vehicle: shown.vehicle, test: shown.test.test });

onPress("start", askToStart);
onPress("start-any", askToStart);
onPress("pause", () => {
  send({ ...thisTest(), command: shown.test.state === "paused" ? "resume" : "pause" });
});
onPress("end", () => {
  ending = thisTest();
  byId("end-dialog").showModal();
});
onSubmit("start-dialog", (fields) => send({ ...fields, command: "start" }));
onSubmit("end-dialog", () => send({ ...ending, command: "end" }));
addEventListener("hashchange", () => {
  if (location.hash !== link({ vehicle: pending?.vehicle })) finish("");
});
