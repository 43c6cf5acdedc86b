// Pages come whole from the server. This draws their charts, and swaps in the parts that a click asks for.
"use strict";

const REFRESH_MS = 30000;
const IDLE_MS = 120000;
const one = (selector) => document.querySelector(selector);

// Plotly is large, so only a page with a chart waits for it.
let plotly;
function loadPlotly() {
  const script = Object.assign(document.createElement("script"), { src: "/static/plotly.min.js" });
  return new Promise((resolve) => (document.head.appendChild(script).onload = resolve));
}

async function draw(chart) {
  await (plotly ??= loadPlotly());
  if (!chart.isConnected) return;
  const spec = JSON.parse(chart.querySelector("script").textContent);
  await Plotly.newPlot(chart, spec.data, spec.layout, JSON.parse(document.body.dataset.chartConfig));
  if (chart.dataset.pick) {
    chart.on("plotly_click", ({ points: [point] }) => {
      // A click on any line picks the forecast's value at that time.
      const forecast = spec.data.find((trace) => trace.customdata);
      const step = forecast.customdata[forecast.x.indexOf(point.data.x[point.pointNumber])];
      const url = step && `${chart.dataset.pick}&time=${encodeURIComponent(step[0])}`;
      if (url) swap(one(chart.dataset.into), url, { reveal: true });
    });
  }
  chart.dataset.drawn = "";
}

function fill(target, html) {
  target.querySelectorAll(".chart[data-drawn]").forEach((chart) => Plotly.purge(chart));
  target.innerHTML = html;
  start(target);
}

// Parts that take a while to work out follow the page that holds them.
function start(root) {
  root.querySelectorAll(".chart").forEach(draw);
  root.querySelectorAll("[data-from]").forEach((part) => swap(part, part.dataset.from));
}

// The text of the answer, or null where the server could not be reached.
async function ask(url, options) {
  const text = await fetch(url, options).then((response) => response.text(), () => null);
  one("#offline").hidden = text !== null;
  return text;
}

// One request at a time for each target, and of those that pile up meanwhile only the last.
async function swap(target, url, options = {}) {
  target.wanted = [url, options];
  if (target.ariaBusy) return;
  target.ariaBusy = "true";
  while (target.wanted) {
    const [next, { reveal, ...init }] = target.wanted;
    target.wanted = null;
    const html = await ask(next, { ...init, headers: { "X-Fragment": "1" } });
    if (html !== null) fill(target, html);
    if (reveal) target.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  target.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.into || event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  const [target, body] = [one(form.dataset.into), new FormData(form, event.submitter)];
  const url = form.getAttribute("action");
  if (form.getAttribute("method") === "post") return swap(target, url, { method: "POST", body });
  const query = new URLSearchParams(body);
  if ("remember" in form.dataset) history.replaceState(null, "", `?${query}`);
  swap(target, `${url}?${query}`);
});

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[data-into]");
  if (anchor) {
    event.preventDefault();
    swap(one(anchor.dataset.into), anchor.href, { reveal: true });
  }
  const example = event.target.closest("[data-example]");
  if (example) {
    example.form.elements.query.value = example.dataset.example;
    example.form.requestSubmit();
  }
});

document.addEventListener("input", ({ target }) => {
  // A button in an answer, such as "Load" in a preview, stands for the form as it was then.
  document.querySelectorAll("button[form]").forEach((button) => (button.disabled ||= button.form === target.form));
  if (!target.dataset.twin) return;
  one(target.dataset.twin).value = target.value;
  if (target.type === "range" && target.form.checkValidity()) target.form.requestSubmit();
});

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    const tooBig = [...target.files].reduce((sum, file) => sum + file.size, 0) > target.dataset.mostBytes;
    target.setCustomValidity(tooBig ? target.dataset.tooBig : "");
  }
  // As if by the form's first button, which for an upload is the preview.
  if (target.closest("[data-live]")) target.form.requestSubmit(target.form.querySelector("button"));
});

document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) target.form.requestSubmit();
});

let touched = -Infinity;
for (const kind of ["pointerdown", "keydown"]) document.addEventListener(kind, () => (touched = Date.now()), true);

// A wall display keeps itself current, and says so when it cannot. A page that someone is using stays as it is.
async function refresh() {
  if (document.hidden || Date.now() - touched < IDLE_MS) return;
  const fresh = new DOMParser().parseFromString(await ask(location), "text/html").querySelector("main");
  one("#offline").hidden = fresh !== null;
  if (!fresh) return;
  if (fresh.dataset.refresh !== one("main").dataset.refresh) fill(one("main"), fresh.innerHTML);
  one("main").dataset.refresh = fresh.dataset.refresh;
}

start(document);
if (one("main[data-refresh]")) setInterval(refresh, REFRESH_MS);
