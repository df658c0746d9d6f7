// The sum, recomputed as the reader corrects concepts. It mirrors core/explanation.py.
const marks = new Map();
const redraws = [];
const whyNot = byId("why-not");
const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(rule.decimals);

// A mark is the position of a choice.
const effectsOf = (at, mark) => (mark === undefined ? data.evidence[at] : data.evidence[at].choices[mark]).effects;

function decide(given) {
  const effects = data.evidence.map((_, at) => effectsOf(at, given.get(at)));
  const scores = data.baselines.map((baseline, label) => baseline + sum(effects.map((effect) => effect[label])));
  const answer = answers[rule.outcome](scores, whyNot?.value ? Number(whyNot.value) : undefined);
  const contrast = (bySide) => bySide[answer.favoured] - bySide[answer.rival];
  return { ...answer, effects, score: contrast(scores), baseline: contrast(data.baselines), parts: effects.map(contrast) };
}

function drawWhyNot(now) {
  for (const option of whyNot.options) option.disabled = option.value === String(now.favoured);
  const order = [...now.parts.keys()].sort((a, b) => now.parts[b] - now.parts[a]);
  const named = (parts, sign) => parts.filter((at) => sign * now.parts[at] >= 0.1).slice(0, 3).map((at) => `${data.evidence[at].name} (${signed(now.parts[at])})`).join("; ") || "nothing of weight";
  const rival = rule.sides[now.rival];
  byId("because").textContent = `Against ${rival}: ${named(order, 1)}. For ${rival}: ${named(order.toReversed(), -1)}.`;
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
  const ends = [now.threshold ?? now.score, ...steps.map((step) => step.to)];
  const low = Math.min(...ends);
  const width = Math.max(Math.max(...ends) - low, rule.step);
  const place = (score) => 5 + (90 * (score - low)) / width;
  byId("waterfall").classList.toggle("cut", now.threshold !== null);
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
  byId("favoured").textContent = rule.sides[now.favoured];
  byId("rival").textContent = rule.sides[now.rival];
  byId("score").dataset.exact = now.score;
  byId("threshold")?.replaceChildren(signed(now.threshold));
  drawWaterfall(now);
  if (whyNot) drawWhyNot(now);
  const shares = softmax(now.parts.map((part) => (now.chosen === now.favoured ? part : -part)));
  for (const row of rows) row.querySelector(".share")?.replaceChildren(Math.round(100 * shares[row.dataset.part]));
  for (const redraw of redraws) redraw(now);
}

whyNot?.addEventListener("change", draw);
