// The server renders every view. This swaps the parts that changed, and watches a running check.
import { attempt, parse, post, request } from "./api.js";

const TYPING_PAUSE_MS = 150;
const main = document.querySelector("main");
const checkPath = `/checks/${main.dataset.check}`;
const byId = (id) => document.getElementById(id);
const run = (work) => attempt(byId("problem"), work);
const regionsIn = (page) => [...page.querySelectorAll("[data-region]")];
// As the server sent it: opening a finding changes the page, and is no reason to replace it.
const sent = new Map(regionsIn(document).map((region) => [region.id, region.innerHTML]));
let pending = new AbortController();
let typing;

async function show({ keepFilters = false } = {}) {
  pending.abort();
  pending = new AbortController();
  const response = await request(location.pathname + location.search, { signal: pending.signal });
  const page = parse(await response.text());
  const focused = document.activeElement;
  for (const region of regionsIn(page)) {
    if (sent.get(region.id) === region.innerHTML) continue;
    sent.set(region.id, region.innerHTML);
    if (keepFilters && region.id === "filters") continue;
    byId(region.id).replaceChildren(...region.childNodes);
  }
  byId("tabbed").hidden = page.getElementById("tabbed").hidden;
  if (!focused.isConnected) focus(byId(focused.id) ?? byId("listing"));
  document.querySelectorAll("details[data-source][open]").forEach(showSource);
}

function focus(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

function showSource(details) {
  const { source } = details.dataset;
  if (!source || !details.open) return;
  delete details.dataset.source;
  request(source)
    .then(async (response) => details.append(...parse(await response.text()).body.childNodes))
    .catch((error) => details.append(error.message));
}

function filter(form) {
  const url = new URL(location);
  url.searchParams.delete("offset");
  for (const { name, value, type } of form.elements) {
    if (value) url.searchParams.set(name, type === "search" ? value : decodeURIComponent(value));
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
  run(() => show({ keepFilters: true }));
}

function showProgress({ files_done, files_known, urls }) {
  const [done, known, found] = [files_done, files_known, urls].map((n) => n.toLocaleString("en"));
  byId("progress-text").textContent = files_known
    ? `Read ${done} of ${known} files, ${found} URLs`
    : "Reading…";
  if (files_known) Object.assign(byId("progress"), { max: files_known, value: files_done });
  else byId("progress").removeAttribute("value");
}

async function watch() {
  main.ariaBusy = "true";
  try {
    for (;;) {
      const state = await (await request(`/api${checkPath}?wait=0.2`)).json();
      if (!state.running) break;
      showProgress(state.progress);
      byId("running").hidden = false;
    }
    await show();
  } finally {
    if (byId("running").contains(document.activeElement)) focus(byId("summary"));
    byId("running").hidden = true;
    main.ariaBusy = "false";
  }
}

async function load(button) {
  const url = decodeURIComponent(button.dataset.load ?? "");
  const place = [...document.querySelectorAll("[data-load]")].indexOf(button);
  if (button.id === "again") await post(`${checkPath}/again`);
  else await post(`${checkPath}/load`, JSON.stringify({ sitemaps: url ? [url] : null }));
  if (!url) {
    showProgress({ files_done: 0, files_known: 0, urls: 0 });
    byId("running").hidden = false;
    focus(byId("cancel"));
  }
  await watch();
  // The button is gone, so the keyboard goes on from the next one.
  const next = document.querySelectorAll("[data-load]")[place];
  if (url && next && document.activeElement === byId("listing")) focus(next);
}

/** Fetched rather than followed, so that a refusal is shown as a message. */
async function download(link) {
  link.ariaDisabled = "true";
  try {
    const response = await request(link.pathname + link.search);
    const [, name] = /filename="(.*)"/.exec(response.headers.get("content-disposition"));
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } finally {
    link.ariaDisabled = null;
  }
}

async function follow(link) {
  clearTimeout(typing);
  history.pushState(null, "", link.href);
  await show();
  if (link.dataset.swap === "reveal") byId("tabbed").scrollIntoView();
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-swap], [data-load], [data-export], #again, #cancel");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (target.id === "cancel") run(() => post(`${checkPath}/cancel`));
  else if ("swap" in target.dataset) run(() => follow(target));
  else if ("export" in target.dataset) run(() => download(target));
  else if (main.ariaBusy !== "true") run(() => load(target));
});

document.addEventListener("input", ({ target }) => {
  sent.delete("filters");
  clearTimeout(typing);
  typing = setTimeout(filter, target.type === "search" ? TYPING_PAUSE_MS : 0, target.form);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  filter(event.target);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select") || !byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});

document.addEventListener("toggle", (event) => showSource(event.target), true);
addEventListener("popstate", () => run(show));

document.querySelectorAll("details[data-source][open]").forEach(showSource);
if (!byId("running").hidden) run(watch);
