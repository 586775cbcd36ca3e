// The map of the training labels: move over it, and open an item beside it.
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEPS = { PageDown: 1, PageUp: -1 };
const STRIDE = 15; // how far an arrow key moves at least, of the map's side of 1,000

function setUpMap() {
  const map = document.getElementById("map");
  if (!map) return;
  const { points, groups, legend } = JSON.parse(document.getElementById("map-data").textContent);
  const cursor = document.getElementById("map-cursor");
  const opened = document.getElementById("opened");
  let current = null;
  let lastAsked = 0;

  // The point with the lowest finite cost, given its distances across and down from a place.
  function cheapest([fromX, fromY], cost) {
    const costs = points.map(([x, y]) => cost(x - fromX, y - fromY));
    const lowest = Math.min(...costs);
    return lowest === Infinity ? current : costs.indexOf(lowest);
  }

  function towards([right, down]) {
    return cheapest(points[current], (x, y) => {
      const ahead = x * right + y * down;
      const aside = Math.abs(x * down + y * right);
      return ahead < STRIDE ? Infinity : ahead + 2 * aside;
    });
  }

  function moveTo(number) {
    current = number;
    const [x, y] = points[number];
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: 20 })) {
      cursor.setAttribute(name, value);
    }
    document.getElementById("map-position").textContent =
      `Point ${number + 1} of ${points.length}: ${legend[groups[number]]}`;
  }

  function note(text) {
    return Object.assign(document.createElement("p"), { className: "note error", textContent: text });
  }

  async function fetchItem(number) {
    try {
      const reply = await fetch(map.dataset.firstItem.replace(/0\/$/, `${number}/`));
      if (reply.redirected) return [note("You are signed out. Sign in, and reload this page.")];
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (!reply.ok) return [note(page.querySelector("main .card p").textContent)];
      return [...document.importNode(page.getElementById("item"), true).children];
    } catch {
      return [note("The site did not answer. Try again.")];
    }
  }

  async function open(number) {
    moveTo(number);
    const asked = ++lastAsked;
    const content = await fetchItem(number);
    if (asked !== lastAsked) return;
    opened.replaceChildren(...content);
    opened.scrollIntoView({ block: "nearest" }); // on a phone, it lies below the map
    const player = opened.querySelector("audio, video");
    player?.addEventListener("error", () =>
      player.replaceWith(note("This could not be played here. Try the link to the file.")),
    );
    player?.play().catch(() => {}); // if the browser forbids it, the controls remain
  }

  map.addEventListener("click", (event) => {
    const onScreen = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = onScreen.matrixTransform(map.getScreenCTM().inverse());
    open(cheapest([x, y], Math.hypot));
  });
  map.addEventListener("focus", () => moveTo(current ?? cheapest([500, 500], Math.hypot)));
  map.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in DIRECTIONS) moveTo(towards(DIRECTIONS[event.key]));
    else if (event.key in STEPS) moveTo((current + STEPS[event.key] + points.length) % points.length);
    else if (event.key === "Enter" || event.key === " ") open(current);
    else return;
    event.preventDefault();
  });

  // A name in the legend picks out its points, and opens one after another of them.
  function pickOut(first) {
    for (const path of map.querySelectorAll("path")) {
      path.classList.toggle("faded", first !== null && path.dataset.group !== first);
    }
  }
  for (const link of document.querySelectorAll(".legend a")) {
    const first = Number(link.dataset.first);
    for (const name of ["focus", "mouseenter"]) {
      link.addEventListener(name, () => pickOut(link.dataset.first));
    }
    for (const name of ["blur", "mouseleave"]) link.addEventListener(name, () => pickOut(null));
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const next = groups.indexOf(groups[first], (current ?? -1) + 1);
      open(next < 0 ? first : next);
    });
  }
}

setUpMap();
document.addEventListener("htmx:afterSwap", setUpMap); // the map was still being made
