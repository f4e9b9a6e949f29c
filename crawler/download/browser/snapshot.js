// The page as it stands, as HTML with no scripts; null if that is longer than the limit.
(limit) => {
  const inert = document.implementation.createHTMLDocument(); // copies made here load and run nothing
  const dropped = "script:not([type='application/ld+json']), style, noscript, template, base";

  // A web component shows its shadow tree, with its own children in the slots.
  const shownChildren = (node) =>
    node.shadowRoot?.childNodes ??
    (node instanceof HTMLSlotElement && node.assignedNodes().length ? node.assignedNodes() : node.childNodes);

  const copy = (node) => {
    const twin = inert.importNode(node, false);
    for (const child of shownChildren(node)) {
      if (!(child instanceof Element && child.matches(dropped))) twin.appendChild(copy(child));
    }
    return twin;
  };

  const root = copy(document.documentElement);

  // Links are relative to where the app's router has moved the page.
  const base = inert.createElement("base");
  base.setAttribute("href", document.baseURI.split("#")[0]);
  (root.querySelector("head") ?? root).prepend(base);

  const html = "<!doctype html>" + root.outerHTML;
  return html.length > limit ? null : html;
};
