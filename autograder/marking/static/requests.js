// Talks to the server. A change is sent again until the server answers, and its id makes it count only once.

import { keptByTab } from "./storage.js";

const TIMEOUT_MS = 10_000;
const LONGEST_PAUSE_MS = 4_000;

export function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// The id of this tab, which outlasts a reload.
const tab = keptByTab.read("autograder-tab") ?? newId();
keptByTab.write("autograder-tab", tab);

// Sends one request. Returns {outcome, body, why}, where the outcome is "done", "stale", "refused" or "failed".
export async function send(action, values, options = {}) {
  const wellFormed = (_, value) => (typeof value === "string" ? (value.toWellFormed?.() ?? value) : value);
  try {
    const response = await fetch(`do/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ tab, ...values }, wellFormed),
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...options,
    });
    const type = response.headers.get("Content-Type") ?? "";
    if (type.startsWith("application/json") && [200, 409].includes(response.status)) {
      return { outcome: response.ok ? "done" : "stale", body: await response.json() };
    }
    // Anything else that is not plain text comes from a proxy, such as its page for logging in again.
    const why = type.startsWith("text/plain") ? await response.text() : `The server answered ${response.status}.`;
    return { outcome: [400, 413, 422].includes(response.status) ? "refused" : "failed", why };
  } catch {
    return { outcome: "failed", why: "The server cannot be reached." };
  }
}

// Sends a request until it no longer fails. `onFailure` is told why each time.
export async function sendUntilAnswered(action, values, onFailure) {
  for (let pause = 250; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const reply = await send(action, values);
    if (reply.outcome !== "failed") return reply;
    onFailure(reply.why);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
