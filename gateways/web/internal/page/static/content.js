// Makes the frame of HTML mail as tall as its content, and says when a file cannot be
// shown. No script runs in a frame; this one only measures it from outside.

// Mail that is wider than its frame shrinks so far, and then scrolls.
const leastZoom = 0.5;
const margin = 12;
const tallest = 50000;

// It is not called when the content changes, which may be sized by the frame in turn.
function fit(frame) {
  const root = frame.contentDocument?.documentElement;
  if (!root || !frame.clientWidth || frame.contentDocument.URL === "about:blank") return;
  const holder = frame.parentElement;
  holder.style.minHeight = `${holder.offsetHeight}px`; // The page must not scroll meanwhile.
  frame.style.height = "1px";
  root.style.zoom = "";
  root.style.overflowY = "hidden";
  const view = frame.contentDocument.scrollingElement;
  if (view.scrollWidth > frame.clientWidth) root.style.zoom = Math.max(frame.clientWidth / (view.scrollWidth + margin), leastZoom);
  const height = Math.min(view.scrollHeight + 1, tallest);
  frame.style.height = `${height}px`;
  frame.style.height = `${height + Math.max(frame.contentWindow.innerHeight - view.clientHeight, 0)}px`; // Room for a scroll bar.
  root.style.overflowY = "";
  holder.style.minHeight = "";
}

const widths = new WeakMap();
const resized = new ResizeObserver((entries) => {
  for (const { target: frame } of entries) {
    if (widths.get(frame) !== frame.clientWidth) requestAnimationFrame(() => fit(frame));
    widths.set(frame, frame.clientWidth);
  }
});

function follow(frame) {
  fit(frame);
  resized.observe(frame);
}
document.querySelectorAll(".framed iframe").forEach(follow);
document.addEventListener("load", ({ target }) => target.matches?.(".framed iframe") && follow(target), true);

// The link alone would add a step to the browser's history.
document.addEventListener("click", (event) => {
  const button = event.target.closest?.(".framed .remote a");
  if (!button) return;
  event.preventDefault();
  const frame = button.closest(".framed").querySelector("iframe");
  frame.contentWindow.location.replace(button.href);
  button.closest(".remote").hidden = true;
  frame.focus({ preventScroll: true });
});

function excuse(medium) {
  const notice = document.createElement("p");
  notice.className = "notice warn";
  notice.textContent = medium.matches("img") ? "This cannot be shown here. Download the file to see it." : "This browser cannot play it. Download the file to play it.";
  (medium.closest("a") ?? medium).replaceWith(notice);
}
const media = ".files :is(img, audio, video)";
document.addEventListener("error", ({ target }) => target.matches?.(media) && excuse(target), true);
for (const medium of document.querySelectorAll(media)) {
  if (medium.error || (medium.complete && medium.currentSrc && !medium.naturalWidth)) excuse(medium);
}
