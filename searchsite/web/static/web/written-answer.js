// Shows a written answer above the results, by copying it from its own page while that arrives.

const form = document.getElementById("write");
const panel = document.getElementById("written-answer");

function paragraph(className, textContent = "") {
  return Object.assign(document.createElement("p"), { className, textContent });
}

async function copyAnswer() {
  const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let html = "", part; !(part = await reader.read()).done; ) {
    const fresh = new DOMParser().parseFromString((html += part.value), "text/html").getElementById(panel.id);
    if (fresh) panel.replaceChildren(...fresh.childNodes);
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  panel.replaceChildren(paragraph("written-text"));
  [form.hidden, panel.hidden, panel.ariaBusy] = [true, false, "true"];
  panel.focus({ preventScroll: true });
  await copyAnswer().catch(() => {}); // an answer that has no end is reported below
  if (!panel.querySelector(".written-end")) {
    panel.append(paragraph("notice error", "The answer did not arrive whole. Reload the page, and try again."));
  }
  [form.hidden, panel.ariaBusy] = [!panel.querySelector(".error"), "false"];
});
