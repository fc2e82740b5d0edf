// Small helpers for the page's elements.

export const byId = (id) => document.getElementById(id);

// Shows a sentence in an element, or hides the element if there is none.
export function tell(element, sentence) {
  element.textContent = sentence;
  element.hidden = !sentence;
}

export function showLocalTimes(within) {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const time of within.querySelectorAll("time")) time.textContent = format.format(new Date(time.dateTime));
}
