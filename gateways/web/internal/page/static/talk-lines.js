// Lines that have been typed and not yet sent. They are kept in the tab's storage, and go
// one at a time and in order, also from the next page if the user has moved on. Each has
// a token, by which the server knows one that it has had before.

import { say } from "./forms.js";
import { refresh } from "./live.js";

const prefix = `ums-lines ${document.body.dataset.who} `;

// stored returns a value in the tab's storage.
export const stored = (key) => JSON.parse(sessionStorage.getItem(key));

// store keeps one there or, given null, forgets it.
export const store = (key, value) => (value ? sessionStorage.setItem(key, JSON.stringify(value)) : sessionStorage.removeItem(key));

// Unsent has those for one conversation, and hears "change". A line has a text, a token
// and perhaps a reply. The first may have a trouble, and be refused or only unanswered.
export class Unsent extends EventTarget {
  #sending = false;

  constructor(name) {
    super();
    this.name = name;
    // A page that has been refreshed has a server again.
    document.addEventListener("ums:refreshed", () => this.lines[0]?.refused || this.send());
  }

  get lines() {
    return stored(prefix + this.name) ?? [];
  }

  set lines(lines) {
    store(prefix + this.name, lines.length ? lines : null);
    this.dispatchEvent(new Event("change"));
  }

  add(text, reply) {
    this.lines = [...this.lines, { text, reply, token: crypto.getRandomValues(new Uint32Array(4)).join("-") }];
    if (!this.lines[0].refused) this.send();
  }

  // withdraw returns all lines and forgets them, unless one is under way.
  withdraw() {
    if (this.#sending) return [];
    const lines = this.lines;
    this.lines = [];
    return lines;
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    for (let line; (line = this.lines[0]); ) {
      const failure = await post(this.name, line);
      if (failure) {
        this.lines = this.lines.map((other) => (other.token === line.token ? { ...other, ...failure } : other));
        this.dispatchEvent(new Event("failed"));
        break;
      }
      this.lines = this.lines.filter((other) => other.token !== line.token);
      refresh();
    }
    this.#sending = false;
  }
}

async function post(name, { text, reply, token }) {
  const body = new URLSearchParams({ name, text, token, reply: reply?.id ?? "" });
  try {
    const response = await fetch("/talk/say", { method: "POST", body, headers: { "Ums-Script": "form" } });
    if (response.ok) return null;
    // Any other answer is that of a proxy.
    if (response.headers.get("Content-Type")?.startsWith("text/plain")) return { trouble: (await response.text()).trim(), refused: true };
  } catch {
    // It is told below.
  }
  return { trouble: "The server did not answer.", refused: false };
}

for (const key of Object.keys(sessionStorage)) {
  const name = key.slice(prefix.length);
  if (!key.startsWith(prefix) || name === document.getElementById("chat")?.dataset.name || stored(key)[0].refused) continue;
  const unsent = new Unsent(name);
  unsent.addEventListener("failed", () => say(`A line to ${name} was not sent. It is waiting there.`), { once: true });
  unsent.send();
}
