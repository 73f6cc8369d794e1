// One vehicle's view.

import { showBars } from "./bars.js";
import { clusterStyles } from "./clusters.js";
import { showAlarms, showInputs, showIntensity, showNotes, showPassRate } from "./details.js";
import { byId, reportLink, setText } from "./dom.js";
import { showDrift } from "./drift.js";
import { isSilent, silence } from "./freshness.js";
import { showAdvice, showNow, showVerdict } from "./glance.js";
import { showTraces } from "./traces.js";
import { STATES } from "./words.js";

export function vehicleView(address) {
  const vehicle = address.get("vehicle");
  let revision = "";
  let charts = null;
  let drawn = null;

  function show(data, outage) {
    const { test } = data;
    const stale = Boolean(outage ?? silence(data));
    const live = !outage && !isSilent(data);
    const styleOf = clusterStyles(data.clusters);
    if (data.charts) ({ revision, charts } = data);

    showHeading(data);
    showVerdict(data, stale);
    showAdvice(test, stale);
    showNow(data, live, styleOf);
    showInputs(data, Boolean(outage));
    if (!data.clusters.length) return;
    showBars(data, live, styleOf);
    showAlarms(test);
    showIntensity(test);
    showPassRate(test);
    if (drawn?.charts === charts && drawn.width === innerWidth) return;
    drawn = { charts, width: innerWidth };
    showDrift(charts.drift, test);
    showTraces(charts.traces, data.clusters, styleOf);
    showNotes(charts);
  }

  const url = () => `api/vehicle?${new URLSearchParams({ vehicle, revision })}`;
  return { intervalMs: 1000, url, notice: silence, show };
}

function showHeading({ vehicle, test, clusters }) {
  document.title = `${vehicle} · drivemix`;
  setText(byId("vehicle-name"), vehicle);
  setText(byId("state"), test ? STATES[test.state] : "No test");
  byId("state").dataset.state = test?.state ?? "ended";
  setText(byId("test-name"), [test?.name, test?.note].filter(Boolean).join(" · "));
  for (const part of document.querySelectorAll("[data-judged]")) part.hidden = !clusters.length;
  if (test) byId("report").href = reportLink({ vehicle, test: test.test });
}
