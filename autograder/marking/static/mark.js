// The marking page. It shows what the server sends, and moves on only once the server has stored a mark.

import { openBank } from "./bank.js";
import { byId, showLocalTimes, tell } from "./elements.js";
import { MarkForm } from "./form.js";
import { listen } from "./keys.js";
import { newId, send, sendUntilAnswered } from "./requests.js";
import { editRubric, forgetEdits, hasUnsavedRubric, readRubric, removeItem, rubricAsSeen } from "./rubric.js";
import { isWaiting, keepStillWhileWaiting, setWaiting } from "./waiting.js";

const RENEW_HOLD_MS = 5_000; // Sooner than a hold ends if the farewell of a reloaded page arrives late.
const NO_POINTS = { is_scored: false, items: [], adjustment: "" };

let screen = Object.fromEntries(new URLSearchParams(location.search));
let form = null; // None on the last screen, where nothing is left.
let showsNames = false;
let hasIgnoredKeys = false;
let renewal = null; // The last request to renew the hold.
let lastMark = null;
let refusedMark = null;
let previews = 0;

function place() {
  const { question = "", answer = "", cause = "", brief = "" } = screen;
  return { question, answer, cause, shows_names: showsNames, has_brief: brief };
}

function alertOf(sentence, mark = null) {
  refusedMark = mark;
  byId("alert").hidden = !sentence;
  byId("alert").querySelector("span").textContent = sentence;
  byId("alert").querySelector("button").hidden = !mark;
}

function say(sentence = "") {
  byId("status").textContent = hasIgnoredKeys ? `${sentence} Keys pressed during the wait were ignored.` : sentence;
}

function showHolder(holder) {
  tell(byId("held"), holder ? `${holder} has this answer open. Whoever saves second will be asked first.` : "");
}

function show(next) {
  const isSameAnswer = next.answer === screen.answer && next.question === screen.question;
  const scrolled = byId("answer").scrollTop;
  screen = next;
  alertOf("");
  byId("screen").hidden = !screen.answer;
  byId("end").hidden = Boolean(screen.answer);
  if (!screen.answer) byId("place").replaceChildren();
  for (const [id, html] of Object.entries(screen.parts)) byId(id).innerHTML = html;
  const address = Object.entries(place()).filter(([key, value]) => value && ["question", "answer", "cause"].includes(key));
  history.replaceState(null, "", `?${new URLSearchParams(address)}`);
  document.title = `${screen.title} · ${document.body.dataset.assignment}`;
  showHolder(screen.holder);
  form = screen.answer ? new MarkForm(screen, onEdit) : null;
  if (!form) return byId("end").querySelector("a").focus();
  showLocalTimes(byId("panel"));
  if (screen.parts.brief) byId("question").scrollTop = byId("question").scrollHeight; // The question itself comes last.
  byId("answer").scrollTop = isSameAnswer ? scrolled : 0;
  byId("answer").focus({ preventScroll: true });
  showNextButton();
  if (form.draft.comment) preview();
}

function restoreTyping() {
  const unsaved = form?.unsaved();
  if (unsaved?.isCurrent) {
    form.enter(unsaved.draft);
  } else if (unsaved) {
    alertOf("A mark that you entered here was never saved, and the answer or its mark has changed since.", unsaved.draft);
  }
  if (form && hasUnsavedRubric(screen.question)) editRubric(screen.question, screen.rubric);
}

function showNextButton() {
  const isSkip = !form.isChanged && !form.draft.is_scored && !screen.is_only_read;
  byId("next").querySelector("span").textContent = form.isChanged ? "Save and go on" : isSkip ? "Skip" : "Go on";
}

function onEdit() {
  hasIgnoredKeys = false;
  say(form.isChanged ? "Not saved yet" : "");
  showNextButton();
  preview();
}

async function preview() {
  const [number, asked] = [++previews, form];
  const reply = await send("preview", { ...place(), draft: form.draft });
  if (number !== previews || asked !== form) return;
  const { score = "", problem = "", comment = "" } = reply.outcome === "done" ? reply.body : {};
  byId("score").value = score || "?";
  byId("problem").textContent = problem;
  byId("preview").innerHTML = comment;
  byId("preview").hidden = !/[$*_`#[\\|<]/.test(form.draft.comment); // Plain words need no preview.
}

// Sends a request until it is answered, and keeps the page still meanwhile.
async function ask(action, values) {
  const failure = values.change ? "Not saved yet." : "";
  const alertBefore = [byId("alert").querySelector("span").textContent, refusedMark];
  hasIgnoredKeys = false;
  setWaiting(true);
  const slow = setTimeout(() => say(values.change ? "Saving…" : "Loading…"), 300);
  await renewal; // If it arrived later, it would hold the old answers in the place of the new.
  const reply = await sendUntilAnswered(action, { ...place(), ...values }, (why) => {
    alertOf(`${failure} ${why} Trying again until it answers.`);
  });
  clearTimeout(slow);
  setWaiting(false);
  alertOf(...alertBefore);
  say(reply.outcome === "done" ? reply.body.said : "");
  return reply;
}

// Asks for something that ends in a new screen, and shows that or the refusal.
async function act(action, values = {}) {
  const reply = await ask(action, values);
  if (reply.body) {
    show(reply.body);
    restoreTyping();
  }
  if (reply.outcome !== "done") alertOf(reply.why ?? `Nothing was changed. ${reply.body.said}`);
}

// Saves the form if it has changed, and moves. Returns whether nothing stood in the way.
async function saveAndMove(move) {
  if (!form?.isChanged) {
    if (refusedMark) form?.forget();
    if (move !== "stay") await act("open", { move });
    return true;
  }
  const [saving, { question, answer }] = [form, screen];
  const draft = form.draft;
  const reply = await ask("save", { move, draft, seen: screen.seen, change: newId() });
  if (reply.outcome === "refused") {
    alertOf(`Not saved. ${reply.why}`);
    byId("adjustment").focus();
    return false;
  }
  if (reply.outcome === "done") {
    saving.forget();
    if (draft.is_scored) lastMark = { question, ...draft };
  }
  show(reply.body);
  const refusal = `Your mark was not saved. ${reply.body.said}`;
  if (reply.outcome === "done") restoreTyping();
  else if (screen.question !== question || screen.answer !== answer) alertOf(refusal);
  else alertOf(`${refusal} This is how it stands now.`, draft);
  return reply.outcome === "done";
}

async function go(address) {
  if (await saveAndMove("stay")) location.assign(address);
}

async function saveRubric() {
  const reply = await ask("rubric", { rubric: readRubric(), seen: rubricAsSeen(), change: newId() });
  if (reply.outcome === "refused") return tell(byId("rubric-problem"), reply.why);
  const typed = readRubric().items.map(({ points, text }) => `${points}: ${text}`);
  forgetEdits();
  byId("rubric").close();
  show(reply.body);
  restoreTyping();
  if (reply.outcome === "stale" && form) {
    const why = `Not saved. ${reply.body.said} Theirs is shown above. Yours was:\n${typed.join("\n")}`;
    editRubric(screen.question, screen.rubric, why);
  }
}

// Takes answers out of the group, or puts one back. What is entered stays with the group on the screen.
function setApart(answers, is_apart) {
  const seen = Object.fromEntries(answers.map((answer) => [answer, screen.seen[answer]]));
  const staying = Object.keys(screen.seen).find((answer) => !answers.includes(answer));
  const answer = answers.includes(screen.answer) ? (staying ?? screen.answer) : screen.answer;
  form.keepUnder(answer);
  return act("apart", { seen, is_apart, answer, change: newId() });
}

const anywhere = {
  undo: () => form?.undo() || act("undo", { change: newId() }),
  go,
  home: () => go("./"),
  list: () => screen.question && go(`answers?question=${screen.question}`),
  help: () => byId("help").showModal(),
  close: () => document.querySelector("dialog[open]").close(),
};
const onAnAnswer = {
  next() {
    if (screen.is_only_read) onAMark.none();
    return saveAndMove("next");
  },
  forward: () => saveAndMove("forward"),
  back: () => saveAndMove("back"),
  leaveField: () => byId("answer").focus({ preventScroll: true }),
  members: () => byId("members")?.querySelector("button").focus(),
  rubric: () => editRubric(screen.question, screen.rubric),
  saveRubric,
  removeItem,
  names() {
    showsNames = !showsNames;
    byId("names").ariaPressed = String(showsNames);
    return act("open");
  },
  async notebook() {
    const reply = await ask("notebook", {});
    if (reply.outcome !== "done") return;
    byId("notebook-cells").innerHTML = reply.body.html;
    byId("notebook").showModal();
    byId("notebook").querySelector(".is-here")?.scrollIntoView({ block: "center" });
  },
};
const onAMark = {
  digit(number) {
    if (!form.hasItems) return number < 10 && form.beginAdjustment(String(number));
    return number === 0 ? onAMark.none() : form.toggle(number - 1);
  },
  none: () => form.enter({ ...NO_POINTS, is_scored: true }),
  clear: () => form.enter(NO_POINTS),
  full: () => form.enterPointsOf(screen.full),
  same: () => lastMark?.question === screen.question && form.enterPointsOf(lastMark),
  keep: () => screen.earlier && form.enter({ ...screen.earlier, note: form.draft.note }),
  mine() {
    if (refusedMark) form.enter(refusedMark);
    alertOf("");
  },
  adjustment(character) {
    if (character) return form.beginAdjustment(character);
    byId("adjustment").focus();
    byId("adjustment").select();
  },
  comment: () => byId("comment").focus(),
  note: () => byId("note").focus(),
  bank: openBank,
  useComment(button) {
    byId("bank").close();
    form.enter({ comment: [form.draft.comment.trim(), button.dataset.comment].filter(Boolean).join("\n\n") });
    onAnAnswer.leaveField();
  },
  takeOut: (button) => setApart(button.dataset.answers.split(" "), true),
  putBack: () => setApart([screen.answer], false),
};

keepStillWhileWaiting(() => {
  if (hasIgnoredKeys) return;
  hasIgnoredKeys = true;
  say();
});
listen((name, argument) => {
  if (isWaiting()) return name === "go" && !form?.isChanged && location.assign(argument);
  const commands = { ...anywhere, ...(form && onAnAnswer), ...(screen.can_mark && onAMark) };
  commands[name]?.(argument);
});
setInterval(async () => {
  if (!form || isWaiting()) return;
  renewal = send("hold", { ...place(), seen: screen.seen });
  const reply = await renewal;
  if (reply.outcome === "done") showHolder(reply.body.holder);
}, RENEW_HOLD_MS);
addEventListener("beforeunload", (event) => isWaiting() && form?.isChanged && event.preventDefault());
addEventListener("pagehide", () => send("hold", { is_leaving: true }, { keepalive: true }));
addEventListener("pageshow", ({ persisted }) => persisted && act("open"));
act("open");
