// Reports, once for each page of results, that one of them was opened. The links themselves stay plain.

const form = document.getElementById("clicks");
let isReported = false;

function report(event) {
  if (isReported || event.button > 1 || !event.target.closest(".result :is(a.target, a.read, details a), .quoted-answer a")) return;
  isReported = navigator.sendBeacon(form.action, new URLSearchParams(new FormData(form)));
}

document.addEventListener("click", report);
document.addEventListener("auxclick", report);
