// The image, with the chosen evidence over the chosen slice.
const slices = Object.keys(data.picture.frames).map(Number);
const choices = rows.filter((row) => row.querySelector(".choose"));
const slider = byId("slider");
let chosenPart = null;

function decidingSlice(at) {
  const shares = data.evidence[at].shares;
  return shares ? slices.reduce((best, slice) => (shares[slice] > shares[best] ? slice : best)) : slices[0];
}

function paint(box, at, slice, overlaid) {
  const { frames, region, size } = data.picture;
  const layers = overlaid ? [frames[slice], region[slice], data.evidence[at]?.layers[slice]] : [frames[slice]];
  const images = layers.filter((number) => number !== undefined).map((number) => Object.assign(new Image(), { src: data.images[number], alt: "" }));
  box.style.aspectRatio = size.join(" / ");
  box.replaceChildren(...images);
}

function show() {
  const slice = slices[slider.value];
  const item = data.evidence[chosenPart];
  const words = data.picture.depth > 1 ? [`Slice ${slice + 1} of ${data.picture.depth}.`] : [];
  if (item?.shares && words.length) {
    const share = item.shares[slice];
    words.push(`Its part in this value is ${Math.round(100 * share)}%, or ${signed(share * decide(marks).parts[chosenPart])} of the score.`);
  }
  const marked = !item?.shares || item.layers[slice] !== undefined || Object.keys(item.layers).length === 0;
  words.push(marked ? item?.caption : "It has no marks on this slice.");
  paint(byId("viewer"), chosenPart, slice, byId("overlaid").checked);
  byId("shown").textContent = item ? `${item.name}.` : "";
  byId("viewer").ariaLabel = `The image${item ? `, showing ${item.name}` : ""}`;
  byId("place").textContent = words.join(" ");
  slider.ariaValueText = `Slice ${slice + 1}`;
}

function choose(row) {
  chosenPart = Number(row.dataset.part);
  for (const other of choices) other.querySelector(".choose").ariaPressed = other === row;
  slider.value = slices.indexOf(decidingSlice(chosenPart));
  show();
}

// The next weightiest evidence stays in view, so that a printed page needs no clicks.
for (const row of choices.slice(1, 4)) {
  const at = Number(row.dataset.part);
  const [figure, box, caption] = ["figure", "div", "figcaption"].map((tag) => document.createElement(tag));
  box.className = "layers";
  paint(box, at, decidingSlice(at), true);
  const absent = data.evidence[at].absent ? " (scored absent)" : "";
  caption.textContent = data.evidence[at].name + absent + (data.picture.depth > 1 ? ` (slice ${decidingSlice(at) + 1})` : "");
  figure.append(box, caption);
  byId("gallery").append(figure);
}

slider.max = slices.length - 1;
byId("slicing").hidden = slices.length === 1;
slider.addEventListener("input", show);
byId("overlaid").addEventListener("change", show);
for (const row of choices) row.querySelector(".choose").addEventListener("click", () => choose(row));
if (choices.length) choose(choices[0]);
else show();
