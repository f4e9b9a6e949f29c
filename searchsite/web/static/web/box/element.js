// <orbweave-search>: a button that opens the dialog. /embed.js joins these modules, and defines STYLES from box.css.

import { SearchDialog } from "./dialog.js";
import { Api, element } from "./results.js";

// A module has no currentScript.
const script = document.currentScript ?? document.querySelector('script[type="module"][src*="/embed.js"]');
const API_ROOT = new URL("api/", script.src);

function isShortcut(event) {
  if (event.isComposing) return false;
  if (event.ctrlKey || event.metaKey) return event.key?.toLowerCase() === "k" && !event.shiftKey && !event.altKey;
  const [target] = event.composedPath();
  return event.key === "/" && !target.isContentEditable && !target.matches?.("input, textarea, select");
}

class OrbweaveSearch extends HTMLElement {
  static observedAttributes = ["label", "shortcuts"];
  #label = element("span");
  #hint = element("kbd", { "aria-hidden": true }, /Mac|iP/.test(navigator.platform) ? "⌘K" : "Ctrl K");
  #button = element("button", { type: "button", part: "button", "aria-haspopup": "dialog" }, this.#label, this.#hint);
  #search = new SearchDialog(() => ({
    api: new Api(API_ROOT, this.getAttribute("token")),
    source: this.getAttribute("source") ?? "",
  }));

  constructor() {
    super();
    // Unlike a <style>, a constructed sheet is allowed under any content security policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(element("div", { class: "root" }, this.#button, this.#search.dialog));
    this.#button.addEventListener("click", () => this.open());
    this.attributeChangedCallback();
  }

  open() {
    this.#search.open();
  }

  attributeChangedCallback() {
    this.#label.textContent = this.getAttribute("label") || "Search";
    this.#hint.hidden = this.getAttribute("shortcuts") === "off";
    this.#button.setAttribute("aria-keyshortcuts", this.#hint.hidden ? "" : "/ Control+K Meta+K");
  }

  // In the capture phase, before a theme's own search takes the same keys.
  connectedCallback() {
    window.addEventListener("keydown", this.#onKey, true);
  }

  disconnectedCallback() {
    window.removeEventListener("keydown", this.#onKey, true);
  }

  #onKey = (event) => {
    // Inside a hidden parent, the dialog would be invisible and still block the page.
    if (this.#hint.hidden || !isShortcut(event) || !this.getClientRects().length) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    this.open();
  };
}

if (!customElements.get("orbweave-search")) customElements.define("orbweave-search", OrbweaveSearch);
