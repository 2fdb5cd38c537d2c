// Shows the app's reader in a frame, and fetches the site's files for it while this tab is open.
import { relay } from "./relay.js";
import { PORT } from "./settings.js";

const byId = (id) => document.getElementById(id);
const tabId = Number(new URLSearchParams(location.search).get("tab"));
const port = localStorage.port ?? PORT;
const app = `http://127.0.0.1:${port}`;

/** Null once the tab is closed or has left the origin on which the button was clicked. */
async function grantedPage() {
  const tab = await chrome.tabs.get(tabId).catch(() => null);
  return /^https?:/.test(tab?.url) ? new URL(tab.url) : null;
}

function show(id) {
  for (const screen of document.querySelectorAll("body > *")) screen.hidden = screen.id !== id;
}

function refuse(reason) {
  byId("reason").textContent = reason;
  show("problem");
}

function askToStart() {
  byId("command").textContent = `sitemapkit serve --no-open --port ${port}`;
  byId("port").value = port;
  show("not-running");
  document.querySelector("button").focus();
}

async function open() {
  const page = await grantedPage();
  if (!page) return refuse("Go to any page of a website, and click the button there.");
  const address = page.origin + page.pathname + page.search;
  const url = `${app}/api/browser/checks?${new URLSearchParams({ page: address })}`;
  const response = await fetch(url, { method: "POST" });
  const check = await response.json();
  if (response.status === 401) return refuse("The extension needs an app started without a token.");
  if (!response.ok) return refuse(check.error);
  document.title = `${page.host} · sitemapkit`;
  byId("app").src = `${app}/checks/${check.id}/sitemaps`;
  show("app");
  byId("app").focus();
  await relay({
    endpoint: `${app}/api/browser/checks/${check.id}`,
    origin: page.origin,
    mostBytes: check.most_bytes,
    isGranted: async () => (await grantedPage())?.origin === page.origin,
  });
}

document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (byId("port").valueAsNumber === PORT) localStorage.removeItem("port");
  else localStorage.port = byId("port").valueAsNumber;
  location.reload();
});

open().catch(askToStart);
