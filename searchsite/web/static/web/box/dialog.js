// The search dialog: a combobox over the results, and the offer of an on-demand crawl.

import { element, groupOf, Latest, quotedGroupOf, select } from "./results.js";

const POLL_MS = 700;

function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function button(text, act, attributes) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", act);
  return made;
}

function summaryOf({ pages, corrected, are_related }, typed) {
  if (are_related) return `No page has “${typed}”. These are on related subjects.`;
  if (!pages.length) return `No results for “${typed}”.`;
  return `Showing ${plural(pages.length, "page")}${corrected ? ` for “${corrected}”` : ""}.`;
}

function explanationOf(error) {
  if (error.status === 401) return "You are not allowed to search here. Signing in may help.";
  return error.status < 500 ? error.message : "The search server cannot be reached.";
}

function isActive(run) {
  return ["queued", "running"].includes(run.state);
}

export class SearchDialog {
  #latest = new Latest();
  #options = [];
  #chosen = -1;
  #answer;
  #counted;
  #lookup; // stands for the on-demand crawl that is being followed
  #opensOnAnswer = false;

  // `settings` gives the API and the source as they are at the time, since attributes may change.
  constructor(settings) {
    this.settings = settings;
    this.input = element("input", {
      type: "text", role: "combobox", "aria-label": "Search", "aria-controls": "results", "aria-autocomplete": "list",
      placeholder: "Search, or ask a question", enterkeyhint: "go", maxlength: 500, dir: "auto",
      autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: false,
    });
    this.list = element("div", { id: "results", role: "listbox", "aria-label": "Results", tabindex: -1 });
    this.status = element("p", { role: "status" });
    this.actions = element("div", { class: "actions" });
    const keys = [["↑↓", "choose"], ["Enter", "open"], ["Esc", "close"]];
    const help = keys.map(([key, does]) => element("span", {}, element("kbd", {}, key), ` ${does}`));
    this.dialog = element(
      "dialog",
      { "aria-label": "Search", lang: "en", part: "dialog" },
      element("div", { class: "field" }, this.input, button("Close", () => this.dialog.close(), { class: "close" })),
      element("div", { class: "state" }, this.status, this.actions),
      this.list,
      element("div", { class: "keys", "aria-hidden": true }, ...help),
    );
    this.#show("");
    this.#listen();
  }

  open() {
    if (!this.dialog.open) this.dialog.showModal();
    this.input.focus();
    this.input.select();
  }

  #listen() {
    const { dialog, input, list } = this;
    input.addEventListener("input", () => this.#search());
    input.addEventListener("keydown", (event) => this.#onKey(event));
    list.addEventListener("mousedown", (event) => event.preventDefault()); // the input keeps the focus
    list.addEventListener("mousemove", (event) => {
      const place = this.#options.indexOf(event.target.closest("[role=option]"));
      if (place >= 0 && place !== this.#chosen) this.#choose(place);
    });
    list.addEventListener("click", (event) => {
      if (!event.target.closest("[role=option]")) return;
      this.#count();
      if (!event.ctrlKey && !event.metaKey && !event.shiftKey) dialog.close(); // the link may stay on this page
    });
    dialog.addEventListener("mousedown", (event) => {
      if (event.target !== dialog) return;
      event.preventDefault();
      if (dialog.offsetWidth < innerWidth) dialog.close(); // the backdrop, unless the dialog fills the screen
    });
    dialog.addEventListener("close", () => {
      this.#opensOnAnswer = false;
      if (this.#answer?.look_for) this.#count();
    });
    // The host page cannot see that an input has the focus, and would take letters for its own shortcuts.
    for (const type of ["keydown", "keypress", "keyup"]) dialog.addEventListener(type, (event) => event.stopPropagation());
  }

  #onKey(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const count = this.#options.length;
    if (step && count) this.#choose((this.#chosen + step + count) % count).scrollIntoView({ block: "nearest" });
    else if (event.key !== "Enter") return;
    else if (this.#latest.isWaiting) this.#opensOnAnswer = true; // what is shown is for an older query
    else this.#enter();
    event.preventDefault();
  }

  #enter() {
    if (this.#options.length) this.#options[this.#chosen].click();
    else this.actions.firstChild?.focus();
  }

  #choose(place) {
    this.#chosen = place;
    return select(this.input, this.list, place);
  }

  #count() {
    if (!this.#answer || this.#answer.query === this.#counted) return;
    this.#counted = this.#answer.query;
    this.settings().api.count(this.#answer);
  }

  // `outcome` is what an on-demand crawl has just done.
  #search(outcome) {
    const { api, source } = this.settings();
    const q = this.input.value;
    this.#lookup = this.#answer = undefined;
    this.#opensOnAnswer = false;
    if (!q.trim()) {
      this.#latest.cancel();
      return this.#show("");
    }
    const show = (answer) => {
      this.#answer = answer;
      const actions = outcome ? [] : this.#offers(answer);
      this.#show(`${outcome ?? ""} ${summaryOf(answer, q.trim())}`.trim(), actions, answer.pages, answer.answer);
      if (this.#opensOnAnswer) this.#enter();
    };
    const fail = (error) => this.#show(explanationOf(error), [button("Try again", () => this.#search())]);
    this.list.setAttribute("aria-busy", true);
    this.#latest.ask(() => api.call("instant", { q, source }), show, fail);
  }

  #offers({ suggestion, look_for, filters }) {
    const retype = (text) => () => {
      this.input.value = text;
      this.#search();
    };
    return [
      suggestion && button(`Search for “${suggestion}”`, retype(suggestion)),
      look_for && button(`Look for “${look_for}” on the site`, () => this.#lookFor(look_for)),
      ...Object.entries(filters).map(([filter, pages]) =>
        button(`${filter} (${pages})`, retype(`${filter} ${this.input.value}`), { class: "filter" }),
      ),
    ].filter(Boolean);
  }

  async #lookFor(word) {
    const { api } = this.settings();
    const lookup = (this.#lookup = {});
    this.#count();
    this.#say(`Looking for “${word}” on the site…`);
    try {
      let run = await api.call("lookups", {}, { method: "POST", body: new URLSearchParams({ word }) });
      const looked = isActive(run) ? "Looked" : "No new crawl was started. An earlier one looked";
      while (lookup === this.#lookup && isActive(run)) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        run = await api.call(`lookups/${run.id}`);
      }
      const outcome = run.state === "failed" ? "The site could not be read." : `${looked} at ${plural(run.pages, "page")}.`;
      if (lookup === this.#lookup) this.#search(outcome);
    } catch (error) {
      if (lookup === this.#lookup) this.#say(explanationOf(error), [button("Try again", () => this.#lookFor(word))]);
    }
  }

  #say(message, actions = []) {
    if (this.actions.matches(":focus-within")) this.input.focus();
    this.status.textContent = message;
    this.actions.replaceChildren(...actions);
  }

  #show(message, actions, pages = [], quoted = null) {
    this.#say(message, actions);
    this.list.replaceChildren(...(quoted ? [quotedGroupOf(quoted)] : []), ...pages.map(groupOf));
    this.list.removeAttribute("aria-busy");
    this.list.hidden = !pages.length;
    this.list.scrollTop = 0;
    this.input.setAttribute("aria-expanded", !this.list.hidden);
    this.#options = [...this.list.querySelectorAll("[role=option]")];
    this.#choose(0);
  }
}
