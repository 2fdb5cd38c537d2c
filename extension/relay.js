// Fetches what the app asks for, from one origin, and hands back the status and the bytes.
// No header is passed on, so no cookie leaves the browser.

/** Runs until the app forgets the check. Rejects if the app stops answering. */
export async function relay(site) {
  const running = new Map();
  for (;;) {
    const response = await fetch(`${site.endpoint}/requests`, { method: "POST" });
    const wanted = response.ok ? await response.json() : {};
    for (const [number, controller] of running) {
      if (number in wanted) continue;
      controller.abort();
      running.delete(number);
    }
    if (!response.ok) return;
    for (const [number, url] of Object.entries(wanted)) {
      if (running.has(number)) continue;
      running.set(number, new AbortController());
      // A failure here is an abort or a stopped app, and the next poll meets either.
      deliver(site, number, url, running.get(number).signal).catch(() => {});
    }
  }
}

async function deliver(site, number, url, signal) {
  const stop = () => fetch(`${site.endpoint}/stop`, { method: "POST" });
  if (!(await site.isGranted())) return stop();
  const { body, ...outcome } = await download(site, url, signal).catch((error) => ({
    error: `the browser could not fetch it: ${error.message}`,
  }));
  if (outcome.error && !(await site.isGranted())) return stop();
  const query = new URLSearchParams(outcome);
  await fetch(`${site.endpoint}/requests/${number}?${query}`, { method: "POST", body, signal });
}

async function download(site, url, signal) {
  if (new URL(url).origin !== site.origin) throw new Error("it is on another site");
  const options = { credentials: "include", redirect: "manual", cache: "no-store", signal };
  const response = await fetch(url, options);
  if (response.type === "opaqueredirect") return { redirected: true };
  if (response.status !== 200) {
    await response.body?.cancel();
    return { status: response.status };
  }
  const blocks = [];
  const reader = response.body.getReader();
  let size = 0;
  for (let next; !(next = await reader.read()).done; blocks.push(next.value)) {
    size += next.value.length;
    if (size > site.mostBytes) {
      await reader.cancel();
      throw new Error(`it is larger than ${site.mostBytes / 2 ** 20} MB`);
    }
  }
  return { status: 200, body: new Blob(blocks) };
}
