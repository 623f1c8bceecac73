"use strict";
const find = (selector) => document.querySelector(selector);
const buttons = [...document.querySelectorAll("#keys button")];
// Both outlast a reload, and belong to this tab alone.
const tab = (sessionStorage.tab ??= String(Math.random()));
const answers = JSON.parse(sessionStorage.answers ?? "[]");
let review = null;
let busy = false;

function say(selector, text) {
  find(selector).textContent = text ?? "";
  find(selector).hidden = !text;
}

function accuracy({ right, rows, interval }) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  if (!interval) return "The model's accuracy shows after five new labels.";
  const range = interval.map(percent).join(" to ");
  return `The model agrees with you on ${right} of ${rows}: ${percent(right / rows)}, likely ${range}.`;
}

function show(state) {
  review = state.review;
  const [labelled, skipped, left] = [state.labelled, state.skipped, state.left].map((n) => n.toLocaleString("en"));
  say("#progress", `${labelled} labelled, ${skipped} skipped, ${left} left.`);
  say("#accuracy", state.accuracy && accuracy(state.accuracy));
  say("#notice", state.notice);
  say("#domain", review?.domain);
  say("#text", review?.text);
  find("article").hidden = !review;
  find("#done").hidden = Boolean(review);
  scrollTo(0, 0);
}

async function send(action, answer = {}) {
  busy = true;
  try {
    const response = await fetch(action, { method: "POST", body: JSON.stringify({ tab, ...answer }) });
    const state = await response.json();
    if (!response.ok) return say("#notice", `Not saved. ${state.error}`);
    if (action === "undo") answers.pop();
    if (action === "answer" && state.saved) answers.push(answer);
    sessionStorage.answers = JSON.stringify(answers);
    show(state);
  } catch {
    say("#notice", "Not saved: the command has stopped. Start it again, and go on here.");
  } finally {
    busy = false;
    for (const button of buttons) button.disabled = button.dataset.key === "u" ? !answers.length : !review;
  }
}

// A key that comes before the next review shows was not meant for it.
function press(button) {
  if (!button || button.disabled || busy) return;
  if (button.dataset.key === "u") send("undo", answers.at(-1));
  else send("answer", { key: review.key, label: button.dataset.label ?? null });
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    // Otherwise the space bar, meant to scroll, would press it again.
    button.blur();
    press(button);
  });
}
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // By its place too, for keyboards on which a digit needs Shift, or that have other letters.
  const names = [event.key.toLowerCase(), event.code.replace(/^(Digit|Key)/, "").toLowerCase()];
  const name = /^[a-z0-9]$/.test(names[0]) ? names[0] : names[1];
  press(buttons.find((button) => button.dataset.key === name));
});
send("next");
