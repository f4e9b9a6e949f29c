// Reports which result was opened. The links themselves stay plain.

const form = document.getElementById("clicks");
let isReported = false;

function report(event) {
  const link = event.button <= 1 && event.target.closest(".result :is(a.target, a.read, details a), .quoted-answer a");
  if (!link) return;
  const fields = new URLSearchParams(new FormData(form));
  fields.set("position", link.closest(".result")?.id.replace("result-", "") ?? "0"); // the quoted answer
  if (isReported) fields.set("again", "true");
  isReported = navigator.sendBeacon(form.action, fields) || isReported;
}

document.addEventListener("click", report);
document.addEventListener("auxclick", report);
