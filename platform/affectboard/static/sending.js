// Send a file in parts, skipping those that the site has, and trying again after passing faults.
import { sha256 } from "./sha256.js";

const AT_ONCE = 2;
const TAIL = 1 << 20; // a zip ends with a checksum of each member
const PAUSES = [1, 2, 4, 8, ...Array(40).fill(15)];
const STALLED_MS = 90_000;
const PASSING = [0, 408, 500, 502, 503, 504];

export class Sending {
  // `tell` gets what is going on ("checking", "sending" or "waiting"), the bytes done, and the
  // site's reason for a wait, if it gave one.
  constructor(file, { address, begin, token, tell }) {
    Object.assign(this, { file, address, begin, token, tell });
    this.done = []; // the bytes of each part
    this.stopper = new AbortController();
  }

  stop() {
    this.stopper.abort();
  }

  // Returns the upload's id.
  async run() {
    try {
      this.report("checking");
      await this.open(false);
      if (!(await this.holdsThisFile())) await this.open(true);
      const lacking = this.upload.parts.flatMap((held, number) => (held ? [] : [number]));
      const sendSome = async () => {
        while (lacking.length) await this.sendPart(lacking.shift());
      };
      await Promise.all(Array.from({ length: AT_ONCE }, sendSome));
      return this.upload.id;
    } finally {
      this.stop();
    }
  }

  report(state, reason) {
    const done = this.done.reduce((a, b) => a + b, 0);
    if (!this.stopper.signal.aborted) this.tell(state, done, reason);
  }

  async open(afresh) {
    const { name, size } = this.file;
    const fingerprint = await sha256(await this.read(Math.max(size - TAIL, 0), size));
    const body = JSON.stringify({ ...this.begin, name, size, fingerprint, afresh });
    this.upload = await this.request("POST", this.address, body);
    this.done = [];
  }

  async holdsThisFile() {
    for (const [number, held] of this.upload.parts.entries()) {
      if (!held) continue;
      const part = await this.part(number);
      if (held !== (await sha256(part))) return false;
      this.done[number] = part.byteLength;
      this.report("checking");
    }
    return true;
  }

  async sendPart(number) {
    const part = await this.part(number);
    const address = `/api/v1/transfers/${this.upload.id}/parts/${number}`;
    await this.request("PUT", `${address}/${await sha256(part)}`, part, (bytes) => {
      this.done[number] = bytes;
      this.report("sending");
    });
  }

  part(number) {
    return this.read(number * this.upload.part_size, (number + 1) * this.upload.part_size);
  }

  async read(start, end) {
    this.stopper.signal.throwIfAborted();
    return this.file.slice(start, end).arrayBuffer().catch(() => {
      throw new Error("The file has changed or moved since you chose it. Choose it again.");
    });
  }

  async request(method, address, body, onProgress) {
    for (const pause of PAUSES) {
      this.stopper.signal.throwIfAborted();
      const { status, response } = await this.once(method, address, body, onProgress);
      this.stopper.signal.throwIfAborted();
      if (status >= 200 && status < 300) return response;
      if (status === 401) throw new Error("You were signed out. Sign in, and send the file again.");
      if (!PASSING.includes(status) && response?.code !== "damaged") {
        throw new Error(response?.detail ?? `The site refused the file, with status ${status}.`);
      }
      this.report("waiting", response?.detail);
      await new Promise((resume) => setTimeout(resume, pause * 1000));
    }
    throw new Error("The site does not answer. What has arrived is kept, so try again later.");
  }

  // fetch would tell nothing of an upload's progress.
  once(method, address, body, onProgress) {
    const xhr = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    const abort = () => xhr.abort();
    let watch = setTimeout(abort, STALLED_MS);
    xhr.upload.onprogress = ({ loaded }) => {
      clearTimeout(watch);
      watch = setTimeout(abort, STALLED_MS);
      onProgress?.(loaded);
    };
    this.stopper.signal.addEventListener("abort", abort);
    xhr.open(method, address);
    xhr.setRequestHeader("X-CSRFToken", this.token);
    xhr.send(body);
    return new Promise((resolve) => {
      xhr.onloadend = () => {
        clearTimeout(watch);
        this.stopper.signal.removeEventListener("abort", abort);
        resolve(xhr);
      };
    });
  }
}
