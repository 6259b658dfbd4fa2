/** Make an element. Strings among the children become text nodes, so nothing is ever read as markup. */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child !== null));
  return element;
}

/** Give the direction in which most of a text's letters run. dir="auto" goes by the first alone, which may be a name's. */
export function direction(text) {
  const letters = text.slice(0, 2000).match(/\p{L}/gu) ?? [];
  return 2 * letters.filter((letter) => /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(letter)).length > letters.length ? "rtl" : "ltr";
}

export const byId = (id) => document.getElementById(id);

/** Give the server's answer, or throw an error with its message and whatever else the answer had. */
export async function post(address, body, signal) {
  const isFile = body instanceof Blob;
  const response = await fetch(address, {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
    signal,
  }).catch((error) => {
    if (signal?.aborted) throw error;
    throw Object.assign(new Error("There was no answer. Check that it is running, and try again."), { isOffline: true });
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer !== null) return answer;
  throw Object.assign(new Error(answer?.detail ?? `The answer had the status ${response.status}.`), answer);
}
