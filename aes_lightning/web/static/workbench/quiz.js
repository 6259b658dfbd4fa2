// The form in which the teacher checks a quiz's columns. Its part of the page may be replaced at any time.
import { post } from "../common.js";
import { drafts, submit } from "./forms.js";

const columnsOf = (form) => [...form.querySelectorAll("[data-column]")];
const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const typedIn = (column) => Object.fromEntries([...column.elements].map((field) => [field.name, valueOf(field)]));

function said(column) {
  const { question = "new", is_question: isTicked = true, high, ...rest } = typedIn(column);
  return { ...rest, name: column.dataset.column, high: high || null, is_question: isTicked && question !== "none", question: Number(question) || null };
}

/** Put back what was typed, and show each column's fields only where they count. */
function restore() {
  for (const form of document.querySelectorAll("[data-quiz]")) {
    const draft = drafts.get(form.dataset.quiz) ?? {};
    for (const column of columnsOf(form)) {
      for (const field of column.elements) {
        const value = draft[column.dataset.key]?.[field.name] ?? valueOf(field);
        if (value !== valueOf(field)) field[field.type === "checkbox" ? "checked" : "value"] = value;
      }
      const { is_question: isQuestion, question } = said(column);
      column.querySelector(".if-new").hidden = !isQuestion || question !== null;
      column.elements.high.required = isQuestion && question === null;
      column.querySelector(".if-question")?.toggleAttribute("hidden", !isQuestion);
    }
  }
}

export function setUpQuizzes(pending) {
  restore();
  new MutationObserver(restore).observe(pending.parentElement, { childList: true });
  document.addEventListener("input", ({ target }) => {
    const address = target.form?.dataset.quiz;
    if (!address) return;
    // A column's name changes when a missing question is put in before it.
    const column = target.closest("[data-column]").dataset.key;
    const draft = drafts.get(address) ?? {};
    drafts.set(address, { ...draft, [column]: { ...draft[column], [target.name]: valueOf(target) } });
    restore();
  });
  document.addEventListener("submit", ({ target: form }) => {
    if (!form.dataset.quiz) return;
    submit(form, async () => {
      await post(form.dataset.quiz, { version: form.dataset.version, columns: columnsOf(form).map(said) });
      drafts.drop(form.dataset.quiz);
    });
  });
}
