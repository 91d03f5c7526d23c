// Axes on a canvas. `draw` paints in the data's units, and `at` gives a pointer's place in them.
class Plot {
  constructor(label, width, height) {
    Object.assign(this, { width, height, margins: [54, 10, 14, 44] });
    this.canvas = make("canvas", { width: 2 * width, height: 2 * height, className: "plot" });
    this.canvas.style.width = `${width}px`;
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", label);
    this.pen = this.canvas.getContext("2d");
    this.pen.scale(2, 2);
  }

  x(value) {
    const [left, , right] = this.margins, [low, high] = this.across;
    return left + ((value - low) / (high - low)) * (this.width - left - right);
  }

  y(value) {
    const [, top, , bottom] = this.margins, [low, high] = this.up;
    return this.height - bottom - ((value - low) / (high - low)) * (this.height - top - bottom);
  }

  at(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top].map((place) => (place * this.width) / box.width);
  }

  axes(acrossLabel, upLabel, acrossValues, upValues) {
    const range = (arrays) => {
      let [low, high] = [Infinity, -Infinity];
      for (const values of arrays) for (const value of values) if (!Number.isNaN(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
      const room = 0.03 * (high - low) || 0.5;
      return low <= high ? [low - room, high + room] : [0, 1];
    };
    const ticks = ([low, high]) => {
      const unit = 10 ** Math.floor(Math.log10((high - low) / 6));
      const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => (high - low) / size <= 7);
      return Array.from({ length: 8 }, (_, count) => +((Math.ceil(low / step) + count) * step).toPrecision(8)).filter((tick) => tick <= high);
    };
    const { pen } = this, [left, top, right, bottom] = this.margins;
    [this.across, this.up] = [range(acrossValues), range(upValues)];
    pen.clearRect(0, 0, this.width, this.height);
    Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: "#5a6575", textAlign: "center", textBaseline: "middle" });
    for (const tick of ticks(this.across)) {
      this.line([[this.x(tick), top], [this.x(tick), this.height - bottom]], "#e4e8ec");
      pen.fillText(tick, this.x(tick), this.height - bottom + 12);
    }
    for (const tick of ticks(this.up)) {
      this.line([[left, this.y(tick)], [this.width - right, this.y(tick)]], "#e4e8ec");
      pen.fillText(tick, left - 18, this.y(tick));
    }
    pen.fillText(acrossLabel, (left + this.width - right) / 2, this.height - 10);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText(upLabel, -(top + this.height - bottom) / 2, 9);
    pen.restore();
  }

  line(points, ink, width = 1, dashes = []) {
    Object.assign(this.pen, { strokeStyle: ink, lineWidth: width });
    this.pen.setLineDash(dashes);
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
    this.pen.stroke();
  }

  dot(x, y, ink, radius) {
    this.pen.fillStyle = ink;
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 7);
    this.pen.fill();
  }
}

