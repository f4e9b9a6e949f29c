// "/" goes to the search box; the arrows move through the results.

const box = document.getElementById("q");

function moveThroughResults(step) {
  const targets = [...document.querySelectorAll(".result .target")];
  const current = document.activeElement.closest(".result")?.querySelector(".target");
  const place = targets.indexOf(current);
  const next = place === 0 && step < 0 ? box : targets[place + step];
  next?.focus();
  next?.closest(".result")?.scrollIntoView({ block: "nearest" });
  return Boolean(next);
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const isTyping = event.target.matches("input, textarea, select");
  if (event.key === "/" && !isTyping && box) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if ((event.key === "ArrowDown" || event.key === "ArrowUp") && (!isTyping || event.target === box)) {
    if (moveThroughResults(event.key === "ArrowDown" ? 1 : -1)) event.preventDefault();
  }
});
