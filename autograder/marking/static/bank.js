// The dialog that offers earlier comments.

import { byId } from "./elements.js";

const offered = () => [...byId("bank-list").querySelectorAll("button:not([hidden])")];

function narrow() {
  const words = byId("bank-search").value.toLowerCase().split(/\s+/);
  for (const button of byId("bank-list").querySelectorAll("button")) {
    button.hidden = !words.every((word) => button.dataset.comment.toLowerCase().includes(word));
  }
  choose(offered()[0]);
}

function choose(chosen) {
  for (const button of byId("bank-list").children) button.ariaCurrent = String(button === chosen);
  chosen?.scrollIntoView({ block: "nearest" });
}

export function openBank() {
  byId("bank-search").value = "";
  byId("bank").showModal();
  narrow();
}

byId("bank-search").addEventListener("input", narrow);
byId("bank-search").addEventListener("keydown", (event) => {
  const at = offered().findIndex((button) => button.ariaCurrent === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) choose(offered()[at + step] ?? offered()[at]);
  else if (event.key === "Enter" && !event.isComposing) offered()[at]?.click();
  else return;
  event.preventDefault();
  event.stopPropagation();
});
