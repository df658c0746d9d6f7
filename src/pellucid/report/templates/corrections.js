// A reader's corrections: kept by the browser, and saved as a copy of the page or as a CSV. It mirrors core/corrections.py.
const untouched = document.documentElement.cloneNode(true);
const saved = JSON.parse(byId("saved").textContent);
const storeKey = `pellucid ${data.key} ${saved.copy}`;
let undone = saved.marks;

// A notebook's frame, or a private window, has no storage. The page then works without it.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

// Another tab may have changed them, so they are read before each change.
function loadMarks() {
  const kept = withStorage((store) => JSON.parse(store.getItem(storeKey)));
  if (kept) setMarks(kept);
}

function setMarks(given) {
  marks.clear();
  for (const [at, mark] of Object.entries(given)) if (data.evidence[at]?.choices[mark]) marks.set(Number(at), mark);
}

function flipBy(now, [gainer, loser]) {
  const lead = (effects) => effects[gainer] - effects[loser];
  const gain = (at, mark) => lead(effectsOf(at, mark)) - lead(now.effects[at]);
  const useful = data.evidence.map(({ choices }, at) => [...choices.keys()].filter((mark) => gain(at, mark) > 0).sort((a, b) => gain(at, a) - gain(at, b)));
  const most = (at) => gain(at, useful[at].at(-1));
  const chosen = new Map();
  const outcome = (...more) => decide(new Map([...marks, ...chosen, ...more]));
  for (const at of [...useful.keys()].filter((at) => useful[at].length).sort((a, b) => most(b) - most(a))) {
    chosen.set(at, useful[at].at(-1));
    if (outcome().chosen === now.chosen) continue;
    for (const eased of [...chosen.keys()].reverse()) chosen.set(eased, useful[eased].find((mark) => outcome([eased, mark]).chosen !== now.chosen));
    return { moves: [...chosen], headline: outcome().headline };
  }
  return null;
}

function flipInWords(now) {
  const [flip] = now.waysOut.map((way) => flipBy(now, way)).filter(Boolean).sort((a, b) => a.moves.length - b.moves.length);
  if (!flip) return now.waysOut.length ? "No correction of the concepts would change this decision." : "";
  const moves = flip.moves.map(([at, mark]) => `mark ${data.evidence[at].name} ${data.evidence[at].choices[mark].words}`);
  return `The smallest change that would make it ${flip.headline}: ${moves.join("; ")}.`;
}

function drawCorrections(now) {
  byId("changed").hidden = marks.size === 0;
  byId("unchanged").hidden = marks.size > 0;
  byId("whose").textContent = marks.size ? "Reader's score" : "Score";
  byId("prediction").textContent = now.headline;
  byId("chances").textContent = now.details;
  byId("redo").hidden = marks.size > 0 || !Object.keys(undone).length;
  for (const row of rows.filter((row) => row.querySelector("select"))) {
    const mark = marks.get(Number(row.dataset.part));
    row.querySelector("select").selectedIndex = (mark ?? -1) + 1;
    row.classList.toggle("marked", mark !== undefined);
  }
  const sentences = [...marks].sort(([one], [other]) => one - other).map(([at, mark]) => {
    const { name, scored, choices } = data.evidence[at];
    return scored === choices[mark].words ? `The reader agrees that ${name} is ${scored}.` : `The reader changed ${name} from ${scored} to ${choices[mark].words}.`;
  });
  byId("marks").textContent = marks.size ? `${sentences.join(" ")} The model's own score is ${signed(decide(new Map()).score)}.` : "";
  byId("flip").textContent = flipInWords(now);
}

function changeMarks(change) {
  loadMarks();
  change();
  withStorage((store) => store.setItem(storeKey, JSON.stringify(Object.fromEntries(marks))));
  draw();
}

function download(ending, type, text) {
  const name = `${data.id.replace(/[^\p{L}\p{N}_-]+/gu, "_")}-${ending}`;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text], { type })), download: name }).click();
}

function savePage() {
  const copy = untouched.cloneNode(true);
  copy.querySelector("#saved").textContent = JSON.stringify({ copy: String(Date.now()), marks: Object.fromEntries(marks) });
  copy.querySelector("nav")?.remove(); // its links lead nowhere from another folder
  download("corrected.html", "text/html", `<!doctype html>\n${copy.outerHTML}`);
}

function saveTable() {
  // An apostrophe keeps a spreadsheet from running text as a formula.
  const cell = (text) => `"${text.replace(/^(?=\s*[=+@-].)(?!-?[\d.]+$)/, "'").replaceAll('"', '""')}"`;
  const concepts = [...data.evidence.entries()].filter(([, item]) => item.choices.length);
  const lines = [
    ["id", ...concepts.map(([, item]) => item.column)],
    [data.id, ...concepts.map(([at, item]) => item.choices[marks.get(at)]?.words ?? "")],
  ];
  download("corrections.csv", "text/csv", lines.map((line) => `${line.map(cell).join(",")}\r\n`).join(""));
}

setMarks(saved.marks);
loadMarks();
for (const row of rows) {
  const at = Number(row.dataset.part);
  row.querySelector("select")?.addEventListener("change", ({ target }) => {
    const mark = target.selectedIndex - 1;
    changeMarks(() => (mark < 0 ? marks.delete(at) : marks.set(at, mark)));
  });
}
byId("reset").addEventListener("click", () => changeMarks(() => {
  if (marks.size) undone = Object.fromEntries(marks);
  marks.clear();
}));
byId("redo").addEventListener("click", () => changeMarks(() => setMarks(undone)));
addEventListener("storage", () => {
  loadMarks();
  draw();
});
byId("save-page").addEventListener("click", savePage);
byId("save-csv").addEventListener("click", saveTable);
redraws.push(drawCorrections);
