// An expression for what is wrong with a page, once it has been drawn.
new Promise(requestAnimationFrame).then(() => {
  const faults = [];
  const root = document.documentElement;
  const blame = (element, fault) => faults.push(`${fault}: ${element.outerHTML.slice(0, 160)}`);
  if (root.scrollWidth > root.clientWidth) faults.push(`it is ${root.scrollWidth} wide`);
  if (document.querySelectorAll("h1").length !== 1) faults.push("it needs one h1");
  for (const control of document.querySelectorAll("a, button, summary, input:not([type=hidden]), select, textarea, audio, video, progress, meter")) {
    const named = control.ariaLabel || control.getAttribute("aria-labelledby") || control.labels?.length || (control.matches("a, button, summary") && (control.textContent.trim() || control.querySelector("img[alt]")));
    if (control.checkVisibility() && !named) blame(control, "no name");
  }
  for (const picture of document.querySelectorAll("img:not([alt]), iframe:not([title]), svg:not([aria-hidden], [aria-label], [aria-labelledby])")) blame(picture, "no description");
  const ids = new Set();
  for (const element of document.querySelectorAll("[id]")) {
    if (ids.has(element.id)) blame(element, "a second id");
    ids.add(element.id);
  }
  return faults;
})
