// The composer: saves what is typed, uploads files, and shows how each recipient will get it.

import { refuse, send } from "./forms.js";

const form = document.getElementById("composer");
const field = form?.elements;
const part = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const lost = "The server did not answer.";

let filed; // the draft's latest message in Drafts

// endpoint keeps the form's query, which says how the draft began.
function endpoint(path, query = {}) {
  const url = new URL(form.getAttribute("action"), location.href);
  if (filed) url.searchParams.set("draft", filed);
  url.pathname += path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url;
}

const identity = () => ({ key: field.key.value, tab: field.tab.value });

async function post(path, body, keepalive) {
  const response = await fetch(endpoint(path), { method: "POST", body, keepalive, headers: { "Ums-Script": "form" } }).catch(() => null);
  if (!response?.ok) throw new Error(response ? (await response.text()).trim() : lost);
  return response;
}

// Saving. The field "count" goes up at each change, and the server keeps the highest.

let saved = 0; // the count that the server is known to have
let failing = false, unfiled = false, sending = false, over = false;
let saveTimer, fileTimer, room;

const unsaved = () => Number(field.count.value) > saved;
const remember = () => history.replaceState(null, "", endpoint("", { key: field.key.value }));

function status(text, trouble = false) {
  if (part("saved").textContent !== text) part("saved").textContent = text;
  part("saved").classList.toggle("trouble", trouble);
}

function fields(more = {}) {
  const names = ["key", "tab", "base", "count", "to", "cc", "bcc", "subject", "text"];
  return new URLSearchParams({ ...Object.fromEntries(names.map((name) => [name, field[name].value])), ...more });
}

let listed;
function list(state) {
  room = state.room;
  if (listed !== state.files && !state.ended) part("files").innerHTML = listed = state.files;
}

function adopt(state) {
  field.key.value = state.key;
  if (state.note) Object.assign(part("parted"), { textContent: state.note, hidden: false });
  schedule(state);
}

// schedule has the draft put in Drafts when the server thinks that due.
function schedule(state) {
  filed = state.filed;
  if (!over) remember();
  clearTimeout(fileTimer);
  if ((unfiled = state.unfiled)) fileTimer = setTimeout(file, state.due);
}

async function file() {
  if (over) return;
  try {
    schedule(await (await post("/file", new URLSearchParams(identity()), true)).json());
  } catch (error) {
    if (!failing) status(`Saved, but not in Drafts. ${error.message}`, true);
  }
}

// Saves go one at a time, so that their answers come in order.
let saving = Promise.resolve();
function save(more) {
  clearTimeout(saveTimer);
  saveTimer = null;
  return (saving = saving.then(async () => {
    if (over) return false;
    const count = Number(field.count.value), before = uploaded;
    try {
      const state = await (await post("/save", fields(more))).json();
      [saved, failing] = [count, false];
      adopt(state);
      if (before === uploaded) list(state);
      if (!unsaved() && !sending) status("Saved");
    } catch (error) {
      failing = true;
      status(`Not saved. ${error.message}`, true);
      saveTimer ??= setTimeout(save, 5000);
    }
    return !failing;
  }));
}

function changed() {
  if (field.count.value++ === 0) remember();
  saveTimer ??= setTimeout(save, 1000);
}

// leave hands over the last keys, and has the draft filed. A browser carries only 64 KiB for a
// page that has gone, so with more than that it asks the user to stay.
let left;
function leave(event) {
  if (over) return;
  const body = fields({ leaving: "yes" });
  const fits = String(body).length < 60_000;
  if (uploads.size || (unsaved() && (failing || !fits))) event.preventDefault();
  if (left === field.count.value) return;
  left = field.count.value;
  if (unsaved()) {
    sessionStorage.setItem(`ums-draft-${field.key.value}`, `${field.tab.value}-${left}`);
    post("/save", body, fits).catch(() => {});
  } else if (unfiled) file();
}

// catchUp waits for what the page before a reload has handed over, which may come after the
// request for this one. The browser keeps only its stamp, and none of the text.
async function catchUp() {
  const name = `ums-draft-${field.key.value}`, stamp = sessionStorage.getItem(name);
  sessionStorage.removeItem(name);
  if (!stamp || stamp === field.base.value) return;
  form.inert = true;
  status("Fetching your last changes…");
  for (let tries = 0; tries < 40; tries++, await pause(250)) {
    const page = await fetch(location.href).then((response) => response.text(), () => "");
    if (page.includes(`value="${stamp}"`)) return location.reload();
  }
  form.inert = false;
  status("Your last changes are not here. If another tab had this draft too, they are in Drafts.", true);
}

// Files go up one after another, which leaves the browser connections for all else.

const uploads = new Set();
let uploading = Promise.resolve();
let uploaded = 0;

function transfer(request, file, bar) {
  return new Promise((resolve, reject) => {
    request.open("POST", endpoint("/attach", identity()));
    const header = { "Ums-Script": "form", "Content-Type": "application/octet-stream", "Ums-Type": file.type, "Ums-Name": encodeURIComponent(file.name.toWellFormed()) };
    for (const [name, value] of Object.entries(header)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => (bar.value = event.loaded / (event.total || 1));
    request.onloadend = () => (request.status === 200 ? resolve(JSON.parse(request.response)) : reject(new Error(request.response.trim() || "It could not be read, or the server did not answer.")));
    request.send(file);
  });
}

function attach(file) {
  const row = part("uploads").appendChild(part("upload").content.firstElementChild.cloneNode(true));
  const [bar, button] = row.querySelectorAll("progress, button");
  const request = new XMLHttpRequest();
  row.querySelector("bdi").textContent = file.name;
  button.ariaLabel = `Cancel ${file.name}`;
  button.onclick = () => {
    row.remove();
    request.abort();
    field.text.focus();
  };
  uploads.add(row);
  uploading = uploading.then(async () => {
    try {
      if (!(await save())) throw new Error("The draft could not be saved.");
      if (!row.isConnected) return;
      if (file.size > room) throw new Error(`A message may have ${form.dataset.limit} of files in all.`);
      const state = await transfer(request, file, bar);
      uploaded++;
      list(state);
      schedule(state);
      row.remove();
    } catch (error) {
      bar.remove();
      row.className = "failed";
      row.querySelector("small").textContent = `Not attached. ${error.message}`;
      button.ariaLabel = `Dismiss ${file.name}`;
      save(); // It may have arrived all the same.
    } finally {
      uploads.delete(row);
    }
  });
}

function take(event, files) {
  if (!files.length || form.ariaBusy) return;
  event.preventDefault();
  [...files].forEach(attach);
}

// Recipients.

const lists = () => [field.to, field.cc, field.bcc];

// around splits a list at the recipient that is being typed.
function around(input) {
  const head = input.value.slice(0, input.selectionStart), tail = input.value.slice(input.selectionStart);
  const before = head.match(/^.*(?:[,;]\s*|@[^\s,;]+\s+)/)?.[0] ?? "";
  return { before, typing: head.slice(before.length), after: tail.replace(/^[^,;]*/, "") };
}

// A look-up tells a domain's servers of the address, so only whole recipients are asked about.
let typingIn = null;
function complete(input) {
  if (input !== typingIn) return input.value;
  const { before, after } = around(input);
  return before + after;
}

let asked = null;
async function showRoutes(again) {
  const body = new URLSearchParams(lists().map((input) => [input.name, complete(input).replace(/[\s,;]+$/, "")]));
  const question = String(body);
  if (question === asked && !again) return;
  asked = question;
  const seen = new FormData(form).getAll("shown");
  for (const value of seen) body.append("shown", value);
  const html = await post("/routes", body).then((response) => response.text(), () => null);
  if (asked !== question) return;
  if (html === null) return void (asked = null);
  part("routes").innerHTML = html;
  // What has appeared under a finger on its way to Send has not been seen.
  for (const shown of part("routes").querySelectorAll("input[type=hidden]")) {
    if ((shown.disabled = !seen.includes(shown.value))) setTimeout(() => (shown.disabled = false), 500);
  }
}

// suggest has the browser offer each contact as the end of the list.
let known;
function suggest(input) {
  const { before, typing, after } = around(input);
  const wanted = typing.trim().toLowerCase();
  const found = wanted && !after ? known.filter((name) => name.toLowerCase().includes(wanted) && !before.includes(name)) : [];
  part("suggested").replaceChildren(...found.slice(0, 8).map((name) => new Option(name, `${before}${name}, `)));
}

// Sending.

async function finish(button) {
  if (sending || over) return;
  sending = true;
  typingIn = null;
  refuse(form, "");
  const typed = [...lists(), field.subject, field.text];
  let whole = true;
  if (uploads.size) status("Waiting for the files…");
  while (uploads.size) {
    const before = uploaded, expected = uploads.size;
    await uploading;
    whole &&= uploaded - before >= expected;
  }
  if (!whole || part("uploads").querySelector(".failed")) {
    refuse(form, "A file is not attached. Dismiss it or attach it again, and then try once more.");
  } else {
    for (const input of typed) input.readOnly = true;
    clearTimeout(saveTimer);
    saveTimer = null;
    if (button.value === "send") status("Sending…");
    if (await send(form, button)) return;
    for (const input of typed) input.readOnly = false;
    showRoutes(true);
  }
  sending = false;
  save();
}

function start() {
  form.autocomplete = "off"; // The server has the text, which the browser must not put an older one over.
  known = [...part("suggested").options].map((option) => option.value);
  part("suggested").replaceChildren();
  if (field.text.value.startsWith("\n\n")) field.text.setSelectionRange(0, 0);

  form.addEventListener("input", ({ target }) => {
    if (target.type === "checkbox" || target.type === "file") return;
    changed();
    if (!lists().includes(target)) return;
    suggest((typingIn = target));
    showRoutes();
  });
  form.addEventListener("focusout", ({ target }) => {
    if (target !== typingIn || document.activeElement === target) return; // Only the window has lost it.
    typingIn = null;
    showRoutes();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      finish(form.querySelector("[value=send]"));
    } else if (event.target.matches(".composer-lines input")) {
      event.preventDefault();
      (event.target === field.subject ? field.text : field.subject).focus();
    }
  });
  form.querySelector("details").addEventListener("toggle", () => document.activeElement.matches("summary, body") && !field.cc.value && !field.bcc.value && field.cc.focus());
  form.addEventListener("submit", (event) => {
    const [action, file] = event.submitter.value.split(" ");
    if (action === "discard") return;
    event.preventDefault();
    if (action === "remove") save({ remove: file }).then(() => field.text.focus());
    else if (action !== "check") finish(event.submitter);
  });
  form.addEventListener("ums:sent", () => (over = true));

  field.upload.addEventListener("change", (event) => {
    take(event, field.upload.files);
    field.upload.value = "";
  });
  // A spreadsheet's cells come with a picture of themselves.
  form.addEventListener("paste", (event) => event.clipboardData.types.includes("text/html") && event.clipboardData.types.includes("text/plain") || take(event, event.clipboardData.files));
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take(event, event.dataTransfer.files);
    });
  }

  addEventListener("beforeunload", leave);
  addEventListener("pagehide", leave);
  document.addEventListener("visibilitychange", () => (document.hidden ? unsaved() && save() : showRoutes(true)));
  catchUp();
  showRoutes();
}

if (form) start();
