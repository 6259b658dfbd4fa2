// Dropping files in, and picking a table's sheet and columns.
import { byId, make, post } from "../common.js";
import { bundles, dropped, packed, withPaths } from "../files.js";
import { showError } from "./forms.js";
import { refresh } from "./live.js";

export function setUpDrop(zone) {
  const { address, mostMegabytes } = zone.dataset;
  let stopper = new AbortController();
  let running = 0;

  async function send(chosen) {
    const { signal } = stopper;
    const groups = bundles(chosen);
    const problems = groups.length ? [] : ["There are no files in that."];
    showError(zone);
    running += 1;
    byId("sending").hidden = false;
    for (const group of groups) {
      try {
        const { name, content } = await packed(group, Number(mostMegabytes));
        await post(`${address}?${new URLSearchParams({ name })}`, content, signal);
        await refresh();
        byId("pending").lastElementChild?.scrollIntoView({ block: "nearest" });
      } catch (error) {
        if (!signal.aborted) problems.push(group.length > 1 ? error.message : `${group[0].path}: ${error.message}`);
      }
    }
    running -= 1;
    byId("sending").hidden = running === 0;
    showError(zone, ...problems.map((text) => make("p", "", text)));
  }

  byId("sending").querySelector("button").onclick = () => {
    stopper.abort();
    stopper = new AbortController();
  };
  zone.addEventListener("change", ({ target }) => {
    const chosen = withPaths(target.files);
    // Otherwise choosing the same file again, once it is mended, would do nothing.
    target.value = "";
    if (chosen.length) send(chosen);
  });
  // A drop counts anywhere on the page, since a browser opens a file that misses the zone.
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name === "drop") send(await dropped(event.dataTransfer));
    });
  }
  document.addEventListener("change", ({ target }) => target.form?.dataset.picks && pick(target.form));
}

async function pick(form) {
  const picks = { grades: {} };
  for (const field of form.elements) {
    if (field.selectedOptions?.[0].hasAttribute("data-unset")) continue;
    if (field.dataset.trait) picks.grades[field.dataset.trait] = field.value;
    else if ("also" in field.dataset) picks.also = [...(picks.also ?? []), ...(field.checked ? [field.dataset.also] : [])];
    else picks[field.name] = field.type === "checkbox" ? field.checked : field.value;
  }
  const card = form.closest(".card");
  card.querySelector(".primary")?.setAttribute("disabled", "");
  try {
    await post(form.dataset.picks, picks);
    await refresh();
  } catch (error) {
    showError(card, make("p", "", error.message));
  }
}
