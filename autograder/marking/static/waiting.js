// Keeps the page still while it waits for the server. What is entered meanwhile would be lost with the old screen, or
// would land on an answer that nobody has seen.

// The keys that follow an ignored one are ignored too, up to a pause this long. Otherwise "1.5" could arrive as ".5",
// and the rest of a comment as commands.
const PAUSE_MS = 500;

export const isWaiting = () => document.body.ariaBusy === "true";

export function setWaiting(value) {
  document.body.ariaBusy = String(value);
}

// `onIgnored` is called for each character that was typed in vain.
export function keepStillWhileWaiting(onIgnored) {
  let ignoredAt = -Infinity;
  const onKey = (event) => {
    const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || /^(Tab|F\d+)$/.test(event.key);
    if (isForBrowser || !(isWaiting() || event.timeStamp - ignoredAt < PAUSE_MS)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key.length === 1 && !event.repeat) {
      ignoredAt = event.timeStamp;
      onIgnored();
    }
  };
  addEventListener("keydown", onKey, { capture: true });
  addEventListener("beforeinput", (event) => isWaiting() && event.preventDefault());
  addEventListener("click", (event) => isWaiting() && event.target.matches("input") && event.preventDefault());
}
