// Keeps a page current. When the server says that something has changed, the page is
// fetched again, and each element with an id and data-live is made like its new self.
// Within one, an element with data-keep is left alone for as long as its id is there.
// The document hears "ums:refreshing" before that, and "ums:refreshed" after. If an
// element has data-source, that address is fetched in place of the page's own.

// What the user or a script has set, and the server knows nothing of.
const local = new Set(["open", "style", "aria-busy"]);

// morph makes a node like another, and leaves alone what is alike already.
export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.id && old.hasAttribute("data-keep") && fresh.hasAttribute("data-keep")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (local.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  // Moving an element would stop its sound and take its focus, so those that are gone go first.
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const named = new Map();
  for (const child of [...old.children]) {
    if (child.id && wanted.has(child.id)) named.set(child.id, child);
    else if (child.id) child.remove();
  }
  const refusal = old.querySelector(":scope > .refusal");
  let at = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    if (at && at === refusal) at = at.nextSibling;
    const own = child.id ? named.get(child.id) : at && !at.id && at.nodeName === child.nodeName ? at : null;
    if (!own) {
      old.insertBefore(child, at);
      continue;
    }
    for (; at && at !== own && !at.id; at = drop(at));
    if (own === at) at = at.nextSibling;
    else old.insertBefore(own, at);
    morph(own, child);
  }
  while (at) at = at === refusal ? at.nextSibling : drop(at);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

const source = () => document.querySelector("[data-source]")?.dataset.source ?? location.href;

async function look() {
  const asked = source();
  const response = await fetch(asked, { headers: { "Ums-Script": "refresh" } });
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (asked !== source()) return look();
  document.dispatchEvent(new Event("ums:refreshing"));
  document.title = page.title;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) morph(part, fresh);
  }
  document.dispatchEvent(new Event("ums:refreshed"));
}

let running = Promise.resolve();
let waiting = null;

// refresh resolves once the page shows what was so when it was called. Calls that come
// during one fetch share the next.
export function refresh() {
  waiting ??= running = running.then(() => {
    waiting = null;
    return look().catch(() => {}); // The stream of events tells of a lost connection.
  });
  return waiting;
}

function trouble(text) {
  for (const shown of document.querySelectorAll("#trouble, #top-trouble")) {
    shown.textContent = text;
    shown.hidden = false;
  }
}

// A page that is out of view has no stream. It must not mark anything as read, and a
// browser allows a site only six connections.
let events = null;
function follow() {
  events?.close();
  if (document.hidden || !document.body.dataset.events) return;
  const own = (events = new EventSource(document.body.dataset.events));
  own.onmessage = refresh;
  own.onerror = async () => {
    if (own.readyState !== EventSource.CLOSED) return trouble("Reconnecting…");
    const answer = await fetch(location.href, { method: "HEAD", headers: { "Ums-Script": "refresh" } }).catch(() => null);
    trouble(answer?.status === 401 ? "Logged out. Reload to log in." : "Reconnecting…");
    setTimeout(() => own === events && follow(), 5000);
  };
}
document.addEventListener("visibilitychange", follow);
addEventListener("pageshow", (event) => event.persisted && follow());
addEventListener("pagehide", () => events?.close());
follow();

document.cookie = `ums-zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
