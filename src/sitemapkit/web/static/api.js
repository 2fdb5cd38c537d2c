/** The response, or an error whose message is fit to show. */
export async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The app does not answer. Is “sitemapkit serve” still running?");
  }
  if (response.ok) return response;
  const text = await response.text();
  if (url.startsWith("/api/") && text.startsWith("{")) throw new Error(JSON.parse(text).error);
  throw new Error(parse(text).querySelector(".hero p")?.textContent ?? text);
}

export async function post(path, body) {
  return (await request(`/api${path}`, { method: "POST", body })).json();
}

export function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/** Run `work`, and show in `alert` why it failed. */
export async function attempt(alert, work) {
  alert.hidden = true;
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    alert.textContent = error.message;
    alert.hidden = false;
    alert.scrollIntoView({ block: "nearest" });
  }
}
