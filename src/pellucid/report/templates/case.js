// The decision, recomputed as the reader corrects concepts. It mirrors core/explanation.py and core/corrections.py.
const marks = new Map();
const redraws = [];
const binary = data.classes.length === 2;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);
const percent = (share) => (share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : `${Math.round(share * 100)}%`);

function softmax(scores) {
  const weights = scores.map((score) => Math.exp(score - Math.max(...scores)));
  return weights.map((weight) => weight / sum(weights));
}

// A mark is the position of a choice.
const effectsOf = (at, mark) => (mark === undefined ? data.evidence[at] : data.evidence[at].choices[mark]).effects;

function decide(given) {
  const effects = data.evidence.map((_, at) => effectsOf(at, given.get(at)));
  const scores = data.baselines.map((baseline, label) => baseline + sum(effects.map((effect) => effect[label])));
  const rarity = (label) => data.logPriors[label] ?? 0;
  const [favoured, rival] = binary ? [1, 0] : [...scores.keys()].sort((a, b) => scores[b] - rarity(b) - scores[a] + rarity(a));
  const threshold = binary ? data.threshold : rarity(favoured) - rarity(rival);
  const contrast = (byClass) => byClass[favoured] - byClass[rival];
  const score = contrast(scores);
  const chosen = binary ? Number(score >= data.threshold) : favoured;
  return { effects, favoured, rival, score, threshold, chosen, probabilities: softmax(scores), baseline: contrast(data.baselines), parts: effects.map(contrast) };
}

function drawWaterfall(now) {
  let reached = now.baseline;
  const steps = rows.map((row) => {
    const part = row.dataset.part;
    if (part === "baseline" || part === "score") return { row, from: now[part], to: now[part], point: true };
    const from = reached;
    reached = part === "further" ? now.score : reached + now.parts[part];
    return { row, from, to: reached };
  });
  const ends = [now.threshold, ...steps.map((step) => step.to)];
  const low = Math.min(...ends);
  const width = Math.max(Math.max(...ends) - low, 1);
  const place = (score) => 5 + (90 * (score - low)) / width;
  byId("waterfall").style.setProperty("--threshold", `${place(now.threshold)}%`);
  for (const { row, from, to, point } of steps) {
    const bar = row.querySelector("i");
    bar.className = point ? "point" : to >= from ? "for" : "against";
    bar.style.left = `${place(Math.min(from, to))}%`;
    bar.style.width = point ? "" : `${Math.abs(place(to) - place(from))}%`;
    row.querySelector(".number").textContent = signed(point ? to : to - from);
  }
}

function draw() {
  const now = decide(marks);
  byId("favoured").textContent = data.classes[now.favoured];
  byId("rival").textContent = data.classes[now.rival];
  byId("score").dataset.exact = now.score;
  byId("threshold").textContent = signed(now.threshold);
  drawWaterfall(now);
  const shares = softmax(now.parts.map((part) => (now.chosen === now.favoured ? part : -part)));
  for (const row of rows) row.querySelector(".share")?.replaceChildren(Math.round(100 * shares[row.dataset.part]));
  for (const redraw of redraws) redraw(now);
}
