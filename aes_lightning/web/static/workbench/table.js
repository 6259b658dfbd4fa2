// Sorting, filtering and searching change the page's address, and leave the reader in place.
import { drafts } from "./forms.js";
import { refresh } from "./live.js";

const PAUSE_MS = 250;

export function setUpTable(form) {
  const field = form.elements.search;
  const remember = () => {
    const query = new URLSearchParams(location.search);
    query.delete("after");
    drafts.set(location.pathname, `${query}`);
  };
  const show = () => {
    remember();
    refresh().catch(() => {});
  };
  let timer;
  field.addEventListener("input", () => {
    const address = new URL(location);
    address.searchParams.set("search", field.value);
    address.searchParams.delete("page");
    history.replaceState(null, "", address);
    clearTimeout(timer);
    timer = setTimeout(show, PAUSE_MS);
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-in-place]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    show();
  });
  addEventListener("popstate", () => {
    field.value = new URLSearchParams(location.search).get("search") ?? "";
    show();
  });
  remember();
  if (field.value !== field.defaultValue) field.dispatchEvent(new Event("input"));
}

/** Point a link at the table as it was left. */
export function linkToTable(link) {
  link.search = drafts.get(link.pathname) ?? "";
}
