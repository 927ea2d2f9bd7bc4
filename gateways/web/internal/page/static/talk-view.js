// The lines of a chat: which are loaded, where they are scrolled to, and which have been seen.

import { morph, refresh } from "./live.js";

const $ = (id) => document.getElementById(id);
const chat = $("chat");
const scroller = $("scroller");
const top = (element) => element.getBoundingClientRect().top;

// While following, the page has the latest lines and stays at the bottom. Otherwise it
// has those around a line in view, so that what arrives pushes none of them out.
let following = true;
// Where the script last scrolled to. Only a move away from there is the user's.
let placed = 0;

function shown() {
  const box = scroller.getBoundingClientRect();
  return [...chat.querySelectorAll(".chat-line")].filter((line) => {
    const own = line.lastElementChild.previousElementSibling.getBoundingClientRect();
    return own.bottom > box.top + 8 && own.top < box.bottom - 8;
  });
}

function middle() {
  const lines = shown();
  return lines[lines.length >> 1];
}

// load has the page show the lines around one or, with none, the latest. It reports whether that is a change.
function load(line) {
  const source = new URL(chat.dataset.source, location.href);
  const around = line?.dataset.position ?? null;
  if (source.searchParams.get("around") === around) return false;
  if (around) source.searchParams.set("around", around);
  else source.searchParams.delete("around");
  chat.dataset.source = source.pathname + source.search;
  return true;
}

function follow(on) {
  if (on !== following) load(on ? null : middle());
  following = on;
  $("down").hidden = on;
  $("log").ariaLive = on ? "polite" : "off"; // History that is being loaded is no news.
}

const below = () => scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;

function place(at) {
  scroller.scrollTop = at;
  placed = scroller.scrollTop;
}

// toEnd shows the latest lines, and goes on following them.
export function toEnd() {
  const far = !$("later").hidden;
  placed = scroller.scrollTop; // A scroll from before this, of which the browser has yet to tell, must not undo it.
  follow(true);
  if (far) refresh();
  else settle();
}

function moved() {
  const up = scroller.scrollTop < placed;
  placed = scroller.scrollTop;
  if (below() < 8 && $("later").hidden) follow(true);
  else if (up) follow(false);
}

// settle does what is due once the lines or the view have changed.
function settle() {
  if (following) place(scroller.scrollHeight);
  const near = scroller.clientHeight;
  const short = (scroller.scrollTop < near && !$("earlier").hidden) || (below() < near && !$("later").hidden);
  if (!following && short && !loading && load(middle())) {
    loading = refresh().then(() => {
      loading = null;
      settle();
    });
  }
  if (following && !$("later").hidden) return; // These lines are about to go.
  const lines = shown();
  for (const line of lines) fetchFiles(line.querySelector("[data-files]"));
  const unread = lines.filter((line) => line.hasAttribute("data-unread"));
  const count = Number($("missed-link").dataset.count);
  $("missed").hidden = !following || count <= unread.length;
  $("down").classList.toggle("primary", count > unread.length);
  seen(unread);
}
let loading = null;

const reported = new Set();
let reporting = null;

// seen tells the server of unread lines that have stayed in view for a moment.
function seen(unread) {
  if (reporting || unread.every((line) => reported.has(line.id))) return;
  reporting = setTimeout(async () => {
    const lines = document.hidden ? [] : shown().filter((line) => unread.includes(line) && !reported.has(line.id));
    const body = new URLSearchParams([["name", chat.dataset.name], ...lines.map((line) => ["id", line.id.slice("m-".length)])]);
    const answer = lines.length && (await fetch("/talk/read", { method: "POST", body, headers: { "Ums-Script": "form" }, keepalive: true }).catch(() => null));
    reporting = null;
    if (answer?.ok) lines.forEach((line) => reported.add(line.id));
    if (!document.hidden && (answer?.ok || !lines.length)) settle();
  }, 250);
}

// fill makes an element's content that of an address, and reports whether it could be had.
async function fill(element, address) {
  try {
    const response = await fetch(address, { headers: { "Ums-Script": "refresh" } });
    if (!response.ok) return false;
    const fresh = element.cloneNode();
    fresh.innerHTML = await response.text();
    if (element.hasAttribute("data-keep")) element.replaceChildren(...fresh.childNodes); // morph would leave it alone.
    else morph(element, fresh);
    return true;
  } catch {
    return false;
  }
}

// Files come one message at a time, since each may take long, and a browser has few connections.
let fetching = Promise.resolve();
function fetchFiles(box) {
  if (!box || asked.has(box)) return;
  asked.add(box);
  fetching = fetching.then(() => box.isConnected && fill(box, box.dataset.files));
}
const asked = new WeakSet();

async function watchPresence() {
  const box = $("present");
  if (!document.hidden && !(await fill(box, box.dataset.from))) box.replaceChildren();
  setTimeout(watchPresence, 4000);
}

function show(line) {
  place(scroller.scrollTop + top(line) - top(scroller) - scroller.clientHeight / 4);
  follow(below() < 8 && $("later").hidden);
}

function point(line) {
  show(line);
  line.focus({ preventScroll: true });
  line.animate({ backgroundColor: ["var(--warn-wash)", "var(--warn-wash)", "transparent"] }, 4000);
}

function start() {
  const sought = chat.querySelector("[data-sought]") ?? $(location.hash.slice(1))?.closest(".chat-line");
  const pinned = new URL(chat.dataset.source, location.href).searchParams.has("around");
  following = !pinned;
  if (sought) point(sought);
  else if (pinned && $("new-rule")) show($("new-rule"));
  else {
    place(scroller.scrollHeight);
    follow($("later").hidden);
  }
  scroller.addEventListener("scroll", () => {
    moved();
    settle();
  });
  const sizes = new ResizeObserver(settle);
  sizes.observe(scroller);
  sizes.observe(scroller.firstElementChild);

  let held, offset;
  document.addEventListener("ums:refreshing", () => {
    moved(); // The browser may not have told of it yet.
    held = middle()?.querySelector(".chat-body");
    offset = held && top(held);
  });
  document.addEventListener("ums:refreshed", () => {
    // Scrolling by nothing would still end a finger's swipe.
    if (!following && held?.isConnected && Math.abs(top(held) - offset) >= 1) place(scroller.scrollTop + top(held) - offset);
    for (const id of reported) if (!$(id)?.hasAttribute("data-unread")) reported.delete(id);
    if (!following && below() < 8 && $("later").hidden) follow(true);
    settle();
  });
  $("down").addEventListener("click", toEnd);
  $("lines").addEventListener("click", (event) => {
    const parent = event.target.closest(".chat-parent");
    const line = parent && $(parent.hash.slice(1));
    if (!line || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    point(line);
  });
  watchPresence();
}

if (chat) start();
