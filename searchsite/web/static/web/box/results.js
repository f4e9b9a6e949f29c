// Results while one types, for the embedded box and for Orbweave's own search field.

const PAUSE_IN_TYPING_MS = 80;
const TIMEOUT_MS = 10000;
const EDITIONS_SHOWN = 3; // each is a stop for the arrow keys

// Strings among the children become text nodes, so nothing from a page is ever parsed as HTML.
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// The API counts code points, and a string's own indexes count UTF-16 units.
function marked(text, spans, from = 0) {
  const points = [...text];
  const pieces = from ? ["…"] : [];
  for (const [start, end] of spans) {
    pieces.push(points.slice(from, start).join(""), element("mark", {}, points.slice(start, end).join("")));
    from = end;
  }
  return [...pieces, points.slice(from).join("")];
}

// Only a line or two is shown, so a snippet whose first match is late starts a few words before it.
function excerpt({ snippet, highlights }) {
  const first = highlights[0]?.[0] ?? 0;
  const from = first < 70 ? 0 : [...snippet].indexOf(" ", first - 35) + 1;
  return marked(snippet, highlights, from <= first ? from : first - 20);
}

// A page as a group in a listbox, with a link for each section. The title stands in the first.
export function groupOf(page) {
  const title = element("span", { class: "title" }, ...marked(page.title, page.title_highlights));
  if (page.pinned) title.append(" ", element("span", { class: "tag", lang: "en" }, "Pinned"));
  if (!["html", "text", "news"].includes(page.kind)) title.append(" ", element("span", { class: "tag" }, `${page.kind} · ${page.source}`));
  if (page.version) title.append(" ", element("span", { class: "tag" }, page.version));
  const options = page.sections.map((section, place) =>
    element(
      "a",
      { role: "option", href: section.link, tabindex: -1, "aria-selected": false, dir: "auto" },
      place ? "" : title,
      section.heading && element("span", { class: "heading" }, ...marked(section.heading, section.heading_highlights)),
      element("span", { class: "excerpt" }, ...excerpt(section)),
    ),
  );
  return element("div", { role: "group", "aria-label": page.title, lang: page.lang }, ...options, ...editionsOf(page));
}

// A few of the page's other versions and languages, in a row. The results page lists them all.
function editionsOf({ title, versions, translations }) {
  const others = [...versions.slice(0, EDITIONS_SHOWN), ...translations.slice(0, EDITIONS_SHOWN)];
  const links = others.map(({ name, link }) =>
    element("a", { role: "option", href: link, tabindex: -1, "aria-selected": false, "aria-label": `${title}, ${name}` }, name),
  );
  const label = element("span", { "aria-hidden": true }, "Also in");
  return links.length ? [element("div", { class: "editions", role: "none", lang: "en" }, label, ...links)] : [];
}

// The answer to a question, as a group of one.
export function quotedGroupOf({ text, highlights, link, title, section, lang }) {
  const option = element(
    "a",
    { role: "option", href: link, tabindex: -1, "aria-selected": false, dir: "auto", lang },
    element("span", { class: "quoted" }, ...marked(text, highlights)),
    element("span", { class: "excerpt" }, section ? `${title} › ${section}` : title),
  );
  return element("div", { role: "group", "aria-label": "Answer" }, option);
}

// The focus stays in the input, which tells a screen reader which option is chosen. Any other `place` chooses none.
export function select(input, list, place) {
  const options = [...list.querySelectorAll("[role=option]")];
  options.forEach((option, each) => {
    option.id = `${list.id}-${each}`;
    option.setAttribute("aria-selected", each === place);
  });
  if (options[place]) input.setAttribute("aria-activedescendant", options[place].id);
  else input.removeAttribute("aria-activedescendant");
  return options[place];
}

export class Api {
  constructor(root, token) {
    this.root = root;
    this.headers = token ? { Authorization: `Bearer ${token}` } : {};
  }

  // An error has a `status` if the server refused, and none if it could not be reached.
  async call(route, parameters, options) {
    const url = new URL(`${route}?${new URLSearchParams(parameters)}`, this.root);
    const response = await fetch(url, { headers: this.headers, signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
    const body = await response.json();
    if (!response.ok) throw Object.assign(new Error(body.detail), { status: response.status });
    return body;
  }

  // Typing is not counted among the searches. This counts the query that the person ended with.
  count(answer) {
    this.call("search", { q: answer.query, limit: 0 }, { keepalive: true }).catch(() => {});
  }
}

// Asks after a pause in the typing, and drops the answer to anything but the latest request.
export class Latest {
  #turn = 0;
  #timer;
  isWaiting = false;

  ask(request, show, fail) {
    this.cancel();
    this.isWaiting = true;
    const turn = this.#turn;
    const ifLatest = (handle) => (outcome) => {
      if (turn !== this.#turn) return;
      this.isWaiting = false;
      handle(outcome);
    };
    this.#timer = setTimeout(() => request().then(ifLatest(show), ifLatest(fail)), PAUSE_IN_TYPING_MS);
  }

  cancel() {
    clearTimeout(this.#timer);
    this.#turn += 1;
    this.isWaiting = false;
  }
}
