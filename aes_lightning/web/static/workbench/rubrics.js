// Bringing a rubric into the settings: from a file, from pasted text, or from those kept.
import { byId, make, post } from "../common.js";
import { showError } from "./forms.js";

/** `take` is given the criteria of the rubric that was chosen. */
export function setUpRubrics(part, take) {
  const address = `${document.body.dataset.root}/rubrics`;

  async function attempt(action) {
    showError(part);
    byId("rubric-notes").replaceChildren();
    await action().catch((error) => showError(part, error.message));
  }
  const bring = (path, body) =>
    attempt(async () => {
      const { criteria, notes } = await post(`${address}${path}`, body);
      take(criteria);
      const lines = [`Check the rubric below: ${criteria.map(({ name }) => name).join(", ")}. You can change any of it.`, ...notes];
      byId("rubric-notes").append(make("div", "notice", ...lines.map((line) => make("p", "", line))));
    });

  part.querySelector("[type=file]").onchange = ({ target }) => {
    const [file] = target.files;
    if (file) bring(`?name=${encodeURIComponent(file.name)}`, file);
    target.value = "";
  };
  byId("read-pasted").onclick = () => bring("?name=pasted.txt", new Blob([part.querySelector("textarea").value]));
  for (const row of part.querySelectorAll("[data-rubric]")) {
    row.querySelector("[value=use]").onclick = () => bring(`/${row.dataset.rubric}`, {});
    row.querySelector("[value=delete]").onclick = () =>
      confirm("Delete this rubric? The assignments that use it keep it.") && attempt(() => post(`${address}/${row.dataset.rubric}/delete`, {}).then(() => row.remove()));
  }
}
