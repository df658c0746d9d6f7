// A reader's corrections: kept by the browser, and saved as a copy of the page or as a CSV.
const untouched = document.documentElement.cloneNode(true);
const saved = JSON.parse(byId("saved").textContent);
const storeKey = `pellucid ${data.key} ${saved.copy}`;

// A notebook's frame, or a private window, has no storage. The page then works without it.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function smallestFlip(now) {
  let fewest = null;
  for (const rival of [...data.classes.keys()].filter((label) => label !== now.chosen)) {
    const lead = (effects) => effects[rival] - effects[now.chosen];
    const moves = data.evidence.map(({ choices }, at) => {
      const gains = choices.map((choice) => lead(choice.effects) - lead(now.effects[at]));
      return { at, mark: gains.indexOf(Math.max(...gains)), gain: Math.max(...gains) };
    });
    const tried = new Map(marks);
    const useful = moves.filter((move) => move.gain > 0).sort((a, b) => b.gain - a.gain);
    const last = useful.findIndex((move) => decide(tried.set(move.at, move.mark)).chosen !== now.chosen);
    if (last >= 0 && (!fewest || last + 1 < fewest.moves.length)) fewest = { moves: useful.slice(0, last + 1), chosen: decide(tried).chosen };
  }
  return fewest;
}

function drawCorrections(now) {
  byId("changed").hidden = marks.size === 0;
  byId("unchanged").hidden = marks.size > 0;
  byId("whose").textContent = marks.size ? "Reader's score" : "Score";
  byId("prediction").textContent = data.classes[now.chosen];
  byId("chances").textContent = binary
    ? `probability of ${data.classes[1]} ${percent(now.probabilities[1])}`
    : data.classes.map((name, label) => `${name} ${percent(now.probabilities[label])}`).join(", ");
  for (const row of rows.filter((row) => row.querySelector("select"))) {
    const mark = marks.get(Number(row.dataset.part));
    row.querySelector("select").selectedIndex = (mark ?? -1) + 1;
    row.classList.toggle("marked", mark !== undefined);
  }
  const changes = [...marks].sort(([one], [other]) => one - other).map(([at, mark]) => `${data.evidence[at].name} from ${data.evidence[at].scored} to ${data.evidence[at].choices[mark].words}`);
  byId("marks").textContent = marks.size ? `The reader changed ${changes.join("; ")}. The model's own score is ${signed(decide(new Map()).score)}.` : "";
  const flip = smallestFlip(now);
  const words = (move) => `${data.evidence[move.at].name} ${data.evidence[move.at].choices[move.mark].words}`;
  byId("flip").textContent = flip
    ? `The smallest change that would make it ${data.classes[flip.chosen]}: mark ${flip.moves.map(words).join("; mark ")}.`
    : "No correction of the concepts would change this decision.";
}

function changeMarks(change) {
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

const kept = withStorage((store) => JSON.parse(store.getItem(storeKey))) ?? saved.marks;
for (const [at, mark] of Object.entries(kept)) if (data.evidence[at]?.choices[mark]) marks.set(Number(at), mark);
for (const row of rows) {
  const at = Number(row.dataset.part);
  row.querySelector("select")?.addEventListener("change", ({ target }) => {
    changeMarks(() => (target.selectedIndex ? marks.set(at, target.selectedIndex - 1) : marks.delete(at)));
  });
}
byId("reset").addEventListener("click", () => changeMarks(() => marks.clear()));
byId("save-page").addEventListener("click", savePage);
byId("save-csv").addEventListener("click", saveTable);
redraws.push(drawCorrections);
