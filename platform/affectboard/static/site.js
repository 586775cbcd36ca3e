// Pages work without this file; it adds local times, confirmations and signs of progress.
const localTime = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "medium" });
const zoneName = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]:not([title])")) {
    const moment = new Date(time.dateTime);
    const zone = zoneName.formatToParts(moment).find((part) => part.type === "timeZoneName").value;
    time.title = time.textContent;
    time.textContent = `${localTime.format(moment)} ${zone}`;
  }
}

showLocalTimes(document);
document.addEventListener("htmx:afterSwap", () => showLocalTimes(document));
document.addEventListener("htmx:beforeRequest", (event) => {
  // Polling waits while the tab is hidden, or while the reader has something open in the part
  // that it replaces.
  if (document.hidden || event.target.querySelector("details[open]")) event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  if (form.dataset.busy) {
    form.setAttribute("aria-busy", "true");
    const status = Object.assign(document.createElement("p"), {
      className: "busy",
      role: "status",
    });
    status.append(form.dataset.busy, document.createElement("progress"));
    form.querySelector(".busy")?.remove();
    form.append(status);
  }
});

addEventListener("pageshow", () => {
  for (const status of document.querySelectorAll(".busy")) {
    status.parentElement.removeAttribute("aria-busy");
    status.remove();
  }
});
