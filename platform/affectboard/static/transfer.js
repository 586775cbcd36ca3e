// The field for a large file: upload the file in parts, then send the form with the upload's id.
import { Sending } from "./sending.js";

const STATES = {
  checking: "Looking for what has arrived already.",
  sending: "Uploading. Keep this page open.",
  waiting: "The site does not answer. Trying again.",
};

function amount(bytes) {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(2)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

function timeLeft(since, done, size) {
  const spent = (performance.now() - since.time) / 1000;
  if (spent < 3 || done <= since.done) return "";
  const left = (spent * (size - done)) / (done - since.done);
  return `, about ${left < 90 ? `${Math.ceil(left)} s` : `${Math.round(left / 60)} minutes`} left`;
}

class Field {
  constructor(root) {
    this.root = root;
    [this.chooser, this.id] = root.querySelectorAll("input");
    [this.bar, this.status, this.figures, this.pause] = root.querySelectorAll(
      "progress, [role=status], small, button",
    );
    this.form = this.chooser.form;
    // Before the page's other listeners, which would take the form for sent.
    addEventListener("submit", (event) => this.submit(event), true);
    addEventListener("beforeunload", (event) => this.sending && event.preventDefault());
    this.form.addEventListener("formdata", ({ formData }) => formData.delete(this.chooser.name));
    this.pause.addEventListener("click", () => this.stop());
    this.chooser.addEventListener("change", () => {
      this.stop();
      this.id.value = "";
      this.chooser.required = !this.optional;
      this.bar.hidden = true;
      this.figures.textContent = "";
      this.say("");
    });
    this.optional = !this.chooser.required && !this.id.value;
  }

  say(text, failed = false) {
    if (this.status.textContent !== text) this.status.textContent = text;
    this.status.classList.toggle("failed", failed);
  }

  async submit(event) {
    const [file] = this.chooser.files;
    if (event.target !== this.form || !file || this.handingIn) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (this.sending) return;
    const sending = this.start(file);
    try {
      this.id.value = await sending.run();
    } catch (error) {
      if (this.sending === sending) this.end(error.message, true);
      return;
    }
    if (this.sending !== sending) return;
    this.end("The file is uploaded.");
    this.handingIn = true;
    this.form.requestSubmit(event.submitter);
    this.handingIn = false;
  }

  start(file) {
    let since;
    const tell = (state, done, reason) => {
      since = state === "sending" ? (since ?? { time: performance.now(), done }) : null;
      const left = since ? timeLeft(since, done, file.size) : "";
      this.say(reason ? `${reason} This page keeps trying.` : STATES[state]);
      this.figures.textContent = `${amount(done)} of ${amount(file.size)}${left}`;
      this.bar.value = done / (file.size || 1);
    };
    const { address, begin } = this.root.dataset;
    const token = this.form.elements.csrfmiddlewaretoken.value;
    this.bar.hidden = this.pause.hidden = false;
    return (this.sending = new Sending(file, { address, begin: JSON.parse(begin), token, tell }));
  }

  stop() {
    this.sending?.stop();
    this.end("Paused. Send the form again to go on, also after closing this page.");
  }

  end(text, failed = false) {
    this.sending = null;
    this.pause.hidden = true;
    this.bar.hidden = failed;
    this.figures.textContent = "";
    this.say(text, failed);
  }
}

for (const root of document.querySelectorAll(".transfer")) new Field(root);
