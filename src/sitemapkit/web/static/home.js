import { attempt, post } from "./api.js";

// Selecting all in a browser's XML view copies this line too. It is no part of the file.
const VIEWER_BANNER = /^\s*This XML file does not appear to have any style information[^<]*/;
const byUrl = document.getElementById("by-url");
const byText = document.getElementById("by-text");
const picker = document.getElementById("file");

function start(form, send) {
  attempt(form.querySelector("[role=alert]"), async () => {
    location.assign(`/checks/${(await send()).id}/sitemaps`);
  });
}

function headersIn(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const parts = /^([^:]+):(.*)$/.exec(line);
      if (!parts) throw new Error("A header must be “Name: value”, on one line.");
      return [parts[1].trim(), parts[2].trim()];
    }),
  );
}

function upload(blob, name) {
  start(byText, () => {
    if (blob.size > Number(byText.dataset.mostBytes)) {
      throw new Error(`The app takes up to ${byText.dataset.mostSize}. Gzip the file first.`);
    }
    const base_url = byText.elements.base_url.value.trim();
    return post(`/uploads?${new URLSearchParams({ name, base_url })}`, blob);
  });
}

byUrl.addEventListener("submit", (event) => {
  event.preventDefault();
  const given = Object.fromEntries(new FormData(byUrl));
  start(byUrl, () =>
    post(
      "/checks",
      JSON.stringify({
        url: given.url,
        auth: given.user || given.password ? `${given.user}:${given.password}` : null,
        headers: headersIn(given.headers),
        allow_hosts: given.allow_hosts.split(/[\s,]+/).filter(Boolean),
        max_redirects: Number(given.max_redirects),
        max_depth: Number(given.max_depth),
      }),
    ),
  );
});

byText.addEventListener("submit", (event) => {
  event.preventDefault();
  upload(new Blob([byText.elements.text.value.replace(VIEWER_BANNER, "")]), "Pasted text");
});

document.getElementById("open").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  const [file] = picker.files;
  if (file) upload(file, file.name);
  picker.value = "";
});

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    const { files } = event.dataTransfer;
    if (kind !== "drop") return;
    if (files.length === 1) upload(files[0], files[0].name);
    else start(byText, () => Promise.reject(new Error("Drop one file at a time.")));
  });
}
