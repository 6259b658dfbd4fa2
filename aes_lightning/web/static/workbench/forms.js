// Sending a form once however often it is pressed, saying what went wrong, and keeping drafts.
import { byId, make, post } from "../common.js";
import { refresh, stopWatching } from "./live.js";

const sending = new WeakSet();

export function showError(place, ...parts) {
  place.querySelector("[role=alert]")?.remove();
  if (!parts.length) return;
  const notice = place.appendChild(make("div", "notice bad", ...parts));
  notice.setAttribute("role", "alert");
  notice.scrollIntoView({ block: "nearest" });
}

/**
 * Send a form once, and show any error.
 * `send` gives an address to `open`, or nothing to stay and bring the page up to date.
 * `offer` gives what to show beneath an error.
 */
export async function submit(form, send, { offer = () => null, open = (address) => location.assign(address) } = {}) {
  if (sending.has(form)) return;
  sending.add(form);
  showError(form);
  try {
    const address = await send();
    // The form stays shut while the next page loads.
    if (address) return open(address);
    await refresh().catch(() => {});
  } catch (error) {
    const text = error.isOffline ? "Not saved: the workbench is not running. Start it, and try again." : error.message;
    // A small form has no room for a message.
    const place = form.isConnected ? (form.closest(".card, .notice") ?? form) : byId("main");
    showError(place, make("p", "", text), offer(error));
  }
  sending.delete(form);
}

/** What is typed and not yet saved outlives a reload, in this tab only. */
export const drafts = {
  get: (key) => JSON.parse(sessionStorage.getItem(key)),
  set: (key, draft) => sessionStorage.setItem(key, JSON.stringify(draft)),
  drop: (key) => sessionStorage.removeItem(key),
};

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const { post: address, confirm: question } = form.dataset;
  if (!address || sending.has(form) || (question && !confirm(question))) return;
  submit(form, async () => {
    showError(form.closest(".card, .notice") ?? form);
    const answer = await post(address, Object.fromEntries(new FormData(form)));
    if (answer.stopped) showStopped();
    return answer.go;
  });
});

function showStopped() {
  stopWatching();
  const parts = [make("h1", "", "The workbench has stopped"), make("p", "", "All your work is saved. You can close this tab.")];
  document.querySelector("header").remove();
  byId("main").replaceChildren(make("section", "card empty", ...parts));
  byId("main").focus();
}
