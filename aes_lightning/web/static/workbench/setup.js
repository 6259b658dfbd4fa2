// An assignment's settings, with a row for each thing that is graded.
import { byId, make, post } from "../common.js";
import { drafts, showError, submit } from "./forms.js";
import { setUpRubrics } from "./rubrics.js";

const NUMBERS = ["low", "high", "step"];

export function setUpSetup(form) {
  const { address, version, startFrom, kind } = form.dataset;
  const key = `${address} ${version} ${startFrom} ${kind}`;
  const rows = byId("criteria");
  const fieldsOf = (row) => Object.fromEntries([...row.querySelectorAll("[data-field]")].map((field) => [field.dataset.field, field]));
  const plain = ["name", "task", "model_answer", "source", "language", "pass_mark", "model"];

  const isSummed = form.elements.is_summed;
  const levelOf = (line) => Object.fromEntries([...line.querySelectorAll("[data-level]")].map((field) => [field.dataset.level, field.value]));

  function criterionOf(row) {
    const fields = fieldsOf(row);
    const about = { was: row.dataset.was, name: fields.name.value };
    const isMain = row === rows.firstElementChild;
    if (isMain && isSummed.checked) return { ...about, labels: [], levels: [] };
    about.weight = isSummed.checked ? fields.weight.value : 0;
    about.levels = [...row.querySelectorAll(".rubric-level")].map(levelOf);
    if (fields.kind.value === "numbers") return { ...about, labels: [], ...Object.fromEntries(NUMBERS.map((name) => [name, fields[name].value])) };
    // A rubric's own words may have commas in them.
    const typed = () => fields.labels.value.split(",").map((label) => label.trim()).filter(Boolean);
    const given = JSON.parse(row.dataset.labels);
    return { ...about, labels: fields.labels.value === given.join(", ") ? given : typed() };
  }

  /** Show only the fields that count, and what the traits add up to. */
  function showFields() {
    const [main, ...others] = rows.children;
    if (!others.length) isSummed.checked = false;
    byId("summing").hidden = !others.length;
    for (const row of rows.children) {
      const fields = fieldsOf(row);
      const isTotal = row === main && isSummed.checked;
      const hasNumbers = fields.kind.value === "numbers";
      const parts = [
        [fields.kind.parentElement, !isTotal && kind !== "question"],
        [row.querySelector(".numbers"), !isTotal && hasNumbers],
        [row.querySelector(".labels"), !isTotal && !hasNumbers],
        [row.querySelector(".weight"), row !== main && isSummed.checked],
        [row.querySelector(".rubric-levels"), !isTotal],
        [row.querySelector(".sum"), isTotal],
      ];
      for (const [part, isShown] of parts) {
        part.hidden = !isShown;
        for (const field of part.querySelectorAll("input, textarea")) field.disabled = !isShown;
      }
    }
    const most = others.map(criterionOf).reduce((sum, one) => sum + one.weight * (one.labels.length || one.high), 0);
    main.querySelector(".sum").textContent = `It is worked out for you, out of ${Number(most.toFixed(6))}.`;
  }
  const setupOf = () => ({
    ...Object.fromEntries(plain.map((name) => [name, form.elements[name].value])),
    criteria: [...rows.children].map(criterionOf),
  });
  const mapping = byId("mapping");
  function remember() {
    showFields();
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

  function addLevel(row, level) {
    const line = byId("level").content.firstElementChild.cloneNode(true);
    for (const field of line.querySelectorAll("[data-level]")) field.value = level[field.dataset.level] ?? "";
    line.querySelector("button").onclick = () => {
      line.remove();
      row.querySelector("[value=add]").focus();
      remember();
    };
    row.querySelector(".rubric-levels > div").append(line);
    return line;
  }

  function addRow({ was, levels = [], ...criterion }) {
    const row = byId("criterion").content.firstElementChild.cloneNode(true);
    const fields = fieldsOf(row);
    row.dataset.was = was ?? criterion.name;
    row.dataset.labels = JSON.stringify(criterion.labels);
    const isMain = !rows.children.length;
    const labels = criterion.labels.join(", ");
    const weight = isSummed.checked ? (criterion.weight ?? 1) : 1;
    for (const [name, value] of Object.entries({ low: 1, high: 4, step: 1, ...criterion, labels, weight })) fields[name].value = value;
    fields.kind.value = labels || "numbers";
    if (!fields.kind.value) fields.kind.value = "words";
    fields.kind.oninput = () => (fields.labels.value = ["numbers", "words"].includes(fields.kind.value) ? "" : fields.kind.value);
    for (const level of levels) addLevel(row, level);
    row.querySelector(".rubric-levels").open = levels.length > 0;
    row.querySelector("[value=add]").onclick = () => addLevel(row, {}).querySelector("input").focus();
    row.querySelector("legend").textContent = isMain ? "The main grade" : "A trait";
    row.querySelector("[value=remove]").hidden = isMain;
    row.querySelector("[value=remove]").onclick = () => {
      row.remove();
      byId("add-trait").focus();
      remember();
    };
    rows.append(row);
    return fields;
  }

  function showCriteria(criteria) {
    rows.replaceChildren();
    isSummed.checked = criteria.slice(1).some(({ weight }) => Number(weight));
    criteria.forEach(addRow);
    showFields();
  }

  const setup = drafts.get(key) ?? JSON.parse(form.dataset.setup);
  // Whatever was typed before this script ran stays.
  for (const name of plain) form.elements[name].value ||= setup[name] ?? "";
  for (const name of ["model_answer", "source"]) form.elements[name].closest("details").open ||= Boolean(form.elements[name].value);
  showCriteria(setup.criteria);
  byId("source").querySelector("[type=file]").onchange = async ({ target }) => {
    const [files, { source }] = [[...target.files], form.elements];
    target.value = "";
    showError(byId("source"));
    for (const file of files) {
      await post(`${document.body.dataset.root}/sources?name=${encodeURIComponent(file.name)}`, file).then(
        ({ text }) => (source.value = `${source.value}\n\n${text}`.trim()),
        (error) => showError(byId("source"), error.message),
      );
    }
    remember();
  };
  setUpRubrics(byId("rubric"), (criteria) => {
    showCriteria(criteria);
    remember();
  });
  byId("add-trait").onclick = () => {
    const last = criterionOf(rows.lastElementChild);
    addRow({ ...last, name: "", was: "", levels: last.levels.map((level) => ({ ...level, descriptor: "" })) }).name.focus();
    showFields();
  };
  form.addEventListener("input", ({ target }) => mapping.contains(target) || remember());
  form.addEventListener("submit", () =>
    submit(form, async () => {
      const typed = setupOf();
      const was = typed.criteria.map((criterion) => criterion.was);
      const answer = await post(address, { setup: typed, version, start_from: startFrom || null, is_quiz: kind === "quiz", was, answers: answers() });
      if (answer.questions) return ask(answer.questions);
      drafts.drop(key);
      return answer.go;
    }),
  );
}
