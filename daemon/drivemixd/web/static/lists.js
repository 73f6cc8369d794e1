// The overview of vehicles, and the list of tests.

import { clusterName } from "./clusters.js";
import { byId, html, icon, link, quiet, reportLink, setChildren, setList, setText } from "./dom.js";
import { isSilent, silence } from "./freshness.js";
import { STATES, VERDICTS, count, driftText, duration } from "./words.js";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const NAMES = new Intl.Collator(undefined, { numeric: true });

const stateTag = ({ state }) => html("span", { class: "tag", "data-state": state }, STATES[state]);

function badge(test, stale) {
  const look = !test ? "none" : stale ? "stale" : test.verdict;
  const text = { ...VERDICTS, none: "No test", stale: "Out of date" }[look];
  return html(
    "p",
    { class: "badge", "data-look": look, "data-state": test?.state },
    icon(look),
    text,
  );
}

function figures(test) {
  const { driven_s: driven, alarms } = test;
  const parts = [
    duration(driven),
    driven && `drift ${driftText(test)}`,
    alarms && count(alarms, "alarm"),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function vehiclesView(address) {
  function show({ vehicles }, outage) {
    if (vehicles.length === 1 && !address.has("vehicles")) {
      return location.replace(link({ vehicle: vehicles[0].vehicle }));
    }
    const wanted = byId("filter").value.trim().toLowerCase();
    const found = vehicles.filter(({ vehicle }) => vehicle.toLowerCase().includes(wanted));
    found.sort((one, other) => NAMES.compare(one.vehicle, other.vehicle));
    const sending = vehicles.filter((each) => !isSilent(each)).length;
    document.title = "Vehicles · drivemix";
    setText(
      byId("vehicle-count"),
      outage || !vehicles.length ? "" : `${sending} of ${vehicles.length} sending`,
    );
    byId("no-vehicles").hidden = vehicles.length > 0;
    byId("filter").hidden = vehicles.length < 10 && !wanted;
    const create = ({ vehicle }) =>
      html("li", {}, html("a", { class: "card", href: link({ vehicle }) }));
    setList(
      byId("vehicle-list"),
      found,
      ({ vehicle }) => vehicle,
      create,
      (item, each) => setChildren(item.firstChild, vehicleCard(each, outage)),
    );
  }
  return { intervalMs: 2000, url: () => "api/vehicles", show };
}

function vehicleCard(each, outage) {
  const { vehicle, test, now, silent_s: silent } = each;
  let doing = now ? `Now: ${clusterName(now)}` : "Sending";
  if (test?.state !== "running") doing = "Sending, not counted";
  if (isSilent(each)) doing = silent === null ? "No data" : `No data for ${duration(silent)}`;
  return [
    html("header", {}, html("h2", {}, vehicle), test && stateTag(test)),
    badge(test, outage ?? silence(each)),
    test && html("p", { class: "fades" }, figures(test)),
    quiet([test?.name, outage ? "" : doing].filter(Boolean).join(" · ")),
  ];
}

export function testsView(address) {
  const filter = address.has("vehicle") ? { vehicle: address.get("vehicle") } : {};
  const page = Math.min(1e6, Math.max(0, parseInt(address.get("page"), 10) || 0));
  const turn = (id, to, possible) =>
    Object.assign(byId(id), { hidden: !possible, href: link({ tests: "", ...filter, page: to }) });

  function show({ tests, more }, outage) {
    document.title = "Tests · drivemix";
    setText(
      byId("tests-of"),
      filter.vehicle ? `of ${filter.vehicle}, newest first` : "newest first",
    );
    byId("all-tests").hidden = !filter.vehicle;
    byId("no-tests").hidden = tests.length > 0;
    turn("newer", page - 1, page > 0);
    turn("older", page + 1, more);
    const create = () => html("li", { class: "card" });
    setList(byId("test-list"), tests, reportLink, create, (item, test) =>
      setChildren(item, testRow(test, outage)),
    );
  }
  return {
    intervalMs: 3000,
    url: () => `api/tests?${new URLSearchParams({ ...filter, page })}`,
    show,
  };
}

function testRow(test, outage) {
  const open = test.state !== "ended";
  return [
    html(
      "div",
      {},
      html("h2", {}, test.name || "Unnamed test"),
      quiet(
        html("a", { href: link({ vehicle: test.vehicle }) }, test.vehicle),
        ` · ${DATE.format(1000 * test.started)}`,
      ),
      test.note && quiet(test.note),
    ),
    // Only the live view knows whether an open test's verdict is current.
    html(
      "div",
      {},
      open ? html("p", {}, outage ? "Not ended" : stateTag(test)) : badge(test),
      quiet(figures(test)),
    ),
    html("a", { class: "button", href: reportLink(test), target: "_blank" }, "Report"),
  ];
}
