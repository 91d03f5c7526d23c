// Curves, with a legend that reads out each model at one threshold.
function showCurves(home) {
  const steps = Float64Array.from({ length: 256 }, (_, step) => step);
  const KINDS = [
    { name: "Precision and recall", across: "recall", up: "precision", labels: ["Recall", "Precision"] },
    { name: "ROC", across: "rate", up: "roc", labels: ["False positive rate", "True positive rate"] },
    { name: "ROC", across: "fpr", up: "recall", labels: ["False positive rate", "True positive rate"] },
    { name: "F-measure", across: "step", up: "f", labels: ["Threshold", "F"] },
    { name: "E-measure", across: "step", up: "e", labels: ["Threshold", "E"] },
  ];
  const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3]];
  const datasets = data.datasets.filter((dataset) => Object.keys(dataset.curves).length);
  const kinds = KINDS.filter((kind) => datasets.every(({ curves }) => kind.up in curves && !(kind.across === "fpr" && "roc" in curves)));
  if (!datasets.length || !kinds.length) return;
  const plot = new Plot("The curve of each model. The table beside it gives the values.", 520, 380);
  const legend = make("table", { className: "legend" });
  const slider = make("input", { type: "range", min: 0, max: 255, value: 128, oninput: () => draw() });
  const sliderLabel = make("span");
  const datasetMenu = menu("Data set", datasets.map(({ name }) => name), () => draw());
  const kindMenu = menu("Curve", kinds.map(({ name }) => name), () => draw());
  let lines = [];

  function draw() {
    const { curves } = datasets[datasetMenu.selectedIndex], kind = kinds[kindMenu.selectedIndex], step = +slider.value;
    lines = data.models.map((name, model) => {
      const y = unpacked(curves[kind.up])[model];
      const x = kind.across in curves ? unpacked(curves[kind.across])[model] : steps.map((value) => value / (kind.across === "rate" ? 255 : 1));
      // Where nothing is selected, precision has no value.
      return { name, model, x, y: kind.up === "precision" ? y.map((value, place) => (value < 1e-4 && x[place] < 1e-4 ? NaN : value)) : y };
    }).filter(({ y }) => y.some((value) => !Number.isNaN(value)));
    plot.axes(...kind.labels, lines.map(({ x }) => x), lines.map(({ y }) => y));
    const rows = lines.map(({ name, model, x, y }) => {
      const ink = INKS[model % INKS.length], dashes = Math.floor(model / INKS.length) % DASHES.length;
      plot.line([...x].map((value, place) => [plot.x(value), plot.y(y[place])]), ink, 1.6, DASHES[dashes]);
      plot.dot(plot.x(x[step]), plot.y(y[step]), ink, 4);
      const key = make("span", { className: "key" });
      key.style.borderTop = `3px ${["solid", "dashed", "dotted", "double"][dashes]} ${ink}`;
      return make("tr", {}, make("td", {}, key, name), make("td", {}, kind.across === "step" ? step : fixed(x[step])), make("td", {}, fixed(y[step])));
    });
    legend.replaceChildren(make("tr", {}, ...["Model", ...kind.labels].map((text) => make("td", {}, make("b", {}, text)))), ...rows);
    sliderLabel.textContent = kind.across === "rate" ? "Read out at" : `Read out at threshold ${step}`;
  }

  plot.canvas.onpointermove = (event) => {
    const [across, down] = plot.at(event);
    let nearest = Infinity;
    for (const { x, y } of lines) {
      x.forEach((value, place) => {
        const distance = Math.hypot(plot.x(value) - across, plot.y(y[place]) - down);
        if (distance < nearest) [nearest, slider.value] = [distance, place];
      });
    }
    draw();
  };
  const controls = make("div", { className: "controls" }, datasetMenu.labelled, kindMenu.labelled, make("label", {}, sliderLabel, slider));
  home.append(controls, make("div", { className: "beside" }, plot.canvas, make("div", { className: "scroll tall" }, legend)));
  draw();
}

if (document.getElementById("curves-widget")) showCurves(document.getElementById("curves-widget"));

