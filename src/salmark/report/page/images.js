// The table of every image, and the plot of one model against another.
class Explorer {
  static ROWS = 15;

  constructor(home) {
    Object.assign(this, { home, picks: new Set(), page: 0, sorting: { column: data.models.length, isWorstFirst: true } });
    this.columnNames = [...data.models, "mean", "gap"];
    this.sets = data.datasets.flatMap((dataset, place) => [{ name: dataset.name, place }, ...dataset.groups.map((group) => ({ ...group, place }))]);
    this.viewer = data.run === null ? null : new Viewer(this);
    const reset = () => this.reset(), refilter = () => this.select();
    this.setMenu = menu("Data set", this.sets.map(({ name }) => name), reset);
    this.measureMenu = menu("Measure", data.measures.map(({ label }) => label), reset);
    this.search = make("input", { type: "search", oninput: refilter });
    this.filterMenu = menu("Filter", this.columnNames, refilter);
    this.filterMenu.selectedIndex = data.models.length;
    this.bounds = [0, 1].map(() => make("input", { type: "number", step: "any", oninput: refilter }));
    this.axes = ["Across", "Up"].map((label) => menu(label, data.models, () => { this.box = null; this.select(); }));
    this.axes[1].selectedIndex = Math.min(1, data.models.length - 1);
    this.doubtful = make("input", { type: "checkbox", onchange: () => this.findDoubts() });
    this.table = make("table", { className: "named-2 images" });
    [this.status, this.readout, this.command] = [make("span"), make("p", { className: "readout" }), make("pre")];
    this.status.setAttribute("role", "status");
    this.commandBox = make("div", { hidden: true }, make("p", {}, "This command draws the picked images:"), copyButton(() => this.command.textContent), this.command);
    this.plot = new Plot("Each image's score for one model against another", 380, 380);
    this.listenToPlot();
    const turn = (text, by) => make("button", { onclick: () => { this.page += by; this.list(); } }, text);
    this.turns = [turn("Back", -1), turn("Next", 1)];
    const labelled = (text, input) => make("label", {}, text, input);
    home.append(
      make(
        "div", { className: "controls" },
        this.setMenu.labelled, this.measureMenu.labelled, labelled("Search", this.search), this.filterMenu.labelled,
        labelled("from", this.bounds[0]), labelled("to", this.bounds[1]),
        ...(this.viewer && data.rivals.filter(Boolean).length > 1 ? [make("label", { className: "row" }, this.doubtful, "Likely mistakes in the truth")] : []),
      ),
      make(
        "div", { className: "beside" },
        make("div", { className: "grow" }, make("div", { className: "scroll" }, this.table), make("div", { className: "controls" }, ...this.turns, this.status)),
        make("div", { hidden: data.models.length < 2 }, make("div", { className: "controls" }, ...this.axes.map(({ labelled }) => labelled)), this.plot.canvas, this.readout),
      ),
      make("p", { className: "keys" }, `Gap is the distance between the best model and the worst. ${this.viewer ? "Click an image to see it." : "To see any image, run salmark view on this folder."}`),
      this.commandBox,
    );
    this.reset();
  }

  reset() {
    this.set = this.sets[this.setMenu.selectedIndex];
    [this.place, this.dataset, this.measure] = [this.set.place, data.datasets[this.set.place], data.measures[this.measureMenu.selectedIndex]];
    const scores = unpacked(this.dataset.scores[this.measure.name]), rivals = scores.filter((_, model) => data.rivals[model]);
    const [mean, gap] = [0, 1].map(() => new Float64Array(this.dataset.images.length));
    for (let row = 0; row < mean.length; row++) {
      const known = rivals.map((values) => values[row]).filter((value) => !Number.isNaN(value));
      mean[row] = known.reduce((sum, value) => sum + value, 0) / known.length;
      gap[row] = known.length ? Math.max(...known) - Math.min(...known) : NaN;
    }
    Object.assign(this, { columns: [...scores, mean, gap], box: null, doubts: null });
    this.doubtful.checked = false;
    for (const bound of this.bounds) bound.value = "";
    this.select();
  }

  select() {
    const { images } = this.dataset, text = this.search.value.trim().toLowerCase(), filtered = this.columns[this.filterMenu.selectedIndex];
    const [low, high] = this.bounds.map(({ valueAsNumber }) => valueAsNumber);
    const slack = this.dataset.scores[this.measure.name].step, doubts = this.doubts && new Set(this.doubts);
    const isInRange = (value) => (Number.isNaN(low) || value >= low - slack) && (Number.isNaN(high) || value <= high + slack);
    this.plotted = (this.set.rows ?? [...images.keys()]).filter(
      (row) => (!text || images[row].toLowerCase().includes(text)) && isInRange(filtered[row]) && (!doubts || doubts.has(row)),
    );
    this.draw();
    const { column, isWorstFirst } = this.sorting, values = this.columns[column], sign = isWorstFirst ? 1 : -1;
    const merit = column > data.models.length ? (value) => -value : { higher: (value) => value, lower: (value) => -value, zero: (value) => -Math.abs(value) }[this.measure.direction];
    const order = values ? (a, b) => Number.isNaN(values[a]) - Number.isNaN(values[b]) || sign * (merit(values[a]) - merit(values[b])) || a - b : (a, b) => sign * (a - b);
    this.isAscending = values ? (merit(2) > merit(1)) === isWorstFirst : isWorstFirst;
    this.selection = this.plotted.filter((row) => !this.box || this.isInBox(row)).sort(order);
    this.page = 0;
    this.list();
  }

  list() {
    const { selection, sorting } = this, start = this.page * Explorer.ROWS, shown = selection.slice(start, start + Explorer.ROWS);
    const headings = ["image", ...this.columnNames].map((name, place) => {
      const column = place - 1, heading = make("th", { scope: "col", title: "Sort by this column" }, name);
      if (column === sorting.column) heading.setAttribute("aria-sort", this.isAscending ? "ascending" : "descending");
      return pressable(heading, () => {
        this.sorting = { column, isWorstFirst: column !== sorting.column || !sorting.isWorstFirst };
        this.select();
        this.table.tHead.rows[0].cells[place + 1].focus({ preventScroll: true });
      });
    });
    const rows = shown.map((row) => {
      const name = this.dataset.images[row];
      const box = make("input", { type: "checkbox", checked: this.picks.has(`${this.place}/${row}`), onchange: () => this.pick(row, box.checked) });
      box.setAttribute("aria-label", `Pick ${name}`);
      const cell = this.viewer ? pressable(make("td", { className: "link" }, name), () => this.viewer.open(row)) : make("td", {}, name);
      return make("tr", {}, make("td", {}, box), cell, ...this.columns.map((values) => make("td", {}, fixed(values[row]))));
    });
    this.table.replaceChildren(make("thead", {}, make("tr", {}, make("td", {}, "pick"), ...headings)), make("tbody", {}, ...rows));
    [this.turns[0].disabled, this.turns[1].disabled] = [!start, start + shown.length >= selection.length];
    const count = shown.length ? `${start + 1}–${start + shown.length} of ${selection.length.toLocaleString("en")} images.` : "No image fits.";
    this.status.textContent = `${count} ${this.doubts ? this.doubtRule : ""}`;
  }

  pointOf(row) {
    const [across, up] = this.axes.map(({ selectedIndex }) => this.columns[selectedIndex][row]);
    return [this.plot.x(across), this.plot.y(up)];
  }

  isInBox(row) {
    return this.pointOf(row).every((place, axis) => (place - this.box[0][axis]) * (place - this.box[1][axis]) <= 0);
  }

  draw() {
    const { plot } = this, both = this.axes.map(({ selectedIndex }) => this.columns[selectedIndex]);
    plot.axes(...this.axes.map(({ value }) => `${value}: ${this.measure.label}`), both, both);
    plot.line(plot.across.map((value) => [plot.x(value), plot.y(value)]), "#9aa5b1");
    plot.pen.fillStyle = this.plotted.length > 1000 ? "#0072b244" : "#0072b299";
    for (const row of this.plotted) plot.pen.fillRect(...this.pointOf(row).map((place) => place - 2), 4, 4);
    if (this.box) {
      const [[left, top], [right, bottom]] = this.box;
      plot.line([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]], "#D55E00", 1.5);
    }
    this.readout.textContent = this.box ? "Click outside the points to clear the box." : "Click a point for its image, or drag a box to select.";
  }

  listenToPlot() {
    const { plot } = this;
    const nearest = (event) => {
      const [across, down] = plot.at(event);
      let [found, least] = [undefined, 8];
      for (const row of this.plotted) {
        const [x, y] = this.pointOf(row), distance = Math.hypot(x - across, y - down);
        if (distance < least) [found, least] = [row, distance];
      }
      return found;
    };
    let start = null;
    const isDragged = (event) => start && Math.hypot(...plot.at(event).map((place, axis) => place - start[axis])) > 5;
    plot.canvas.onpointerdown = (event) => {
      start = plot.at(event);
      plot.canvas.setPointerCapture(event.pointerId);
    };
    plot.canvas.onpointercancel = () => (start = null);
    plot.canvas.onpointermove = (event) => {
      if (isDragged(event)) {
        this.box = [start, plot.at(event)];
        return this.draw();
      }
      const row = nearest(event);
      if (row !== undefined) this.readout.textContent = `${this.dataset.images[row]}: ${this.axes.map(({ value, selectedIndex }) => `${value} ${fixed(this.columns[selectedIndex][row])}`).join(", ")}`;
    };
    plot.canvas.onpointerup = (event) => {
      const wasDragged = isDragged(event), row = wasDragged ? undefined : nearest(event);
      start = null;
      if (row !== undefined && this.viewer) return this.viewer.open(row);
      if (!wasDragged) this.box = row === undefined ? null : [-3, 3].map((reach) => this.pointOf(row).map((place) => place + reach));
      this.select();
    };
  }

  async findDoubts() {
    const { place } = this;
    this.status.textContent = "Comparing the models' maps…";
    const found = this.doubtful.checked ? await ask(`doubts/${place}`) : { problems: [] };
    if (place !== this.place) return;
    Object.assign(this, { doubts: this.doubtful.checked ? found.rows ?? [] : null, doubtRule: [found.rule, ...found.problems].join(" ") });
    this.select();
  }

  pick(row, isPicked) {
    this.picks[isPicked ? "add" : "delete"](`${this.place}/${row}`);
    // A name that some shell would not take as text gives way to its numbers.
    const isPlain = (text) => /^[\p{L}\p{N}_][\p{L}\p{N}_ ./:+()-]*$/u.test(text);
    const names = [...this.picks].map((address) => {
      const [place, image] = address.split("/").map(Number), { name, images } = data.datasets[place];
      return isPlain(`${name}/${images[image]}`) ? `${name}/${images[image]}` : `@${place + 1}:${image + 1}`;
    });
    const run = isPlain(`_${data.run}`) && data.run && !data.run.startsWith("-") ? `"${data.run}"` : "RUN";
    this.command.textContent = `salmark grid ${run} --pick "${names.join(",")}" --out figure.pdf`;
    this.commandBox.hidden = !names.length;
    if (this.viewer?.dialog.open) this.list();
  }

  // From a score in a table to the images behind it.
  explain(cell) {
    const table = cell.closest("table"), nameOf = (element) => element.textContent.trim();
    const set = this.sets.findIndex(({ name }) => name.trim() === nameOf(table.caption));
    const measure = data.measures.findIndex(({ name }) => name === cell.dataset.m);
    if (set < 0 || measure < 0) return null;
    return () => {
      [this.setMenu.selectedIndex, this.measureMenu.selectedIndex, this.search.value] = [set, measure, ""];
      this.sorting = { column: data.models.findIndex((name) => name.trim() === nameOf(cell.parentNode.cells[0])), isWorstFirst: true };
      this.reset();
      this.home.parentNode.scrollIntoView();
    };
  }
}

const explorer = document.getElementById("images-widget") && new Explorer(document.getElementById("images-widget"));
for (const cell of explorer ? document.querySelectorAll("td[data-m]") : []) {
  const action = explorer.explain(cell);
  if (action) pressable(cell, action).classList.add("score");
}
