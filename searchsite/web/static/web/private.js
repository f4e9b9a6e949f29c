// Back can restore a page from memory despite `no-store`. The user may no longer see it, so the server is asked again.

addEventListener("pagehide", (event) => {
  if (event.persisted) document.body.replaceChildren();
});
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
