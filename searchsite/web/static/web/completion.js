// Completions under the search box, as an ARIA combobox.

const box = document.getElementById("q");
const list = document.getElementById("suggestions");
const PAUSE_IN_TYPING_MS = 80;
let chosen = -1;
let typed = "";
let timer;

function show(suggestions) {
  list.replaceChildren(
    ...suggestions.map((text, place) => {
      const option = Object.assign(document.createElement("li"), { id: `suggestion-${place}`, textContent: text });
      option.setAttribute("role", "option");
      return option;
    }),
  );
  list.hidden = suggestions.length === 0;
  chosen = -1;
  box.setAttribute("aria-expanded", String(!list.hidden));
  box.removeAttribute("aria-activedescendant");
}

function choose(place) {
  const options = [...list.children];
  chosen = ((place + 1 + options.length + 1) % (options.length + 1)) - 1; // -1 is what was typed
  options.forEach((option, each) => option.setAttribute("aria-selected", String(each === chosen)));
  box.value = options[chosen]?.textContent ?? typed;
  box.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
}

async function suggest() {
  const asked = typed;
  try {
    const response = await fetch(`${box.dataset.suggest}?${new URLSearchParams({ q: asked })}`);
    const { suggestions = [] } = await response.json();
    if (asked === typed && document.activeElement === box) show(suggestions.filter((text) => text !== asked));
  } catch {
    show([]);
  }
}

if (box) {
  box.setAttribute("role", "combobox");
  box.setAttribute("aria-controls", list.id);
  box.setAttribute("aria-autocomplete", "list");
  show([]);
  box.addEventListener("input", () => {
    typed = box.value;
    clearTimeout(timer);
    if (typed.trim().length < 2) show([]);
    else timer = setTimeout(suggest, PAUSE_IN_TYPING_MS);
  });
  box.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    if (event.key === "Escape") show([]);
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
    }
  });
  box.addEventListener("blur", () => show([]));
  // On mousedown, before the box loses the focus and the list goes.
  list.addEventListener("mousedown", (event) => {
    if (!event.target.matches("li")) return;
    event.preventDefault();
    box.value = event.target.textContent;
    box.form.requestSubmit();
  });
}
