// Each element with `data-live` is replaced by its new self whenever the server's change token changes.
import { byId, make } from "../common.js";

const POLL_MS = 500;
const regionsOf = (page) => [...page.querySelectorAll("[data-live]")];
const asServed = () => new Map(regionsOf(document).map((region) => [region.id, region.outerHTML]));
let served = asServed();
const announcer = document.body.appendChild(make("div", "unseen"));
announcer.setAttribute("aria-live", "polite");
let { changeToken } = document.body.dataset;
let latest = 0;
let isStopped = false;
let turnedTo = null;
// A click needs its element to stay from the press to the release.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);
  });
});

export async function refresh() {
  const request = ++latest;
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  await released;
  if (request !== latest) return;
  changeToken = page.body.dataset.changeToken;
  const regions = regionsOf(page);
  // The page is now another, as when the assignment is finished or deleted in a second tab.
  if (response.status === 404 || (response.ok && page.body.dataset.shape !== document.body.dataset.shape)) {
    if (served.size) location.reload();
    return;
  }
  for (const region of regions) if (region.outerHTML !== served.get(region.id)) replace(region);
}

/** Open another essay of the same step, which is several times as quick as loading it afresh. */
export async function turnTo(address) {
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const isAlike = page.getElementById("essay") && page.body.dataset.shape === document.body.dataset.shape;
  if (!response.ok || !isAlike) throw new Error("It is another kind of page.");
  latest += 1;
  changeToken = page.body.dataset.changeToken;
  history.pushState(null, "", response.url);
  byId("main").replaceWith(page.getElementById("main"));
  served = asServed();
  scrollTo(0, 0);
  announcer.textContent = document.querySelector(".saved p")?.textContent ?? "";
  turnedTo = location.pathname + location.search;
  document.dispatchEvent(new Event("turned"));
}

function replace(region) {
  const old = byId(region.id);
  if (!old) return;
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const said = (element) => [...element.querySelectorAll("[data-announce]")].map((part) => part.textContent).join(" ");
  if (said(region) && said(region) !== said(old)) announcer.textContent = said(region);
  served.set(region.id, region.outerHTML);
  old.replaceWith(region);
  if (focused) (byId(focused.id) ?? document.querySelector("[data-next]") ?? byId("main")).focus({ preventScroll: true });
}

export function stopWatching() {
  isStopped = true;
}

export function watch() {
  // Back must show what is saved now, and not the page as it was left.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  addEventListener("popstate", () => turnedTo && turnedTo !== location.pathname + location.search && location.reload());
  const poll = async () => {
    try {
      if (!document.hidden) {
        const response = await fetch(`${document.body.dataset.root}/change-token`);
        if ((await response.json()) !== changeToken && served.size) await refresh();
        byId("offline").replaceChildren();
      }
    } catch {
      // Leaving a page cuts its requests short too.
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      const text = "The workbench is not running. All that was saved is safe. Start it again, and this page goes on.";
      if (!isStopped && !byId("offline").firstChild) byId("offline").append(make("p", "notice bad", text));
    }
    if (!isStopped) setTimeout(poll, POLL_MS);
  };
  setTimeout(poll, POLL_MS / 2);
}
