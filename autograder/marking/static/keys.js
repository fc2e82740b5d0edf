// Turns keys and clicks into the names of the marking page's commands.

import { byId } from "./elements.js";

const KEYS = {
  Enter: "next", ArrowRight: "forward", ArrowLeft: "back", f: "full", s: "same", x: "clear", k: "keep", m: "mine",
  a: "adjustment", c: "comment", t: "note", b: "bank", u: "undo", r: "rubric", g: "members", w: "notebook",
  n: "names", l: "list", h: "home", "?": "help",
};
const REPEATABLE = ["forward", "back"]; // By a key that is held down, or by a double click.
const AFTER_POINTS = ["comment", "bank", "note"]; // Their keys work straight after a number.

// The command that a key stands for. A letter of another alphabet counts as the Latin one in its place.
function nameOf({ key, code }) {
  const latin = /^(?!\p{Script=Latin})\p{L}$/u.test(key) ? code.replace("Key", "") : key;
  return KEYS[key] ?? KEYS[latin.toLowerCase()];
}

// The command for a key, as [name, argument], or nothing if the browser should have the key.
function commandFor(event) {
  const { key, target } = event;
  const hasControl = event.ctrlKey || event.metaKey;
  const name = nameOf(event);
  const dialog = document.querySelector("dialog[open]");
  if (key === "Enter" && !hasControl && target.matches("button, a, summary, select")) return;
  if (dialog) {
    if (dialog.id === "rubric" && key === "Enter" && !event.shiftKey) return ["saveRubric"];
    return !hasControl && name === dialog.id && !target.matches("input, textarea, select") ? ["close"] : undefined;
  }
  if (key === "Escape") return ["leaveField"];
  if (target.matches("textarea")) return key === "Enter" && hasControl ? ["next"] : undefined;
  if (target === byId("adjustment")) {
    const isAfterNumber = !hasControl && !/\p{L}/u.test(target.value);
    return name === "next" || (isAfterNumber && AFTER_POINTS.includes(name)) ? [name] : undefined;
  }
  if (hasControl) return { z: ["undo"], Enter: ["next"] }[key];
  if (event.altKey) return;
  // Some layouts need Shift for a digit, and some have other signs on those keys.
  const digit = /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(event.code)?.[1];
  if (digit !== undefined && !"+-?".includes(key)) {
    return ["digit", Number(digit) + (event.shiftKey && key !== digit && digit !== "0" ? 9 : 0)];
  }
  if ("+-.,".includes(key)) return ["adjustment", key];
  return name && [name];
}

export function listen(run) {
  document.addEventListener("keydown", (event) => {
    const command = !event.isComposing && commandFor(event);
    if (!command) return;
    event.preventDefault();
    if (!event.repeat || REPEATABLE.includes(command[0])) run(...command);
  });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-do]");
    const link = event.target.closest("a[href]:not([download])");
    const opensHere = !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (link?.closest(".content")) link.target = "_blank";
    else if (link && opensHere) {
      event.preventDefault();
      run("go", link.href);
    }
    // After a click, Enter must go on to the next answer, and not press the same thing again.
    const isByPointer = event.detail > 0;
    if (isByPointer && event.target.closest("[data-do], summary") && !event.target.closest("dialog")) run("leaveField");
    if (button && (event.detail < 2 || REPEATABLE.includes(button.dataset.do))) run(button.dataset.do, button);
  });
}
