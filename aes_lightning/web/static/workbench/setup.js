// An assignment's settings, with a row for each thing that is graded.
import { byId, post } from "../common.js";
import { drafts, submit } from "./forms.js";

const NUMBERS = ["low", "high", "step"];

export function setUpSetup(form) {
  const { address, version, startFrom } = form.dataset;
  const key = `${address} ${version} ${startFrom}`;
  const rows = byId("criteria");
  const fieldsOf = (row) => Object.fromEntries([...row.querySelectorAll("[data-field]")].map((field) => [field.dataset.field, field]));
  const plain = ["name", "task", "language", "pass_mark", "model"];

  function criterionOf(row) {
    const fields = fieldsOf(row);
    if (fields.kind.value === "numbers") return { labels: [], ...Object.fromEntries(["name", ...NUMBERS].map((name) => [name, fields[name].value])) };
    return { name: fields.name.value, labels: fields.labels.value.split(",").map((label) => label.trim()).filter(Boolean) };
  }
  const setupOf = () => ({
    ...Object.fromEntries(plain.map((name) => [name, form.elements[name].value])),
    criteria: [...rows.children].map(criterionOf),
  });
  const remember = () => drafts.set(key, setupOf());

  function addRow(criterion) {
    const row = byId("criterion").content.firstElementChild.cloneNode(true);
    const fields = fieldsOf(row);
    const isMain = !rows.children.length;
    const labels = criterion.labels.join(", ");
    for (const [name, value] of Object.entries({ low: 1, high: 4, step: 1, ...criterion, labels })) fields[name].value = value;
    fields.kind.value = labels || "numbers";
    if (!fields.kind.value) fields.kind.value = "words";
    const showScale = () => {
      const hasNumbers = fields.kind.value === "numbers";
      row.querySelector(".numbers").hidden = !hasNumbers;
      row.querySelector(".labels").hidden = fields.labels.disabled = hasNumbers;
      for (const name of NUMBERS) fields[name].disabled = !hasNumbers;
    };
    fields.kind.oninput = () => {
      fields.labels.value = ["numbers", "words"].includes(fields.kind.value) ? "" : fields.kind.value;
      showScale();
    };
    showScale();
    row.querySelector("legend").textContent = isMain ? "The main grade" : "A trait";
    row.querySelector("button").hidden = isMain;
    row.querySelector("button").onclick = () => {
      row.remove();
      byId("add-trait").focus();
      remember();
    };
    rows.append(row);
    return fields;
  }

  const setup = drafts.get(key) ?? JSON.parse(form.dataset.setup);
  // Whatever was typed before this script ran stays.
  for (const name of plain) form.elements[name].value ||= setup[name] ?? "";
  setup.criteria.forEach(addRow);
  byId("add-trait").onclick = () => addRow({ ...criterionOf(rows.lastElementChild), name: "" }).name.focus();
  form.addEventListener("input", remember);
  form.addEventListener("submit", () =>
    submit(form, async () => {
      const answer = await post(address, { setup: setupOf(), version, start_from: startFrom || null });
      drafts.drop(key);
      return answer.go;
    }),
  );
}
