// From scores to an answer. It mirrors core/decision.py and core/scale_rules.py.
const rule = data.rule;
const percent = (share) => (share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : `${Math.round(share * 100)}%`);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function softmax(scores) {
  const weights = scores.map((score) => Math.exp(score - Math.max(...scores)));
  return weights.map((weight) => weight / sum(weights));
}

function byCuts(score, names) {
  const chosen = rule.cuts.filter((cut) => cut <= score).length;
  const threshold = rule.cuts.reduce((best, cut) => (Math.abs(cut - score) < Math.abs(best - score) ? cut : best));
  return { favoured: 1, rival: 0, chosen, threshold, headline: names[chosen], waysOut: [[1, 0], [0, 1]] };
}

const answers = {
  class(scores, asked) {
    const binary = scores.length === 2;
    const rarity = (side) => rule.log_priors[side] ?? 0;
    const [favoured, next] = binary ? [1, 0] : [...scores.keys()].sort((a, b) => scores[b] - rarity(b) - scores[a] + rarity(a));
    const rival = asked === undefined || asked === favoured ? next : asked;
    const chosen = binary ? Number(scores[1] - scores[0] >= rule.threshold) : favoured;
    const chances = softmax(scores).map((chance, side) => `${rule.classes[side]} ${percent(chance)}`);
    return {
      favoured,
      rival,
      chosen,
      threshold: binary ? rule.threshold : rarity(favoured) - rarity(rival),
      headline: rule.classes[chosen],
      details: binary ? `probability of ${chances[1]}` : chances.join(", "),
      waysOut: [...scores.keys()].filter((side) => side !== chosen).map((side) => [side, chosen]),
    };
  },
  grade([low, high]) {
    const atLeast = [1, ...rule.cutpoints.map((cutpoint) => softmax([cutpoint, high - low])[1]), 0];
    const details = rule.strata.map((name, at) => `${name}: ${percent(atLeast[at] - atLeast[at + 1])}`).join(", ");
    return { ...byCuts(high - low, rule.strata), details };
  },
  number([low, high]) {
    const bounded = (value) => Math.min(Math.max(value, rule.floor ?? -Infinity), rule.ceiling ?? Infinity);
    const written = (value, unit) => `${value.toFixed(Math.max(rule.decimals - 1, 0))} ${unit}`.trim().replace(" %", "%");
    const estimate = bounded(high - low);
    const [[first, last], [near, far]] = [rule.usual, rule.half_widths];
    const half = estimate <= first ? near : estimate >= last ? far : near + ((far - near) * (estimate - first)) / (last - first);
    const details = `likely between ${written(bounded(estimate - half), "")} and ${written(bounded(estimate + half), rule.unit)}`;
    return { favoured: 1, rival: 0, chosen: 0, threshold: null, headline: written(estimate, rule.unit), details, waysOut: [] };
  },
  survival([low, high]) {
    const when = (time) => (rule.unit ? `${time} ${rule.unit}` : `time ${time}`);
    const risks = rule.horizons.map((time, at) => `by ${when(time)}: ${percent(-Math.expm1(-Math.exp(high - low) * rule.hazards[at]))}`);
    return { ...byCuts(high - low, rule.classes), details: `risk of the event ${risks.join(", ")}` };
  },
};
