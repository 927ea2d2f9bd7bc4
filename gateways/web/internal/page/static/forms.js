// Sends forms without leaving the page, so that a refusal loses nothing that was typed.
//
//   data-confirm on a button   asks that question first
//   data-stay on a form        after success, the form hears "ums:sent" and the page is refreshed in place
//   data-plain on a form       is left to the browser, or to another script
//   data-copy on a button      copies the text before it

import { refresh } from "./live.js";

// say shows a note for a few seconds.
export function say(text) {
  const note = document.getElementById("note");
  note.textContent = text;
  for (const fading of note.getAnimations()) fading.currentTime = 0;
}

// refuse shows why a form was not taken or, with no text, takes that away.
export function refuse(form, text) {
  form.querySelector(".refusal")?.remove();
  if (!text) return;
  if (form.closest(".menu") || !form.checkVisibility()) return say(text);
  const notice = Object.assign(document.createElement("p"), { className: "notice bad refusal", role: "alert", textContent: text });
  (form.querySelector("[data-refusal]") ?? form).append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function agreed(button) {
  const dialog = document.getElementById("question");
  dialog.querySelector("p").textContent = button.dataset.confirm;
  dialog.querySelector(".danger").textContent = button.ariaLabel ?? button.textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

// send posts a form, and reports whether the server took it.
export async function send(form, button) {
  if (form.ariaBusy) return false;
  const body = new URLSearchParams(new FormData(form, button));
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action");
  form.ariaBusy = "true";
  try {
    const response = await fetch(action, { method: "POST", body, headers: { "Ums-Script": "form" } });
    const text = await response.text();
    refuse(form, response.ok ? "" : text.trim());
    if (response.ok) proceed(form, response.headers.get("Ums-Next"), text);
    return response.ok;
  } catch {
    refuse(form, "The server did not answer. What you typed is still here; try again.");
    return false;
  } finally {
    form.ariaBusy = null;
  }
}

function proceed(form, next, page) {
  if (!next) {
    // The answer is a page that can be had only once, such as a new password.
    const main = document.getElementById("main");
    main.replaceChildren(...new DOMParser().parseFromString(page, "text/html").getElementById("main").childNodes);
    main.focus();
    scrollTo(0, 0);
    return;
  }
  form.dispatchEvent(new Event("ums:sent", { bubbles: true }));
  if (form.hasAttribute("data-stay")) {
    form.closest("details.menu")?.removeAttribute("open");
    refresh();
    return;
  }
  const to = new URL(next, location.href);
  const same = to.pathname === location.pathname && to.search === location.search;
  location.assign(to);
  if (same && to.hash) location.reload(); // The browser would only scroll.
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const button = event.submitter;
  if (event.defaultPrevented || form.getAttribute("method") !== "post" || form.hasAttribute("data-plain")) return;
  event.preventDefault();
  if (!button?.dataset.confirm || (await agreed(button))) send(form, button);
});

document.addEventListener("click", async (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
  const copier = event.target.closest("[data-copy]");
  if (copier) {
    await navigator.clipboard.writeText(copier.previousElementSibling.textContent);
    say("Copied.");
  }
});
