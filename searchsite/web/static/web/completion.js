// Completions and the first results under the search field, as an ARIA combobox.

import { Api, element, groupOf, Latest, select } from "./box/results.js";

const box = document.getElementById("q");
const list = document.getElementById("suggestions");
const PAGES = 4;
const latest = new Latest();
let chosen = -1; // what was typed
let typed = "";
let shown;

function show([{ suggestions = [] } = {}, answer] = []) {
  shown = answer;
  const pages = answer?.are_related ? [] : (answer?.pages ?? []);
  list.replaceChildren(
    ...suggestions.filter((text) => text !== typed).map((text) => element("div", { role: "option" }, text)),
    ...pages.map((page) => groupOf({ ...page, sections: page.sections.slice(0, 1) })),
  );
  list.hidden = !list.children.length;
  box.setAttribute("aria-expanded", !list.hidden);
  select(box, list, (chosen = -1));
}

function hide() {
  latest.cancel();
  show();
}

function move(step) {
  const places = list.querySelectorAll("[role=option]").length + 1;
  chosen = ((chosen + 1 + step + places) % places) - 1;
  const option = select(box, list, chosen);
  option?.scrollIntoView({ block: "nearest" });
  box.value = option && !option.href ? option.textContent : typed;
}

if (box) {
  const api = new Api(new URL(box.dataset.suggest, location));
  const ask = () => Promise.all([api.call("suggest", { q: typed }), api.call("instant", { q: typed, limit: PAGES })]);
  box.setAttribute("role", "combobox");
  box.setAttribute("aria-controls", list.id);
  box.setAttribute("aria-autocomplete", "list");
  hide();
  box.addEventListener("input", () => {
    typed = box.value;
    select(box, list, (chosen = -1));
    if (typed.trim().length < 2) hide();
    else latest.ask(ask, show, hide);
  });
  box.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const link = list.querySelector("a[aria-selected=true]");
    if (event.key === "Escape") hide();
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") move(event.key === "ArrowDown" ? 1 : -1);
    else if (event.key === "Enter" && link) link.click();
    else return;
    event.preventDefault();
  });
  box.addEventListener("blur", hide);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the list would go with the focus
  list.addEventListener("click", (event) => {
    const option = event.target.closest("[role=option]");
    if (option?.href) api.count(shown);
    else if (option) {
      box.value = option.textContent;
      box.form.requestSubmit();
    }
  });
}
