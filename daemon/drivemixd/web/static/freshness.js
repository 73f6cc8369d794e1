// Decides whether what is shown is current, and says so when it is not.

import { byId, html, setChildren, setText } from "./dom.js";
import { duration } from "./words.js";

// Some gateways flush only every 10 s.
const SILENT_S = 15;

export const isSilent = (vehicle) => vehicle.silent_s === null || vehicle.silent_s > SILENT_S;

// Why nothing at all can be trusted to be current, or null. `lost` is the browser's own finding.
export function outage(status, lost) {
  if (lost) return { title: "No connection to drivemix", text: "Trying again.", ...lost };
  if (status.stalled) return { title: "drivemix has stalled", text: "No driving is being judged." };
  if (!status.connected) {
    return { title: "No connection to the broker", text: "No readings arrive. Trying again." };
  }
  return null;
}

// An ended test expects no more readings.
export function silence(vehicle) {
  if (!isSilent(vehicle) || !vehicle.test || vehicle.test.state === "ended") return null;
  const text = "The test goes on when readings arrive.";
  return { title: "No data from this vehicle", text, seconds: vehicle.silent_s };
}

export function showNotice(notice, problems) {
  document.body.classList.toggle("stale", Boolean(notice));
  byId("notice").hidden = !notice;
  setText(byId("notice-title"), notice?.title ?? "");
  setText(byId("notice-text"), notice?.text ?? "");
  setText(byId("notice-age"), notice?.seconds >= 1 ? ` for ${duration(notice.seconds)}` : "");
  setChildren(
    byId("problems"),
    problems.map((problem) => html("li", {}, problem)),
  );
}
