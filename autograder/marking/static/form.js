// The form for one mark. What is typed and not yet saved is kept in the browser, so that a reload loses nothing.

import { byId } from "./elements.js";
import { keptByBrowser } from "./storage.js";

const TEXTS = ["adjustment", "comment", "note"];
const boxes = () => [...byId("items").querySelectorAll("input")];

function isSame(one, other) {
  const plain = (mark) => JSON.stringify([mark.is_scored, [...mark.items].sort(), TEXTS.map((key) => mark[key].trim())]);
  return plain(one) === plain(other);
}

function hasPoints({ items, adjustment }) {
  return items.length > 0 || adjustment.trim() !== "";
}

function storageKeyOf(question, answer) {
  const { grader, assignment } = document.body.dataset;
  return JSON.stringify(["autograder-draft", assignment, grader, question, answer]);
}

export class MarkForm {
  #screen;
  #storageKey;
  #earlierDrafts = [];
  #typedIn = null; // What is typed in one field without a break is undone as one step.
  #onChange;

  constructor(screen, onChange) {
    this.#screen = screen;
    this.#storageKey = storageKeyOf(screen.question, screen.answer);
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
    const kept = keptByBrowser.read(this.#storageKey);
    if (!kept || isSame(kept.draft, this.#screen.saved)) return this.forget();
    const isCurrent = Object.entries(this.#screen.seen).every(([answer, view]) => kept.seen[answer] === view);
    return { draft: kept.draft, isCurrent };
  }

  forget() {
    keptByBrowser.forget(this.#storageKey);
  }

  // Keeps the draft for the screen that shows this other member of the group.
  keepUnder(answer) {
    const kept = keptByBrowser.read(this.#storageKey);
    this.forget();
    this.#storageKey = storageKeyOf(this.#screen.question, answer);
    if (kept) keptByBrowser.write(this.#storageKey, kept);
  }

  // Enters some fields of a mark. Items that have left the rubric are dropped, and leave no zero behind.
  enter(fields) {
    const known = new Set([...boxes().map((box) => box.value), ...this.#screen.saved.items]);
    const draft = { ...this.draft, ...fields };
    const items = draft.items.filter((item) => known.has(item));
    if (items.length < draft.items.length) draft.is_scored = hasPoints({ ...draft, items });
    draft.items = items;
    if (!isSame(draft, this.draft)) this.#earlierDrafts.push(this.draft);
    this.#typedIn = null;
    this.#change(draft);
    this.#show();
  }

  // Puts the first character of a number in its field, where the rest will be typed.
  beginAdjustment(character) {
    this.enter({ adjustment: character, is_scored: true });
    this.#typedIn = byId("adjustment");
    this.#typedIn.focus();
  }

  enterPointsOf({ is_scored, items, adjustment }) {
    this.enter({ is_scored, items, adjustment });
  }

  toggle(position) {
    boxes()[position]?.click();
  }

  // Takes back the last thing entered. Returns whether there was one.
  undo() {
    if (!this.isChanged && this.#earlierDrafts.length === 0) return false;
    this.#typedIn = null;
    this.#change(this.#earlierDrafts.pop() ?? this.#screen.saved);
    this.#show();
    return true;
  }

  #read(field) {
    const draft = { ...this.draft };
    if (field.type === "checkbox" || field !== this.#typedIn) this.#earlierDrafts.push(this.draft);
    this.#typedIn = field;
    if (field.type === "checkbox") {
      draft.items = [...draft.items.filter((item) => item !== field.value), ...(field.checked ? [field.value] : [])];
    } else {
      draft[field.id] = field.value;
    }
    if (field.type === "checkbox" || field.id === "adjustment") {
      // An answer that had no mark gets none from a slip that is taken back: a zero must be meant.
      draft.is_scored = hasPoints(draft) || this.#screen.saved.is_scored;
    }
    this.#change(draft);
  }

  #change(draft) {
    this.draft = draft;
    if (this.isChanged) keptByBrowser.write(this.#storageKey, { draft, seen: this.#screen.seen });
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
