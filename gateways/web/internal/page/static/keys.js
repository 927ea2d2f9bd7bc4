// Shortcuts. data-key on a link or button presses it, and on a field enters it. j and k
// go through the elements that have data-row, and ? lists what the page has.

const typing = "input:not([type=checkbox], [type=radio]), textarea, select, audio, video";

function step(by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.findIndex((row) => (row.closest("li") ?? row).contains(document.activeElement));
  rows[at < 0 ? 0 : at + by]?.focus();
}

function list() {
  const keys = new Map(document.querySelector("[data-row]") ? [["j", "Next"], ["k", "Previous"]] : []);
  if (document.querySelector("#folder [name=ids]")) keys.set("x", "Tick");
  for (const control of document.querySelectorAll("[data-key]")) {
    keys.set(control.dataset.key, control.ariaLabel ?? (control.querySelector("bdi") ?? control).textContent);
  }
  const dialog = document.getElementById("shortcuts");
  const facts = dialog.querySelector("dl");
  facts.replaceChildren();
  for (const [key, does] of keys) {
    facts.appendChild(document.createElement("dt")).appendChild(document.createElement("kbd")).textContent = key;
    facts.appendChild(document.createElement("dd")).textContent = does;
  }
  dialog.showModal();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    const menu = document.querySelector("details.menu[open]");
    menu?.removeAttribute("open");
    menu?.querySelector("summary").focus();
  }
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.target.closest(typing) || document.querySelector("dialog[open]")) return;
  const control = [...document.querySelectorAll("[data-key]")].findLast((control) => control.dataset.key === event.key);
  if (control?.matches(typing)) control.focus();
  else if (control) control.click();
  else if (event.key === "j") step(1);
  else if (event.key === "k") step(-1);
  else if (event.key === "?") list();
  else return;
  event.preventDefault();
});
