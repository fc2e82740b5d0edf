// Turns keys and clicks into the names of the marking page's commands.

import { byId } from "./elements.js";

const KEYS = {
  Enter: "next", ArrowRight: "forward", ArrowLeft: "back", f: "full", s: "same", x: "clear", k: "keep", m: "mine",
  a: "adjustment", c: "comment", t: "note", b: "bank", u: "undo", r: "rubric", g: "members", w: "notebook",
  n: "names", l: "list", h: "home", "?": "help",
};

// The command for a key, as [name, argument], or nothing if the browser should have the key.
function commandFor(event) {
  const { key, target } = event;
  const hasControl = event.ctrlKey || event.metaKey;
  const dialog = document.querySelector("dialog[open]");
  if (key === "Enter" && !hasControl && target.matches("button, a, summary, select")) return;
  if (dialog) {
    if (dialog.id === "rubric" && key === "Enter") return ["saveRubric"];
    return !hasControl && KEYS[key] === dialog.id && !target.matches("input, textarea, select") ? ["close"] : undefined;
  }
  if (key === "Escape") return ["leaveField"];
  if (target.matches("textarea")) return key === "Enter" && hasControl ? ["next"] : undefined;
  if (target === byId("adjustment")) return key === "Enter" ? ["next"] : undefined;
  if (hasControl) return { z: ["undo"], Enter: ["next"] }[key];
  if (event.altKey) return;
  // Some layouts need Shift for a digit, and some have other signs on those keys.
  const digit = /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(event.code)?.[1];
  if (digit !== undefined && !"+-?".includes(key)) {
    return ["digit", Number(digit) + (event.shiftKey && key !== digit && digit !== "0" ? 9 : 0)];
  }
  if ("+-.,".includes(key)) return ["adjustment", key];
  const name = KEYS[key] ?? KEYS[key.toLowerCase()];
  return name && [name];
}

export function listen(run) {
  document.addEventListener("keydown", (event) => {
    const command = !event.isComposing && commandFor(event);
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || ["forward", "back"].includes(command[0])) run(...command);
  });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-do]");
    const link = event.target.closest("a[href]:not([download])");
    const opensHere = !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (link && link.origin !== location.origin) link.target = "_blank";
    else if (link && opensHere) {
      event.preventDefault();
      run("go", link.href);
    }
    // After a click, Enter must go on to the next answer, and not press the same thing again.
    const isByPointer = event.detail > 0;
    if (isByPointer && event.target.closest("[data-do], summary") && !event.target.closest("dialog")) run("leaveField");
    if (button) run(button.dataset.do, button);
  });
}
