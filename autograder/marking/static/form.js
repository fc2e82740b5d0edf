// The form for one mark. What is typed and not yet saved is kept in the browser, so that a reload loses nothing.

import { byId } from "./elements.js";

const TEXTS = ["adjustment", "comment", "note"];
const boxes = () => [...byId("items").querySelectorAll("input")];

function isSame(one, other) {
  const plain = (mark) => JSON.stringify([mark.is_scored, [...mark.items].sort(), TEXTS.map((key) => mark[key].trim())]);
  return plain(one) === plain(other);
}

export class MarkForm {
  #screen;
  #storageKey;
  #earlierDrafts = [];
  #onChange;

  constructor(screen, onChange) {
    const { grader, assignment } = document.body.dataset;
    this.#screen = screen;
    this.#storageKey = JSON.stringify(["autograder-draft", assignment, grader, screen.question, screen.answer]);
    this.#onChange = onChange;
    this.draft = screen.saved;
    this.#show();
    byId("form").addEventListener("input", ({ target }) => this.#read(target));
  }

  get isChanged() {
    return !isSame(this.draft, this.#screen.saved);
  }

  get hasItems() {
    return boxes().length > 0;
  }

  // The draft that was left unsaved here, with whether its answers are still as they were then.
  unsaved() {
    const kept = JSON.parse(localStorage.getItem(this.#storageKey));
    if (!kept || isSame(kept.draft, this.#screen.saved)) return this.forget();
    const isCurrent = Object.entries(this.#screen.seen).every(([answer, view]) => kept.seen[answer] === view);
    return { draft: kept.draft, isCurrent };
  }

  forget() {
    localStorage.removeItem(this.#storageKey);
  }

  // Enters some fields of a mark. Items that have left the rubric are dropped.
  enter(fields) {
    const known = new Set([...boxes().map((box) => box.value), ...this.#screen.saved.items]);
    const draft = { ...this.draft, ...fields };
    this.#earlierDrafts.push(this.draft);
    this.#change({ ...draft, items: draft.items.filter((item) => known.has(item)) });
    this.#show();
  }

  enterPointsOf({ is_scored, items, adjustment }) {
    this.enter({ is_scored, items, adjustment });
  }

  toggle(position) {
    boxes()[position]?.click();
  }

  // Takes back the last thing entered. Returns whether there was one.
  undo() {
    if (!this.isChanged) return false;
    this.#change(this.#earlierDrafts.pop() ?? this.#screen.saved);
    this.#show();
    return true;
  }

  #read(field) {
    const draft = { ...this.draft };
    if (field.type === "checkbox") {
      this.#earlierDrafts.push(this.draft);
      draft.items = [...draft.items.filter((item) => item !== field.value), ...(field.checked ? [field.value] : [])];
    } else {
      draft[field.id] = field.value;
    }
    if (field.type === "checkbox" || field.id === "adjustment") {
      // An answer that had no mark gets none from a slip that is taken back: a zero must be meant.
      const hasPoints = draft.items.length > 0 || draft.adjustment.trim() !== "";
      draft.is_scored = hasPoints || this.#screen.saved.is_scored;
    }
    this.#change(draft);
  }

  #change(draft) {
    this.draft = draft;
    if (this.isChanged) localStorage.setItem(this.#storageKey, JSON.stringify({ draft, seen: this.#screen.seen }));
    else this.forget();
    this.#showNone();
    this.#onChange();
  }

  #show() {
    for (const box of boxes()) box.checked = this.draft.items.includes(box.value);
    for (const key of TEXTS) byId(key).value = this.draft[key];
    this.#showNone();
  }

  #showNone() {
    const { is_scored, adjustment } = this.draft;
    byId("none").ariaPressed = String(is_scored && !adjustment.trim() && !boxes().some((box) => box.checked));
  }
}
