// Each image, with the chosen evidence over the chosen slice. Lengths are in tenths of a column's width.
const choosable = rows.filter((row) => row.querySelector(".choose"));
const MOST_ZOOM = 24;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, className, ...children) => {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
};

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function makeViewer({ name: imageName, picture, places }, order) {
  const tail = order ? `-${order}` : "";
  const own = (id) => byId(id + tail);
  const slices = Object.keys(picture.frames).map(Number);
  const [viewer, slider, windowChoice] = ["viewer", "slider", "window"].map(own);
  let chosenPart = null;
  const extent = ([left, top, right, bottom]) => ({ x: (left + right) / 2, y: ((top + bottom) / 2) * picture.stretch, width: right - left, height: (bottom - top) * picture.stretch });
  const [whole, focus] = [picture.bounds, picture.focus].map(extent);
  const aspect = clamp(focus.width / focus.height, 0.9, 1.6);
  const fitted = (box) => ({ x: box.x, y: box.y, width: Math.max(box.width, box.height * aspect) });
  let view = fitted(focus);

  function windowFilter(name, number) {
    const channels = [..."RGB"].map((channel) => svg(`feFunc${channel}`, { type: "table", tableValues: picture.windows[name] }));
    return svg("filter", { id: `window${tail}-${number}`, "color-interpolation-filters": "sRGB", x: 0, y: 0, width: 1, height: 1 }, svg("feComponentTransfer", {}, ...channels));
  }

  function frame(href, y, height, windowName) {
    const image = svg("image", { href, x: picture.bounds[0], y, width: whole.width, height, preserveAspectRatio: "none" });
    if (windowName) image.setAttribute("filter", `url(#window${tail}-${Object.keys(picture.windows).indexOf(windowName)})`);
    return image;
  }

  const sideMarks = (letters) => ["top", "bottom", "left", "right"].map((side, at) => html("span", `side ${side}`, letters?.[at] ?? ""));

  function scaleBar(width) {
    const most = (width * picture.unitMm) / 4;
    const decade = 10 ** Math.floor(Math.log10(most));
    const millimetres = decade * [5, 2, 1].find((step) => step * decade <= most * 1.0001);
    const bar = html("span", "scale", `${Number(millimetres.toPrecision(1))} mm`);
    bar.style.width = `${(100 * millimetres) / (width * picture.unitMm)}%`;
    return bar;
  }

  // It stands just past the caliper's upper end.
  function lengthLabel(ends, text, { x, y, width }) {
    const [[tipX, tipY], [baseX, baseY]] = ends.map(([across, down]) => [across, down * picture.stretch]).sort((a, b) => a[1] - b[1]);
    const beyond = 0.09 / (Math.hypot(tipX - baseX, tipY - baseY) || 1);
    const label = html("span", "length", text);
    label.style.left = `${clamp(50 + 100 * ((tipX - x) / width + beyond * (tipX - baseX)), 12, 88)}%`;
    label.style.top = `${clamp(50 + 100 * (((tipY - y) * aspect) / width + 0.6 * beyond * (tipY - baseY)), 4, 96)}%`;
    return label;
  }

  function paint(box, place, slice, { x, y, width }, windowName, overlaid) {
    const [filled, lines, faint] = place?.layers[slice] ?? [];
    const paths = Object.entries({ region: picture.region[slice], faint, filled, lines }).filter(([, d]) => d && overlaid);
    const content = svg("g", { transform: `scale(1 ${picture.stretch})` },
      frame(picture.frames[slice], picture.bounds[1], picture.bounds[3] - picture.bounds[1], windowName),
      svg("g", { class: "marks" }, ...paths.map(([name, d]) => svg("path", { class: name, d }))));
    box.classList.toggle("photo", picture.photo);
    box.style.setProperty("--aspect", aspect);
    box.replaceChildren(svg("svg", { viewBox: `${x - width / 2} ${y - width / aspect / 2} ${width} ${width / aspect}` }, content), ...sideMarks(picture.sides));
    if (picture.unitMm) box.append(scaleBar(width));
    for (const { ends, text } of (overlaid && place?.lengths?.[slice]) || []) box.append(lengthLabel(ends, text, { x, y, width }));
  }

  function paintOverview(place, slice) {
    const [first, count] = [slices[0], slices.at(-1) - slices[0] + 1];
    const box = html("div", "layers");
    box.style.setProperty("--aspect", clamp(picture.overview.sliceUnits ? focus.width / (count * picture.overview.sliceUnits) : 1.4, 1.3, 3));
    // Slices count upwards, and each is one unit high.
    const marks = svg("g", { transform: `translate(0 ${first + count - 0.5}) scale(1 -1)` },
      svg("path", { class: "shadow", d: place?.shadow ?? "" }),
      svg("path", { class: "current", d: `M${picture.bounds[0]} ${slice}H${picture.bounds[2]}` }));
    const sides = picture.sides && [picture.sides[5], picture.sides[4], picture.sides[2], picture.sides[3]];
    box.append(svg("svg", { viewBox: `${picture.focus[0]} 0 ${focus.width} ${count}`, preserveAspectRatio: "none" }, frame(picture.overview.image, 0, count, windowChoice.value), marks), ...sideMarks(sides));
    box.addEventListener("click", ({ clientY }) => {
      const { bottom, height } = box.getBoundingClientRect();
      const wanted = first + ((bottom - clientY) / height) * count - 0.5;
      goTo(slices.reduce((best, other) => (Math.abs(other - wanted) < Math.abs(best - wanted) ? other : best)));
    });
    own("overview").replaceChildren(box, picture.overview.title);
  }

  function decidingSlice(at) {
    const { shares, layers } = places[at];
    const drawn = slices.filter((slice) => layers[slice]);
    return shares ? (drawn.length ? drawn : slices).reduce((best, slice) => (shares[slice] > shares[best] ? slice : best)) : slices[slices.length >> 1];
  }

  function show() {
    const slice = slices[slider.value];
    const place = places[chosenPart];
    const words = [picture.labels[slice] && `${picture.labels[slice]}.`];
    if (place?.shares && picture.depth > 1) words.push(`This slice's part in the value is ${Math.round(100 * place.shares[slice])}%.`);
    const unmarked = place?.shares && !place.layers[slice] && Object.keys(place.layers).length;
    words.push(unmarked ? "It has no marks on this slice." : place?.caption, place?.missing, windowChoice.value && `${windowChoice.value} window.`);
    paint(viewer, place, slice, view, windowChoice.value, own("overlaid").checked);
    if (picture.overview) paintOverview(place, slice);
    viewer.classList.toggle("zoomed", view.width < fitted(focus).width * 0.99);
    viewer.ariaLabel = `The image${place ? `, showing ${data.evidence[chosenPart].name}` : ""}. Arrow keys move it, plus and minus zoom${slices.length > 1 ? ", and Page Up and Page Down change the slice" : ""}.`;
    own("shown").textContent = place ? `${data.evidence[chosenPart].name}.` : "";
    own("place").textContent = words.filter(Boolean).join(" ");
    slider.ariaValueText = picture.labels[slice];
  }

  function goTo(slice) {
    slider.value = slices.indexOf(slice);
    show();
  }

  const step = (count) => goTo(slices[clamp(Number(slider.value) + count, 0, slices.length - 1)]);

  // Calcium is plain white in a lung window.
  const windowFor = (at) => (picture.window && /calci/i.test(data.evidence[at].name) ? "Bone" : picture.window);
  let windowChosen = false;

  function choose(part) {
    chosenPart = part;
    if (picture.window && !windowChosen) windowChoice.value = windowFor(chosenPart);
    goTo(decidingSlice(chosenPart));
  }

  function moveView(x, y, width) {
    view = {
      x: clamp(x, whole.x - whole.width / 2, whole.x + whole.width / 2),
      y: clamp(y, whole.y - whole.height / 2, whole.y + whole.height / 2),
      width: clamp(width, fitted(focus).width / MOST_ZOOM, fitted(whole).width),
    };
    show();
  }

  function zoom(factor, pointer) {
    const { left, top, width, height } = viewer.getBoundingClientRect();
    const [across, down] = pointer ? [pointer.clientX - left - width / 2, pointer.clientY - top - height / 2] : [0, 0];
    const shift = (view.width / width) * (1 - 1 / factor);
    moveView(view.x + across * shift, view.y + down * shift, view.width / factor);
  }

  // The plain picture and the next weightiest evidence stay in view, so that a printed page needs no clicks.
  function fillGallery() {
    const placed = choosable.map((row) => Number(row.dataset.part)).filter((at) => Object.keys(places[at].layers).length);
    const first = placed[0] ?? Number(choosable[0].dataset.part);
    const others = placed.filter((other) => other !== chosenPart);
    const measured = others.slice(3).filter((at) => Object.keys(places[at].lengths ?? {}).length).slice(0, 4);
    for (const [number, at] of [first, ...others.slice(0, 3), ...measured].entries()) {
      const [box, slice] = [html("div", "layers"), decidingSlice(at)];
      paint(box, places[at], slice, fitted(focus), windowFor(at), number > 0);
      const name = number ? data.evidence[at].name + (data.evidence[at].scored === "not ruled out" ? ", not ruled out" : "") : "Without marks";
      byId("gallery").append(html("figure", "", box, html("figcaption", "", [imageName, name, picture.labels[slice]].filter(Boolean).join(". "))));
    }
  }

  const windowNames = Object.keys(picture.windows);
  document.body.append(svg("svg", { width: 0, height: 0, style: "position: absolute", "aria-hidden": true }, ...windowNames.map(windowFilter)));
  windowChoice.append(...windowNames.map((name) => new Option(name, name, false, name === picture.window)));
  own("windowing").hidden = !picture.window;
  own("overview").hidden = !picture.overview;
  own("slicing").hidden = slices.length === 1;
  slider.max = slices.length - 1;
  slider.addEventListener("input", show);
  own("overlaid").addEventListener("change", show);
  windowChoice.addEventListener("change", () => {
    windowChosen = true;
    show();
  });
  own("zoom-in").addEventListener("click", () => zoom(1.5));
  own("zoom-out").addEventListener("click", () => zoom(1 / 1.5));
  own("fit").addEventListener("click", () => moveView(focus.x, focus.y, fitted(focus).width));
  viewer.addEventListener("dblclick", (event) => zoom(2, event));
  viewer.addEventListener("wheel", (event) => {
    const zooms = event.ctrlKey; // a touchpad's pinch comes with it too
    if (!zooms && slices.length === 1) return;
    event.preventDefault();
    if (zooms) zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), event);
    else step(-Math.sign(event.deltaY));
  }, { passive: false });
  viewer.addEventListener("keydown", (event) => {
    const pan = (across, down) => () => moveView(view.x + (across * view.width) / 10, view.y + (down * view.width) / 10, view.width);
    const action = {
      ArrowLeft: pan(-1, 0),
      ArrowRight: pan(1, 0),
      ArrowUp: pan(0, -1),
      ArrowDown: pan(0, 1),
      PageUp: () => step(1),
      PageDown: () => step(-1),
      "+": () => zoom(1.5),
      "=": () => zoom(1.5),
      "-": () => zoom(1 / 1.5),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  let grabbed = null;
  viewer.addEventListener("pointerdown", (event) => {
    grabbed = { x: event.clientX, y: event.clientY, view };
    viewer.setPointerCapture(event.pointerId);
  });
  viewer.addEventListener("pointermove", (event) => {
    if (!grabbed || !event.buttons || (event.pointerType === "touch" && !viewer.classList.contains("zoomed"))) return;
    const units = view.width / viewer.clientWidth;
    moveView(grabbed.view.x - (event.clientX - grabbed.x) * units, grabbed.view.y - (event.clientY - grabbed.y) * units, view.width);
  });
  viewer.addEventListener("lostpointercapture", () => (grabbed = null));
  if (!choosable.length) show();
  return { choose, fillGallery };
}

const viewers = data.images.map(makeViewer);

function chooseRow(row) {
  for (const other of choosable) other.querySelector(".choose").ariaPressed = other === row;
  for (const viewer of viewers) viewer.choose(Number(row.dataset.part));
}

for (const row of choosable) row.addEventListener("click", () => chooseRow(row));
if (choosable.length) {
  const isDrawn = (row) => data.images.some(({ places }) => Object.values(places[row.dataset.part].layers).flat().some(Boolean));
  chooseRow(choosable.find(isDrawn) ?? choosable[0]);
  for (const viewer of viewers) viewer.fillGallery();
}
