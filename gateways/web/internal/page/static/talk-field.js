// The field under a chat. It is empty again at once, and never waits for the server.

import { store, stored, Unsent } from "./talk-lines.js";
import { toEnd } from "./talk-view.js";

function start(form) {
  const name = form.elements.name.value;
  const field = form.elements.text;
  const banner = document.getElementById("answering");
  const [author, gist] = banner.querySelectorAll("bdi");
  const tray = document.getElementById("unsent");
  const unsent = new Unsent(name);
  const key = `ums-draft ${document.body.dataset.who} ${name}`;
  let reply = null;

  function edited() {
    const scrolled = field.scrollTop;
    // The form keeps its height meanwhile, or the lines above it would move.
    form.style.minHeight = `${form.offsetHeight}px`;
    field.style.height = "auto";
    field.style.height = `${field.scrollHeight}px`;
    form.style.minHeight = "";
    field.scrollTop = scrolled;
    store(key, field.value || reply ? { text: field.value, reply } : null);
  }

  function answer(post) {
    reply = post;
    banner.hidden = !post;
    author.textContent = post?.author;
    gist.textContent = post?.gist;
    edited();
  }

  function drawUnsent() {
    const lines = unsent.lines;
    const trouble = lines[0]?.trouble;
    const notice = tray.querySelector(".notice");
    tray.hidden = !lines.length;
    notice.hidden = !trouble;
    tray.querySelector("ul").replaceChildren(...lines.map((line) => Object.assign(document.createElement("li"), { className: "prose", textContent: line.text })));
    const told = trouble ? `Not sent. ${trouble}` : "";
    if (notice.firstElementChild.textContent !== told) notice.firstElementChild.textContent = told;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    field.focus();
    if (!field.value.trim()) return;
    unsent.add(field.value, reply); // If the storage is full this throws, and the text stays.
    field.value = "";
    answer(null);
    toEnd();
  });
  field.addEventListener("input", edited);
  addEventListener("resize", edited);
  // This goes by the line break and not by the key: an Enter that ends a composition makes
  // none, and a phone's keyboard may name no key.
  let shifted = false;
  field.addEventListener("beforeinput", (event) => {
    if (event.inputType !== "insertLineBreak" || shifted || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  field.addEventListener("keydown", (event) => {
    shifted = event.shiftKey;
    if (event.isComposing) return;
    if (event.key === "Escape" && reply) answer(null);
    else if (event.key === "Escape") document.getElementById("scroller").focus();
    else if (event.key === "ArrowUp" && !field.value) document.querySelector(".chat-line:last-child")?.focus();
    else return;
    event.preventDefault();
  });
  // A phone would put its keyboard away.
  form.querySelector("button").addEventListener("mousedown", (event) => event.preventDefault());
  banner.querySelector("a").addEventListener("click", (event) => {
    event.preventDefault();
    answer(null);
    field.focus();
  });

  const lines = document.getElementById("lines");
  lines.addEventListener("click", (event) => {
    const line = event.target.closest("[data-reply]")?.closest(".chat-line");
    if (!line) return;
    event.preventDefault();
    answer({ id: line.id.slice("m-".length), author: line.querySelector(".chat-who bdi").textContent, gist: line.dataset.gist });
    field.focus();
  });
  lines.addEventListener("keydown", (event) => {
    if (event.key !== "r" || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.target.closest(".chat-line")?.querySelector("[data-reply]")?.click();
  });

  tray.addEventListener("click", (event) => {
    if (event.target.name === "again") unsent.send();
    else if (event.target.name === "edit") {
      const back = unsent.withdraw();
      field.value = [...back.map((line) => line.text), field.value].filter(Boolean).join("\n");
      answer(back[0]?.reply ?? reply);
    } else return;
    field.focus();
  });
  unsent.addEventListener("change", drawUnsent);

  const draft = stored(key);
  form.noValidate = true;
  field.value ||= draft?.text ?? "";
  answer(form.elements.reply.value ? { id: form.elements.reply.value, author: author.textContent, gist: gist.textContent } : (draft?.reply ?? null));
  drawUnsent();
  if (document.activeElement === document.body && !matchMedia("(pointer: coarse)").matches) field.focus();
}

const form = document.querySelector("#chat #say");
if (form) start(form);
