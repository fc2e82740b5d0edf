// The history page: takes a change back.

import { byId, showLocalTimes, tell } from "./elements.js";
import { newId, sendUntilAnswered } from "./requests.js";

showLocalTimes(document);

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.change) return;
  target.disabled = true;
  const values = { change: newId(), undoes: target.dataset.change };
  const reply = await sendUntilAnswered("undo", values, (why) => tell(byId("alert"), `${why} Trying again.`));
  await sendUntilAnswered("hold", { is_leaving: true }, () => {});
  if (reply.outcome === "done") return location.reload();
  tell(byId("alert"), `Not taken back. ${reply.why ?? reply.body.said}`);
  byId("alert").scrollIntoView({ block: "center" });
});
