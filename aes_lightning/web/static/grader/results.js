// What the grader's page shows of an answer.
import { direction, make } from "../common.js";
import { workbook } from "./workbook.js";

let about;
/** Set the scorer on whose scales the results that follow are shown. */
export const useScorer = (description) => (about = description);

const traitsOf = (prompt) => new Map(about.traits).get(prompt) ?? about.traits[0][1];
/** Write a score as raters write it. */
const written = (score, trait) => trait.labels[Math.round((score - trait.low) / trait.step)] ?? `${score}`;
const span = ({ low, high }, trait) => (low === null ? "" : `${written(low, trait)} to ${written(high, trait)}`);
const reason = (flag) => about.reasons[flag] ?? flag;
const hasConcern = (result) => result.flags.includes("concern");
const otherFlags = (result) => result.flags.filter((flag) => flag !== "concern");
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

function flagName(flag) {
  return flag[0].toUpperCase() + flag.slice(1).replaceAll("_", " ");
}

function intervalMeaning() {
  if (about.coverage === null) return "";
  const share = Number((100 * about.coverage).toFixed(2));
  return `Intervals aim to hold a rater's score for ${share}% of essays like those that the scorer learned from.`;
}

/** Draw the scale as a track, with the interval on it and a dot for the score. */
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
  return make("div", "notice warn flags", make("h3", "", "A person should read this essay"), make("ul", "", ...items));
}

/** Show the marked passages of the essays that have any. `who` names each essay, if there are several. */
function concernList(scores, who = []) {
  const items = scores.flatMap(({ concerns = [] }, index) =>
    concerns.map((passage) => make("li", "", who[index] ? make("strong", "", make("bdi", "", who[index]), ": ") : null, make("mark", "", passage))),
  );
  if (!items.length) return null;
  const essays = scores.length === 1 ? "this essay" : counted(scores.filter(hasConcern).length, "essay");
  const parts = [make("p", "", "A passage may say that someone is at risk."), make("ul", "", ...items), make("p", "note", about.promise)];
  return make("div", "notice bad flags concerns", make("h3", "", `Read ${essays} at once`), ...parts);
}

function unscreenedNotice(scores, who = []) {
  const missed = scores.flatMap(({ screened }, index) => (screened === false ? [who[index]] : []));
  if (!missed.length) return null;
  const which = missed.length < scores.length ? missed.join(", ") : scores.length === 1 ? "this essay" : "all these essays";
  return make("p", "notice unscreened", `Not screened for concerns, as the screen reads only English: ${which}.`);
}

function scoreCell(result, trait) {
  const outOf = trait.labels.length ? null : ` of ${trait.high}`;
  return make("span", "", make("strong", "", written(result.score, trait)), outOf);
}

function noteList(notes = []) {
  return notes.length ? make("ul", "note", ...notes.map((note) => make("li", "", note))) : null;
}

function pointList(points = []) {
  const items = points.map(({ text, marks, words }) => make("li", "", make("strong", "", `${text} (${marks}): `), make("q", "", words)));
  return items.length ? make("ul", "note points", ...items) : null;
}

export function oneEssay(result, prompt, doubt = "") {
  if (result.score === null) return [concernList([result]), make("h2", "", "No score"), flagList(otherFlags(result)), noteList(result.notes)];
  const [main, ...further] = traitsOf(prompt);
  const rows = further.map((trait) => {
    const ofTrait = result.traits[trait.name];
    return [trait.name, scoreCell(ofTrait, trait), span(ofTrait, trait), gauge(ofTrait, trait)];
  });
  return [
    concernList([result]),
    make("h2", "", main.name),
    about.prompts.length ? make("p", "note", `Prompt: ${prompt}`) : null,
    make("p", "score", make("strong", result.label?.length > 5 ? "long" : "", written(result.score, main)), ` on a scale of ${span(main, main)}`),
    gauge(result, main),
    result.low === null
      ? make("p", "note", "The scorer has no interval for this score, so how far off it may be is not known.")
      : make("p", "", "Interval: ", make("strong", "interval", span(result, main))),
    result.low === null ? null : make("p", "note", intervalMeaning()),
    doubt ? make("p", "notice warn", doubt) : null,
    otherFlags(result).length ? flagList(otherFlags(result)) : null,
    result.flags.length || doubt ? null : make("p", "notice", "No review flags."),
    result.points ? make("h3", "", "Marking points that it makes") : null,
    pointList(result.points),
    unscreenedNotice([result]),
    noteList(result.notes),
    rows.length ? table("traits", ["Trait", "Score", "Interval", "Scale"], rows) : null,
  ];
}

function table(className, names, rows) {
  const body = make("tbody", "");
  for (const [first, ...others] of rows) {
    const name = make("th", "", first);
    name.scope = "row";
    name.dir = "auto";
    body.append(make("tr", "", name, ...others.map((cell) => make("td", "", cell))));
  }
  const head = make("thead", "", make("tr", "", ...names.map((name) => make("th", "", name))));
  const scroller = make("div", "scroll", make("table", className, head, body));
  scroller.tabIndex = 0;
  return scroller;
}

function manyEssays({ scores, prompts, names, doubts }, hasIds) {
  const who = scores.map(({ id }, index) => (!names[index] || names[index] === id ? id : hasIds ? `${names[index]} (${id})` : names[index]));
  const further = [...new Set(scores.flatMap((result) => Object.keys(result.traits)))];
  const hasPrompts = about.prompts.length && new Set(prompts).size > 1;
  const warnings = scores.map((result, index) => [...result.flags.map(flagName), doubts[index]].filter(Boolean));
  const rows = scores.map((result, index) => {
    const [main] = traitsOf(prompts[index]);
    const score = result.score === null ? "none" : scoreCell(result, main);
    const traits = further.map((name) => `${result.traits[name]?.label ?? result.traits[name]?.score ?? ""}`);
    // Warnings go beneath the name, where no screen is too narrow to show them.
    const student = make("span", "", make("span", "who", who[index]), ...warnings[index].map((text) => make("span", "flagged", text)), pointList(result.points));
    return [student, score, span(result, main), ...(hasPrompts ? [prompts[index] ?? ""] : []), ...traits];
  });
  const urgency = (index) => (hasConcern(scores[index]) ? 2 : Math.min(warnings[index].length, 1));
  const [urgent, doubted, rest] = [2, 1, 0].map((level) => rows.filter((_, index) => urgency(index) === level));
  const flagged = [...urgent, ...doubted];
  const legend = flagList([...new Set(scores.flatMap((result) => result.flags))]);
  legend.firstChild.textContent = `A person should read ${counted(flagged.length, "essay")}, listed first`;
  const notes = scores.flatMap(({ notes }, index) => (notes ? [`${who[index]}: ${notes.join(" ")}`] : []));
  const headings = ["Essay", "Score", "Interval", ...(hasPrompts ? ["Prompt"] : []), ...further];
  return [
    concernList(scores, who),
    about.prompts.length && !hasPrompts ? make("p", "note", `Prompt: ${prompts[0]}`) : null,
    flagged.length ? legend : make("p", "notice", "No review flags."),
    unscreenedNotice(scores, who),
    table("essays", headings, [...flagged, ...rest]),
    make("p", "note", intervalMeaning()),
    notes.length ? make("h3", "", "Set aside or not read") : null,
    noteList(notes),
  ];
}

function download(text, name, content) {
  const link = make("a", "button", text);
  link.href = URL.createObjectURL(content);
  link.download = name;
  return link;
}

/** Show a file's results. The second argument has the file's `name`, its `sheet` if it has several, and whether it `hasIds`. */
export function ofFile(answer, { name, sheet, hasIds }) {
  const stem = `${name.replace(/\.[^.]*$/, "")}-scores`;
  const links = [
    download("Download CSV", `${stem}.csv`, new Blob([answer.csv], { type: "text/csv" })),
    download("Download XLSX", `${stem}.xlsx`, workbook(answer.table)),
  ];
  // The file's notes repeat those of its essays, which are shown with each.
  const shown = answer.scores.flatMap((result) => result.notes ?? []);
  const ofTheFile = answer.notes.filter((note) => !shown.some((essayNote) => note.endsWith(essayNote)));
  const title = `${name}${sheet ? `, sheet ${sheet}` : ""}: ${counted(answer.scores.length, "essay")}`;
  return [
    make("div", "bar", make("h2", "", title), make("div", "actions", ...links)),
    answer.prompt_note ? make("p", "notice prompts", answer.prompt_note) : null,
    ...(answer.scores.length === 1 ? oneEssay(answer.scores[0], answer.prompts[0], answer.doubts[0]) : manyEssays(answer, hasIds)),
    ofTheFile.length ? make("h3", "", "How the file was read") : null,
    noteList(ofTheFile),
  ];
}

const MOST_MARKED = 3;

export function explanationOf({ base, raw, reasons, text, sentences }, prompt) {
  const [main] = traitsOf(prompt);
  const decimals = main.high - main.low <= 20 ? 2 : 1;
  const counts = ({ points }) => Number(points.toFixed(decimals)) !== 0;
  const tone = (points) => (points > 0 ? "up" : "down");
  const rows = reasons.filter(counts).map(({ name, points, evidence }) => [
    make("span", "", flagName(name), make("span", "note", evidence)),
    make("span", tone(points), `${points > 0 ? "+" : "\u2212"}${Math.abs(points).toFixed(decimals)}`),
  ]);
  const ranked = sentences.filter(counts).sort((one, other) => one.points - other.points);
  const most = Math.min(MOST_MARKED, Math.max(Math.floor(sentences.length / 3), 1));
  const marked = ranked.filter(({ points }, place) => (points < 0 ? place < most : place >= ranked.length - most));
  // The server counts characters, where a string's own indexes count some of them twice.
  const characters = [...text];
  const essay = make("p", "essay");
  essay.dir = direction(text);
  if (about.language) essay.lang = about.language;
  let reached = 0;
  for (const { start, end, points } of marked.sort((one, other) => one.start - other.start)) {
    const verdict = make("span", "unseen", points > 0 ? " (helped)" : " (hurt)");
    essay.append(characters.slice(reached, start).join(""), make("mark", tone(points), characters.slice(start, end).join(""), verdict));
    reached = end;
  }
  essay.append(characters.slice(reached).join(""));
  const legend = ["The essay as the scorer read it. The sentences that ", make("mark", "up", "helped"), " or ", make("mark", "down", "hurt"), " most are marked."];
  return [
    make("h3", "", "Why this score"),
    table("reasons", ["Reason", "Points"], [["A typical essay", base.toFixed(decimals)], ...rows, ["This essay", raw.toFixed(decimals)]]),
    make("p", "note", ...legend),
    essay,
  ];
}
