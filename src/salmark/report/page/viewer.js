// One image, with panes that zoom and pan together. The server draws each pane, and then the part that is in view.
class Viewer {
  constructor(explorer) {
    Object.assign(this, { explorer, zoom: 1, left: 0, top: 0, panes: [], timers: {} });
    const button = (text, title, action) => make("button", { title, onclick: action }, text);
    this.title = make("b");
    this.message = make("p", { className: "warning" });
    this.message.setAttribute("role", "status");
    this.threshold = make("input", { type: "range", min: 0, max: 1, step: 0.01, value: 0.5, oninput: () => this.cut() });
    this.level = make("span", {}, "Threshold 0.50");
    this.picked = make("input", { type: "checkbox", onchange: () => explorer.pick(this.row, this.picked.checked) });
    this.frames = make("span", {}, button("▲ frame", "The frame before (↑)", () => this.frame(-1)), button("▼ frame", "The next frame (↓)", () => this.frame(1)));
    this.grid = make("div", { className: "panes" });
    const bar = make(
      "div", { className: "controls" },
      button("←", "The image before (←)", () => this.step(-1)), button("→", "The next image (→)", () => this.step(1)), this.frames, this.title,
      (this.cutter = make("label", {}, this.level, this.threshold)), make("label", { className: "row" }, this.picked, "Pick"),
      button("+", "Zoom in (+)", () => this.scale(2)), button("−", "Zoom out (−)", () => this.scale(0.5)), button("Close", "Close (Esc)", () => this.dialog.close()),
    );
    this.keys = make("p", { className: "keys" });
    this.dialog = make("dialog", { onkeydown: (event) => this.press(event) }, bar, this.message, this.grid, this.keys);
    this.dialog.setAttribute("aria-label", "One image");
    document.body.append(this.dialog);
  }

  async open(row) {
    const { dataset, place, measure, selection } = this.explorer, address = `${place}/${row}`;
    Object.assign(this, { row, address, zoom: 1, left: 0, top: 0 });
    if (!this.dialog.open) this.dialog.showModal();
    const position = selection.indexOf(row);
    this.title.textContent = `${dataset.images[row]}${position < 0 ? "" : ` (${position + 1} of ${selection.length})`}`;
    this.picked.checked = this.explorer.picks.has(address);
    this.frames.hidden = !dataset.clips;
    const found = await ask(`image/${address}`);
    if (this.address !== address) return;
    this.message.textContent = found.problems.join(" ");
    this.cutter.hidden = !found.cuts;
    this.keys.textContent = `${data.errors} Scroll or + − 0 to zoom, drag to pan, ← → to step, ${found.cuts ? "[ ] for the threshold, " : ""}P to pick.`;
    const scores = unpacked(dataset.scores[measure.name]);
    const pair = (...panes) => make("div", { className: "pair" }, ...panes);
    this.panes = [];
    this.grid.replaceChildren(
      ...(found.width ? [pair(...(found.photo ? [this.pane("photo", "Photo", found)] : []), this.pane("truth", "Truth", found))] : []),
      ...(found.models ?? []).map((model) => pair(
        this.pane(`map/${model}`, `${data.models[model]}: ${measure.label} ${fixed(scores[model][row])}`, found),
        this.pane(`errors/${model}`, `Errors of ${data.models[model]}`, found),
      )),
    );
    this.arrange(found.width / found.height, found.photo ? 0 : 1);
    await Promise.all(this.panes.map((pane) => this.load(pane.whole, pane, [0, 0, 1, 1])));
    if (this.address !== address || !found.width) return;
    this.dialog.dataset.shown = address;
    const { problems } = await ask(`check/${address}`);
    if (this.address === address) this.message.textContent = [...found.problems, ...problems].join(" ");
  }

  // The fewest columns that show every pane at once, unless the panes would be too small to judge.
  // A column holds a pair. A truth without a photo is `single`, and joins the first row.
  arrange(aspect, single) {
    const { clientWidth, childElementCount } = this.grid, room = innerHeight - 100;
    const side = (columns) => clientWidth / (2 * columns + single);
    const height = (columns) => Math.ceil((childElementCount - single) / columns) * (side(columns) / aspect + 32);
    let columns = 1;
    while (height(columns) > room && side(columns + 1) > 160) columns++;
    this.grid.style.setProperty("--pane", `calc((100% - ${12 * (columns + single) - 11}px) / ${2 * columns + single})`);
  }

  pane(kind, caption, { width, height }) {
    const whole = make("img", { alt: `${caption}, for ${this.explorer.dataset.images[this.row]}`, draggable: false });
    const part = make("img", { alt: "", hidden: true, draggable: false });
    const sheet = make("div", { className: "sheet" }, whole, part), frame = make("div", { className: "frame" }, sheet);
    frame.style.aspectRatio = `${width} / ${height}`;
    frame.style.maxWidth = `${(60 * width) / height}vh`;
    const share = (event) => {
      const box = frame.getBoundingClientRect();
      return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    };
    frame.onwheel = (event) => {
      event.preventDefault();
      this.scale(event.deltaY < 0 ? 1.3 : 1 / 1.3, ...share(event));
    };
    frame.onpointerdown = (event) => {
      const [across, down] = share(event), { left, top } = this;
      frame.setPointerCapture(event.pointerId);
      frame.onpointermove = (moved) => this.move(left - (share(moved)[0] - across) / this.zoom, top - (share(moved)[1] - down) / this.zoom);
      frame.onpointerup = frame.onpointercancel = () => (frame.onpointermove = null);
    };
    this.panes.push({ kind, frame, sheet, whole, part, aspect: width / height });
    return make("figure", {}, frame, make("figcaption", {}, caption));
  }

  async load(image, { kind, frame, aspect }, window) {
    const side = Math.round(Math.max(frame.clientWidth, frame.clientWidth / aspect) * devicePixelRatio);
    image.src = `pane/${this.address}/${kind}?side=${side}&window=${window}&threshold=${this.threshold.value}`;
    return image.decode().then(() => true, () => false);
  }

  scale(factor, across = 0.5, down = 0.5) {
    const before = this.zoom;
    this.zoom = Math.min(128, Math.max(1, before * factor));
    this.move(this.left + across / before - across / this.zoom, this.top + down / before - down / this.zoom);
  }

  move(left, top) {
    [this.left, this.top] = [left, top].map((start) => Math.min(1 - 1 / this.zoom, Math.max(0, start)));
    for (const { sheet, frame } of this.panes) {
      sheet.style.transform = `scale(${this.zoom}) translate(${-100 * this.left}%, ${-100 * this.top}%)`;
      frame.style.touchAction = this.zoom > 1 ? "none" : "pan-y";
    }
    this.soon("move", () => this.sharpen(this.panes));
  }

  sharpen(panes) {
    const { left, top, zoom } = this;
    for (const pane of panes) {
      pane.part.hidden = true;
      if (zoom === 1) continue;
      Object.assign(pane.part.style, { left: `${100 * left}%`, top: `${100 * top}%`, width: `${100 / zoom}%`, height: `${100 / zoom}%` });
      this.load(pane.part, pane, [left, top, left + 1 / zoom, top + 1 / zoom]).then((isLoaded) => isLoaded && (pane.part.hidden = false));
    }
  }

  cut() {
    this.level.textContent = `Threshold ${(+this.threshold.value).toFixed(2)}`;
    this.soon("cut", () => {
      const errors = this.panes.filter(({ kind }) => kind.startsWith("errors"));
      for (const pane of errors) this.load(pane.whole, pane, [0, 0, 1, 1]);
      this.sharpen(errors);
    });
  }

  soon(cause, action) {
    clearTimeout(this.timers[cause]);
    this.timers[cause] = setTimeout(action, 80);
  }

  step(by) {
    const { selection } = this.explorer, next = selection[selection.indexOf(this.row) + by];
    if (next !== undefined) this.open(next);
  }

  frame(by) {
    const { clips } = this.explorer.dataset;
    if (clips && clips[this.row + by] === clips[this.row]) this.open(this.row + by);
  }

  press(event) {
    const nudge = (by) => {
      this.threshold.value = +this.threshold.value + by;
      this.cut();
    };
    const action = {
      ArrowLeft: () => this.step(-1), ArrowRight: () => this.step(1),
      ...(this.explorer.dataset.clips && { ArrowUp: () => this.frame(-1), ArrowDown: () => this.frame(1) }),
      "+": () => this.scale(2), "=": () => this.scale(2), "-": () => this.scale(0.5), 0: () => this.scale(0),
      "[": () => nudge(-0.05), "]": () => nudge(0.05), p: () => this.picked.click(), P: () => this.picked.click(),
    }[event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  }
}

async function ask(address) {
  try {
    return await (await fetch(address)).json();
  } catch {
    return { problems: ["The server does not answer. Start salmark view again."] };
  }
}

