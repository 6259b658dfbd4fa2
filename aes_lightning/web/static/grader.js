"use strict";

const about = JSON.parse(document.querySelector("main").dataset.about);
const traitsByPrompt = new Map(about.traits);
const byId = (id) => document.getElementById(id);
// Only the latest request's answer is shown, so a slow one cannot stand beside another essay.
let latest = 0;
let showsPasted = false;

/** Strings among the children become text nodes, so nothing is ever read as markup. */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child !== null));
  return element;
}

const traitsOf = (prompt) => traitsByPrompt.get(prompt) ?? about.traits[0][1];
/** A score as raters write it. */
const written = (score, trait) => trait.labels[Math.round((score - trait.low) / trait.step)] ?? `${score}`;
const span = ({ low, high }, trait) => (low === null ? "" : `${written(low, trait)} to ${written(high, trait)}`);
const reason = (flag) => about.reasons[flag] ?? flag;
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

function flagName(flag) {
  return flag[0].toUpperCase() + flag.slice(1).replaceAll("_", " ");
}

function intervalMeaning() {
  if (about.coverage === null) return "";
  const share = Number((100 * about.coverage).toFixed(2));
  return `Intervals aim to hold a rater's score for ${share}% of essays like those that the scorer learned from.`;
}

/** The scale as a track, with the interval on it and a dot for the score. */
function gauge(result, trait) {
  const place = (score) => (100 * (score - trait.low)) / (trait.high - trait.low);
  const band = make("span", "band");
  const dot = make("span", "dot");
  band.style.left = `${place(result.low ?? result.score)}%`;
  band.style.right = `${100 - place(result.high ?? result.score)}%`;
  dot.style.left = `${place(result.score)}%`;
  const [low, high] = [written(trait.low, trait), written(trait.high, trait)];
  const whole = make("div", "gauge", low, make("span", "track", band, dot), high);
  whole.setAttribute("aria-hidden", "true");
  return whole;
}

function flagList(flags) {
  const items = flags.map((flag) => make("li", "", make("strong", "", `${flagName(flag)}. `), reason(flag)));
  return make("div", "flags", make("h3", "", "A person should read this essay"), make("ul", "", ...items));
}

function scoreCell(result, trait) {
  const outOf = trait.labels.length ? null : ` of ${trait.high}`;
  return make("span", "", make("strong", "", written(result.score, trait)), outOf);
}

function noteList(notes = []) {
  return notes.length ? make("ul", "note", ...notes.map((note) => make("li", "", note))) : null;
}

function oneEssay(result, prompt) {
  if (result.score === null) return [make("h2", "", "No score"), flagList(result.flags), noteList(result.notes)];
  const [main, ...further] = traitsOf(prompt);
  const rows = further.map((trait) => {
    const own = result.traits[trait.name];
    return [trait.name, scoreCell(own, trait), span(own, trait), gauge(own, trait)];
  });
  return [
    make("h2", "", main.name),
    make("p", "score", make("strong", result.label?.length > 5 ? "long" : "", written(result.score, main)), ` on a scale of ${span(main, main)}`),
    gauge(result, main),
    result.low === null
      ? make("p", "note", "The scorer has no interval for this score, so how far off it may be is not known.")
      : make("p", "", "Interval: ", make("strong", "interval", span(result, main))),
    result.low === null ? null : make("p", "note", intervalMeaning()),
    result.flags.length ? flagList(result.flags) : make("p", "clear", "No review flags."),
    noteList(result.notes),
    rows.length ? table("traits", ["Trait", "Score", "Interval", "Scale"], rows) : null,
  ];
}

function table(className, names, rows) {
  const body = make("tbody", "");
  for (const [first, ...others] of rows) {
    const name = make("th", "", first);
    name.scope = "row";
    body.append(make("tr", "", name, ...others.map((cell) => make("td", "", cell))));
  }
  const head = make("thead", "", make("tr", "", ...names.map((name) => make("th", "", name))));
  const scroller = make("div", "scroll", make("table", className, head, body));
  scroller.tabIndex = 0;
  return scroller;
}

function manyEssays({ scores, prompts, names }) {
  const who = scores.map(({ id }, index) => (names[index] && names[index] !== id ? `${names[index]} (${id})` : id));
  const further = [...new Set(scores.flatMap((result) => Object.keys(result.traits)))];
  const rows = scores.map((result, index) => {
    const [main] = traitsOf(prompts[index]);
    const score = result.score === null ? "none" : scoreCell(result, main);
    const flags = make("span", "flagged", result.flags.map(flagName).join(", "));
    const traits = further.map((name) => `${result.traits[name]?.label ?? result.traits[name]?.score ?? ""}`);
    return [who[index], score, span(result, main), flags, ...traits];
  });
  const flags = [...new Set(scores.flatMap((result) => result.flags))];
  const flagged = scores.filter((result) => result.flags.length).length;
  const legend = flagList(flags);
  legend.firstChild.textContent = `A person should read ${counted(flagged, "essay")}`;
  const notes = scores.flatMap(({ notes }, index) => (notes ? [`${who[index]}: ${notes.join(" ")}`] : []));
  return [
    flagged ? legend : make("p", "clear", "No review flags."),
    table("essays", ["Id", "Score", "Interval", "Flags", ...further], rows),
    make("p", "note", intervalMeaning()),
    notes.length ? make("h3", "", "Set aside or not read") : null,
    noteList(notes),
  ];
}

function ofFile(answer, name) {
  const link = make("a", "button", "Download the scores (CSV)");
  link.href = URL.createObjectURL(new Blob([answer.csv], { type: "text/csv" }));
  link.download = `${name.replace(/\.[^.]*$/, "")}-scores.csv`;
  // The file's notes repeat those of its essays, which are shown with each.
  const shown = answer.scores.flatMap((result) => result.notes ?? []);
  const ofTheFile = answer.notes.filter((note) => !shown.some((own) => note.endsWith(own)));
  return [
    make("div", "bar", make("h2", "", `${name}: ${counted(answer.scores.length, "essay")}`), link),
    ...(answer.scores.length === 1 ? oneEssay(answer.scores[0], answer.prompts[0]) : manyEssays(answer)),
    ofTheFile.length ? make("h3", "", "How the file was read") : null,
    noteList(ofTheFile),
  ];
}

function show(status, parts = [], error = null) {
  const link = byId("result").querySelector("a[download]");
  if (link) URL.revokeObjectURL(link.href);
  byId("status").textContent = status;
  byId("result").replaceChildren(...parts.filter((part) => part !== null));
  byId("error").replaceChildren(...(error === null ? [] : [make("p", "error", error)]));
}

async function post(address, type, body) {
  if (body.size > about.mostMegabytes * 1e6) {
    throw new Error(`This is past the limit of ${about.mostMegabytes} MB.`);
  }
  const response = await fetch(address, { method: "POST", headers: { "Content-Type": type }, body }).catch(() => {
    throw new Error("It could not be sent. Check that the grader is running, and choose any file again.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `The grader answered with status ${response.status}.`);
  return answer;
}

function onSubmit(form, ask) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const own = ++latest;
    showsPasted = form === byId("paste");
    const chooser = byId("prompt");
    if (chooser && !chooser.value && !form.elements.prompt?.value.trim()) {
      show("", [], `Choose the prompt${showsPasted ? "" : ", or name the prompt column"}.`);
      chooser.focus();
      return;
    }
    show("Scoring…");
    const [parts, error] = await ask(chooser?.value || null).then(
      (answer) => [answer, null],
      (failure) => [[], failure.message.replace(/^essays\[0\]/, "The essay")],
    );
    if (own !== latest) return;
    show("", parts, error);
    if (error?.includes("in the field")) byId("columns").open = true;
    // On a phone this also brings it into view.
    byId("answer").focus();
  });
}

onSubmit(byId("paste"), async (prompt) => {
  const essays = [{ id: "1", text: byId("essay").value, prompt }];
  const answer = await post("score", "application/json", new Blob([JSON.stringify({ essays })]));
  return oneEssay(answer.scores[0], prompt);
});

onSubmit(byId("upload"), async (prompt) => {
  const [file] = byId("file").files;
  const query = new URLSearchParams(new FormData(byId("upload")));
  query.set("name", file.name);
  query.set("prompt_name", prompt ?? "");
  return ofFile(await post(`score-file?${query}`, "application/octet-stream", file), file.name);
});

// A score must not stay beside an essay or a prompt that it is not of.
for (const field of [byId("essay"), byId("prompt")]) {
  field?.addEventListener("input", () => {
    if (!showsPasted) return;
    latest += 1;
    show("The score will appear here.");
  });
}
