// Ticks the rows of a folder, and loads the messages of a thread as they are unfolded.

const ticks = () => [...document.querySelectorAll("#folder [name=ids]")];
const focusedTick = () => document.activeElement.closest(".mail-row")?.querySelector("[name=ids]");

function tally() {
  const all = document.getElementById("tick-all");
  if (!all) return;
  const ticked = ticks().filter((tick) => tick.checked).length;
  all.checked = ticked === ticks().length;
  all.indeterminate = ticked > 0 && !all.checked;
}

document.addEventListener("change", (event) => {
  if (event.target.id === "tick-all") for (const tick of ticks()) tick.checked = event.target.checked;
  tally();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "x" && !event.ctrlKey && !event.metaKey && !event.altKey) focusedTick()?.click();
});

// With nothing ticked, a key acts on the row that has the focus. That is ticked for the one act only.
let lent = null;
const rowOf = (tick) => tick.closest(".mail-row").querySelector("[data-row]");

function takeBack() {
  if (lent?.checked) lent.click();
  lent = null;
}

document.addEventListener("click", (event) => {
  const tool = event.target.closest("#mail-tools :is(button, summary)");
  if (tool && !ticks().some((tick) => tick.checked)) (lent = focusedTick())?.click();
  if (tool?.matches("summary")) tool.focus();
});

document.addEventListener("focusin", (event) => {
  const row = event.target.closest(".mail-row");
  if (row && lent && !row.contains(lent)) takeBack();
});

document.addEventListener("keyup", (event) => {
  if (event.key !== "Escape" || !lent) return;
  rowOf(lent).focus();
  takeBack();
});

// The page that follows the act has the focus on the same row, or on the one that has taken its place.
document.addEventListener("ums:sent", () => lent && sessionStorage.setItem("ums-row", ticks().indexOf(lent)));
const place = sessionStorage.getItem("ums-row");
sessionStorage.removeItem("ums-row");
if (place !== null && ticks().length) rowOf(ticks()[place] ?? ticks().at(-1)).focus();

async function load(inside) {
  const address = inside.dataset.inside;
  delete inside.dataset.inside;
  inside.ariaBusy = "true";
  // If this fails, the link that is there still leads to the message.
  const response = await fetch(address, { headers: { "Ums-Script": "part" } }).catch(() => null);
  if (response?.ok) inside.innerHTML = await response.text();
  inside.ariaBusy = null;
}

function unfold() {
  if (!document.hidden) document.querySelectorAll(".mail-message[open] [data-inside]").forEach(load);
}

document.addEventListener("toggle", unfold, true);
document.addEventListener("ums:refreshed", () => {
  tally();
  unfold();
});
unfold();

const first = document.querySelector(".mail-message[open]");
if (first && !location.hash && first.getBoundingClientRect().top > innerHeight / 2) first.scrollIntoView();
