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

// The part #live fetches itself again and again. What the reader opened or scrolled in it stays so.
function* adjustableParts() {
  const namesakes = new Map();
  for (const part of document.querySelectorAll("#live :is(details, .scroll)")) {
    const name = part.id || part.ariaLabel || part.querySelector("summary")?.textContent;
    namesakes.set(name, (namesakes.get(name) ?? 0) + 1);
    yield [`${name} ${namesakes.get(name)}`, part];
  }
}

let adjusted = new Map();
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.id === "live" && document.hidden) event.preventDefault();
});
document.addEventListener("htmx:beforeSwap", (event) => {
  if (event.target.id !== "live") return;
  const { xhr, pathInfo } = event.detail;
  const redirected = xhr.responseURL !== new URL(pathInfo.finalRequestPath, location).href;
  if (redirected || (xhr.status >= 400 && xhr.status < 429)) {
    // The page has moved, or is no longer open to this reader. Asking again would not help.
    event.preventDefault();
    return location.reload();
  }
  adjusted = new Map();
  for (const [name, part] of adjustableParts()) {
    const focused = [part, part.firstElementChild].includes(document.activeElement);
    adjusted.set(name, { open: part.open, left: part.scrollLeft, focused });
  }
});
document.addEventListener("htmx:afterSwap", (event) => {
  if (event.target.id !== "live") return;
  for (const [name, part] of adjustableParts()) {
    if (!adjusted.has(name)) continue;
    const { open, left, focused } = adjusted.get(name);
    Object.assign(part, { open, scrollLeft: left });
    if (focused) (part.querySelector(":scope > summary") ?? part).focus({ preventScroll: true });
  }
});

// A file that was awaited is saved as it arrives, but not again when its page is reloaded.
document.addEventListener("htmx:afterSwap", () => {
  document.querySelector("#live [data-on-arrival]")?.click();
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
    // A long form has buttons far from its end.
    (event.submitter?.closest("form .card") ?? form).append(status);
  }
});

addEventListener("pageshow", () => {
  for (const status of document.querySelectorAll(".busy")) {
    status.closest("form").removeAttribute("aria-busy");
    status.remove();
  }
});
