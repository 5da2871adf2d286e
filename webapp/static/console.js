// Keeps parts of a page fresh, and asks before what cannot be undone. Pages work without it.

const TRIAL_PAUSE_MS = 150;
let latestRequest = 0;

// Fetches the page again, and puts in those of its parts marked data-live that have changed.
async function refresh(address, options) {
  const request = ++latestRequest;
  const answer = await fetch(address, { ...options, headers: { Accept: "text/html" } });
  if (answer.status === 401) return location.reload();
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (request !== latestRequest) return;
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(part.id);
    if (shown) update(shown, part);
  }
}

// Changes as little as it can, so that a button keeps the focus and a click in progress.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const isAlike =
    shown.nodeType === Node.ELEMENT_NODE &&
    shown.cloneNode().isEqualNode(fresh.cloneNode()) &&
    shown.childNodes.length === fresh.childNodes.length;
  if (!isAlike) return shown.replaceWith(fresh);
  [...fresh.childNodes].forEach((child, number) => update(shown.childNodes[number], child));
}

// The counts of a large crawl take a while, and are then fetched less often.
function keepFresh(lastTookMs = 0) {
  const { address, seconds } = document.getElementById("refresh").dataset;
  const again = async () => {
    const started = performance.now();
    // A server that is away may be back by the next time.
    if (!document.hidden) await refresh(address).catch(() => {});
    keepFresh(performance.now() - started);
  };
  setTimeout(again, Math.max(seconds * 1000, lastTookMs * 3));
}

if (document.getElementById("refresh")) keepFresh();

const shares = document.getElementById("shares");
let trial;
shares?.addEventListener("input", () => {
  clearTimeout(trial);
  const body = new URLSearchParams(new FormData(shares));
  trial = setTimeout(() => refresh(shares.action, { method: "POST", body }), TRIAL_PAUSE_MS);
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
