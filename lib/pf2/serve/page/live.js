// The page of `pf2 serve`. The URL's fragment names the profile on show, as the query that the server takes.

/**
 * @typedef {{ pid: number, id: number, unix_ms: number, duration_ms: number, endpoint?: string, method?: string,
 *   status?: number }} SlowRequest
 * @typedef {{ id: number, seconds: number, unix_ms: number, ready: boolean }} Recording
 * @typedef {{ program: string, history: number, ended: boolean, processes: number, requests: SlowRequest[],
 *   recordings: Recording[] }} Status
 * @typedef {{ query: string | null, name: string, figure: string, detail: string, failed?: boolean }} Choice
 */

const MIN_POLL_MS = 2000;
// Each poll has every worker write its profile. Resting this many times as long keeps that from showing in it.
const REST_FACTOR = 10;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const follow = /** @type {HTMLInputElement} */ (byId("follow"));
const seconds = /** @type {HTMLInputElement} */ (byId("seconds"));
const query = () => location.hash.slice(1);
/** @param {number} unixMs */
const clock = (unixMs) => new Date(unixMs).toLocaleTimeString();

/** @type {number | null} The recording to open as soon as it is ready. */
let awaited = null;
let liveIsFinal = false;
let timer = 0;

/** @param {string} tag @param {string} text */
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

/**
 * Replaces a list if it has changed, and keeps the keyboard's focus.
 * @param {string} id
 * @param {Choice[]} choices
 */
function list(id, choices) {
  const box = byId(id);
  const focused = box.contains(document.activeElement) ? document.activeElement?.getAttribute("href") : null;
  const links = choices.map((choice) => {
    const link = Object.assign(document.createElement("a"), { className: "choice", title: choice.name });
    if (choice.query) link.href = `#${choice.query}`;
    const detail = element("small", choice.detail);
    detail.classList.toggle("failed", Boolean(choice.failed));
    link.append(element("b", choice.name), element("span", choice.figure), detail);
    return link;
  });
  if (links.map((link) => link.text).join("") === box.textContent) return;
  box.replaceChildren(...links);
  if (focused) links.find((link) => link.getAttribute("href") === focused)?.focus();
}

/** @param {Status} status */
function showStatus(status) {
  document.title = `pf2: ${status.program}`;
  byId("program").textContent = status.program;
  const processes = `${status.processes} ${status.processes === 1 ? "process" : "processes"}`;
  byId("state").textContent = status.ended ? "The program has ended." : `Recording ${processes}`;
  byId("history").textContent = `All processes, up to the last ${status.history} s`;
  seconds.max = String(status.history);
  byId("start").toggleAttribute("disabled", status.ended || status.recordings.some(({ ready }) => !ready));
  list("recordings", status.recordings.toReversed().map((recording) => ({
    query: recording.ready ? `recording=${recording.id}` : null,
    name: `Recording ${recording.id}`,
    figure: recording.ready ? `${recording.seconds} s` : "under way",
    detail: clock(recording.unix_ms),
  })));
  list("requests", status.requests.map((request) => ({
    query: `request=${request.pid}-${request.id}`,
    name: request.endpoint ?? "",
    figure: `${Math.round(request.duration_ms).toLocaleString()} ms`,
    detail: `${request.method} · ${request.status} · ${clock(request.unix_ms)} · pid ${request.pid}`,
    failed: (request.status ?? 0) >= 500,
  })));
  byId("no-requests").hidden = status.requests.length > 0;
  showChoice();
}

function showChoice() {
  for (const link of document.querySelectorAll(".choice")) {
    const chosen = link.getAttribute("href") === `#${query()}`;
    link.setAttribute("aria-current", String(chosen));
    const parts = [...link.querySelectorAll("b, span")];
    if (chosen) byId("title").textContent = parts.map((part) => part.textContent).join(", ");
  }
  byId("live-controls").hidden = query() !== "" || liveIsFinal;
  for (const link of byId("downloads").querySelectorAll("a")) {
    link.href = `download?format=${link.dataset.format}&${query()}`;
  }
  const profile = new URL(query() ? `profile?${query()}` : "profile", location.href);
  byId("firefox").setAttribute("href", `https://profiler.firefox.com/from-url/${encodeURIComponent(profile.href)}`);
}

/** Loads the profile behind the one on show, so that the page does not flash. */
function showProfile() {
  showChoice();
  const stage = byId("stage");
  const frame = Object.assign(document.createElement("iframe"), { title: "Profile", src: `view?${query()}` });
  const isLive = query() === "";
  stage.children[1]?.remove();
  stage.append(frame);
  frame.addEventListener("load", () => {
    frame.previousElementSibling?.remove();
    if (!isLive) return;
    // Following would throw away the zoom or search that the user has just made.
    for (const event of ["pointerdown", "keydown"]) {
      frame.contentWindow?.addEventListener(event, () => { follow.checked = false; }, { capture: true });
    }
  });
}

/** @param {string} path @param {RequestInit} [options] */
async function ask(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function poll() {
  const started = performance.now();
  try {
    /** @type {Status} */
    const status = await ask("status");
    const following = follow.checked && query() === "" && !liveIsFinal;
    if (following) liveIsFinal = status.ended;
    showStatus(status);
    if (following || byId("stage").children.length === 0) showProfile();
    if (status.recordings.some(({ id, ready }) => id === awaited && ready)) {
      location.hash = `recording=${awaited}`;
      awaited = null;
    }
  } catch (error) {
    byId("state").textContent = error instanceof TypeError ? "pf2 serve is not running." : String(error);
  }
  pollIn(Math.max(MIN_POLL_MS, awaited ? 0 : (performance.now() - started) * REST_FACTOR));
}

/** A hidden tab gets no animation frames, and so costs the program nothing. @param {number} ms */
function pollIn(ms) {
  clearTimeout(timer);
  timer = setTimeout(() => requestAnimationFrame(poll), ms);
}

byId("record").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("problem").textContent = "";
  try {
    awaited = (await ask(`record?seconds=${seconds.valueAsNumber}`, { method: "POST" })).id;
    pollIn(0);
  } catch (error) {
    byId("problem").textContent = /** @type {Error} */ (error).message;
  }
});
byId("refresh").addEventListener("click", () => { showProfile(); pollIn(0); });
addEventListener("hashchange", showProfile);
poll();
