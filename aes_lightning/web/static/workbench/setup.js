// An assignment's settings, with a row for each thing that is graded.
import { byId, make, post } from "../common.js";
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
    const { was } = row.dataset;
    if (fields.kind.value === "numbers") return { was, labels: [], ...Object.fromEntries(["name", ...NUMBERS].map((name) => [name, fields[name].value])) };
    return { was, name: fields.name.value, labels: fields.labels.value.split(",").map((label) => label.trim()).filter(Boolean) };
  }
  const setupOf = () => ({
    ...Object.fromEntries(plain.map((name) => [name, form.elements[name].value])),
    criteria: [...rows.children].map(criterionOf),
  });
  const mapping = byId("mapping");
  function remember() {
    drafts.set(key, setupOf());
    // Its questions were about the settings as they stood.
    mapping.hidden = true;
  }

  /** Ask what each grade on the old scale becomes. */
  function ask(questions) {
    const parts = questions.map(({ trait, becomes, options, grades }) => {
      const part = make("fieldset", "", make("legend", "", becomes && becomes !== trait ? `${trait}, now ${becomes}` : trait));
      part.dataset.was = trait;
      if (!becomes) part.append(make("p", "notice warn", "It is no longer graded, so its grades are dropped. Each essay's history keeps them."));
      else {
        const fields = grades.map(([old, essays, proposal]) => {
          const list = make("select", "", ...options.map((option) => new Option(option, option, false, option === proposal)));
          list.dataset.old = old;
          const whose = essays ? `${essays} ${essays === 1 ? "essay" : "essays"}` : "the pass mark";
          return make("label", "", `${old} becomes `, make("span", "optional", `(${whose})`), list);
        });
        part.append(make("div", "fields", ...fields));
      }
      return part;
    });
    const note = make("p", "faint", "Check what each grade becomes, and save again. Issued grades, and the pass mark unless you retyped it, change too.");
    mapping.replaceChildren(make("h2", "", "Essays have grades on the old scale"), note, ...parts);
    mapping.hidden = false;
    mapping.focus();
  }
  const answersIn = (part) => Object.fromEntries([...part.querySelectorAll("select")].map((list) => [list.dataset.old, list.value]));
  const answers = () => (mapping.hidden ? null : Object.fromEntries([...mapping.querySelectorAll("fieldset")].map((part) => [part.dataset.was, answersIn(part)])));

  function addRow({ was, ...criterion }) {
    const row = byId("criterion").content.firstElementChild.cloneNode(true);
    const fields = fieldsOf(row);
    row.dataset.was = was ?? criterion.name;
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
  byId("add-trait").onclick = () => addRow({ ...criterionOf(rows.lastElementChild), name: "", was: "" }).name.focus();
  form.addEventListener("input", ({ target }) => mapping.contains(target) || remember());
  form.addEventListener("submit", () =>
    submit(form, async () => {
      const typed = setupOf();
      const was = typed.criteria.map((criterion) => criterion.was);
      const answer = await post(address, { setup: typed, version, start_from: startFrom || null, was, answers: answers() });
      if (answer.questions) return ask(answer.questions);
      drafts.drop(key);
      return answer.go;
    }),
  );
}
