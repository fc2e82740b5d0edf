// The dialog in which a rubric is made and changed. Its last row is always an empty one, for a new item.

import { byId, tell } from "./elements.js";
import { keptByTab } from "./storage.js";

const FIELDS = ["points", "text", "note"];
const rows = () => [...byId("rubric-rows").children];
const field = (row, name) => row.querySelector(`[name=${name}]`);
let storageKey;

function addRow(item = {}) {
  const row = byId("rubric-row").content.firstElementChild.cloneNode(true);
  row.dataset.id = item.id ?? "";
  for (const name of FIELDS) field(row, name).value = item[name] ?? "";
  byId("rubric-rows").append(row);
}

function isEmpty(row) {
  return FIELDS.every((name) => !field(row, name).value.trim());
}

export function readRubric() {
  const item = (row) => Object.fromEntries([["id", row.dataset.id], ...FIELDS.map((name) => [name, field(row, name).value])]);
  return { items: rows().filter((row) => !isEmpty(row)).map(item), from_full: byId("start").value === "full" };
}

export function hasUnsavedRubric(question) {
  return keptByTab.read(`autograder-rubric-${question}`) !== null;
}

// The rubric on which the edits were begun. The server refuses them if it has changed since.
export function rubricAsSeen() {
  return JSON.parse(byId("rubric").dataset.seen);
}

export function editRubric(question, rubric, problem = "") {
  storageKey = `autograder-rubric-${question}`;
  const { draft, seen } = keptByTab.read(storageKey) ?? { draft: rubric, seen: rubric };
  byId("rubric").dataset.seen = JSON.stringify(seen);
  byId("rubric-rows").replaceChildren();
  [...(draft.items ?? []), {}].forEach((item) => addRow(item));
  byId("start").value = draft.from_full ? "full" : "";
  tell(byId("rubric-problem"), problem);
  if (!byId("rubric").open) byId("rubric").showModal();
  field(rows().at(-1), "points").focus();
}

export function forgetEdits() {
  keptByTab.forget(storageKey);
}

export function removeItem(button) {
  button.closest(".rubric-row").remove();
  noteEdit();
  field(rows().at(-1), "points").focus();
}

function noteEdit() {
  if (rows().length === 0 || !isEmpty(rows().at(-1))) addRow();
  keptByTab.write(storageKey, { draft: readRubric(), seen: rubricAsSeen() });
}

byId("rubric").addEventListener("input", noteEdit);
byId("rubric").addEventListener("close", () => byId("rubric").open || forgetEdits());
