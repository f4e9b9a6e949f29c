// While an element has data-live, the page is fetched from that URL again, and each data-swap part that has changed
// is replaced.

const DEFAULT_EVERY_MS = 2000;
const FOCUSABLE = "a, button, summary, [tabindex]";
const shown = new Map([...document.querySelectorAll("[data-swap]")].map((part) => [part.id, fingerprint(part)]));

function fingerprint(part) {
  return part.innerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, ""); // it differs in every answer
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

async function swap(part, fresh) {
  while (part.matches(":active")) await pause(100); // a button that is replaced while pressed loses its click
  if (fresh.dataset.live) part.dataset.live = fresh.dataset.live;
  else delete part.dataset.live;
  if (shown.get(part.id) === fingerprint(fresh)) return;
  shown.set(part.id, fingerprint(fresh));
  const focused = [...part.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

async function refresh(url) {
  const response = await fetch(url);
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-swap]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) await swap(part, fresh);
    else delete part.dataset.live; // signed out meanwhile
  }
}

let live;
while ((live = document.querySelector("[data-live]"))) {
  await pause(Number(live.dataset.every ?? DEFAULT_EVERY_MS));
  if (!document.hidden) await refresh(live.dataset.live).catch(() => {}); // the server may be restarting
}
