// Draws label, prediction and the leading words' relevance over time, and says why a chosen
// moment has its value. A click pins the moment, and the address holds it.
const figure = JSON.parse(document.getElementById("figure").textContent);
const [traces, slider, why, transcript, unpin] = "traces moment why transcript unpin"
  .split(" ")
  .map((id) => document.getElementById(id));
const spoken = [...transcript.querySelectorAll("[data-time]")];
const frames = figure.prediction.length;
const [LEFT, PLOT, LANE, LANES, AXIS, WINDOW] = [84, 150, 22, 8, 22, 3];

const weight = (runs) =>
  runs.reduce((sum, run) => sum + run.values.reduce((part, v) => part + Math.abs(v), 0), 0);
const leading = Object.entries(figure.relevance)
  .sort((a, b) => weight(b[1]) - weight(a[1]))
  .slice(0, LANES);
const strongest = leading
  .flatMap(([, runs]) => runs.flatMap((run) => run.values))
  .reduce((a, v) => Math.max(a, Math.abs(v)), 1e-9);
const known = [...figure.label, ...figure.prediction].filter((value) => value !== null);
const [low, high] = [
  known.reduce((a, b) => Math.min(a, b), 0),
  known.reduce((a, b) => Math.max(a, b), 1e-9),
];
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(3)}`;
let cursor, x;

function add(parent, name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function draw() {
  const width = traces.clientWidth;
  const height = PLOT + AXIS + LANE * leading.length;
  const y = (value) => 6 + ((PLOT - 12) * (high - value)) / (high - low);
  x = (frame) => LEFT + ((width - LEFT - 2) * frame) / Math.max(frames - 1, 1);
  traces.replaceChildren();
  const svg = add(traces, "svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true });
  const row = (at, name) => {
    add(svg, "line", { class: "zero", x1: LEFT, x2: width, y1: at, y2: at });
    add(
      svg,
      "text",
      { x: LEFT - 8, y: at + 4, "text-anchor": "end" },
      name.length > 11 ? `${name.slice(0, 10)}…` : name,
    );
  };
  row(y(0), "0");
  for (const end of [low, high]) if (Math.abs(y(end) - y(0)) > 14) row(y(end), end.toFixed(2));
  for (const name of ["label", "prediction"]) {
    const step = (value, frame, all) => {
      if (value === null) return "";
      const command = frame && all[frame - 1] !== null ? "L" : "M";
      return `${command}${x(frame).toFixed(1)} ${y(value).toFixed(1)}`;
    };
    add(svg, "path", { class: name, d: figure[name].map(step).join("") });
  }
  for (const [share, anchor] of [
    [0, "start"],
    [0.5, "middle"],
    [1, "end"],
  ]) {
    const frame = share * (frames - 1);
    add(
      svg,
      "text",
      { x: x(frame), y: PLOT + 12, "text-anchor": anchor },
      `${Math.round(figure.start + frame * figure.step)} s`,
    );
  }
  leading.forEach(([word, runs], lane) => {
    const middle = PLOT + AXIS + LANE * (lane + 0.5);
    row(middle, word);
    for (const { first, values } of runs) {
      const outline = values.map(
        (v, n) =>
          `L${x(first + n).toFixed(1)} ${(middle - ((LANE / 2) * v) / strongest).toFixed(1)}`,
      );
      const direction = values.reduce((a, b) => a + b) > 0 ? "raises" : "lowers";
      add(svg, "path", {
        class: direction,
        d: `M${x(first)} ${middle}${outline.join("")}V${middle}Z`,
      });
    }
  });
  cursor = add(svg, "line", { class: "cursor", y1: 0, y2: height });
  explain(Number(slider.value), false);
}

function explain(frame, follow = true) {
  slider.value = frame = Math.max(0, Math.min(frames - 1, Math.round(frame)));
  const time = figure.start + frame * figure.step;
  slider.setAttribute("aria-valuetext", `${time.toFixed(1)} seconds`);
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(frame));
  const causes = Object.entries(figure.relevance)
    .map(([word, runs]) => [
      word,
      runs.reduce((sum, run) => sum + (run.values[frame - run.first] ?? 0), 0),
    ])
    .filter(([, value]) => value)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const label =
    figure.label[frame] === null ? "no label" : `a label of ${signed(figure.label[frame])}`;
  const predicted = signed(figure.prediction[frame]);
  const summary = `At ${time.toFixed(1)} s the model says ${predicted}, against ${label}. `;
  const shown = causes.slice(0, 6);
  const rest = figure.prediction[frame] - shown.reduce((sum, [, value]) => sum + value, 0);
  why.replaceChildren(Object.assign(document.createElement("strong"), { textContent: summary }));
  for (const [word, value] of shown) {
    why.append(
      Object.assign(document.createElement("span"), {
        className: value > 0 ? "up-2" : "down-2",
        textContent: `${word} ${signed(value)}`,
      }),
      " ",
    );
  }
  why.append(
    shown.length
      ? `Other words and the biases add ${signed(rest)}.`
      : "No known word is in the window, so the biases alone give this value.",
  );

  const words = new Set(causes.map(([word]) => word));
  const near = spoken.filter(
    (span) =>
      words.has(span.dataset.word) && Math.abs(span.dataset.time - time + delay) <= WINDOW + 0.05,
  );
  for (const span of spoken) span.classList.toggle("near", near.includes(span));
  if (follow && near.length) transcript.scrollTop = near[0].offsetTop - transcript.clientHeight / 3;
}

const delay = Number(traces.dataset.delay);
const isPinned = () => !unpin.hidden;
const frameAt = (time) => (time - figure.start) / figure.step;
const frameUnder = ({ clientX }) =>
  (clientX - traces.getBoundingClientRect().left - x(0)) / (x(1) - x(0));
const frameOfWord = (word) => frameAt(Number(word.dataset.time) + delay);

// The links to the other dimensions keep the moment too.
function setPinned(pinned) {
  unpin.hidden = !pinned;
  traces.classList.toggle("pinned", pinned);
  const withMoment = (address) => {
    const url = new URL(address);
    const time = figure.start + slider.value * figure.step;
    if (pinned) url.searchParams.set("moment", Number(time.toFixed(3)));
    else url.searchParams.delete("moment");
    return url;
  };
  for (const link of document.querySelectorAll("#dimensions a")) link.href = withMoment(link.href);
  history.replaceState(null, "", withMoment(location.href));
}

function pin(frame, follow) {
  explain(frame, follow);
  setPinned(true);
}

slider.addEventListener("input", () => explain(Number(slider.value)));
slider.addEventListener("change", () => setPinned(true));
traces.addEventListener("pointermove", (event) => isPinned() || explain(frameUnder(event)));
traces.addEventListener("click", (event) => pin(frameUnder(event)));
transcript.addEventListener("pointerover", ({ target }) => {
  if (target.dataset.time && !isPinned()) explain(frameOfWord(target), false);
});
transcript.addEventListener("click", ({ target }) => {
  if (target.dataset.time) pin(frameOfWord(target), false);
});
unpin.addEventListener("click", () => {
  setPinned(false);
  slider.focus();
});
addEventListener("resize", draw);

slider.max = frames - 1;
draw();
const addressed = parseFloat(new URLSearchParams(location.search).get("moment"));
const peak = figure.prediction.reduce(
  (best, v, n, all) => (Math.abs(v) > Math.abs(all[best]) ? n : best),
  0,
);
if (Number.isFinite(addressed)) pin(frameAt(addressed));
else explain(peak);
