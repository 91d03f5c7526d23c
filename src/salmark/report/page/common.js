"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const collator = new Intl.Collator(undefined, { numeric: true });
const INKS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#666666"];

// Users' text only ever becomes a text node or a property, never markup.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function menu(label, texts, onchange) {
  const select = make("select", { onchange });
  select.fill = (items) => select.replaceChildren(...items.map((text) => make("option", {}, text)));
  select.fill(texts);
  select.labelled = make("label", {}, label, select);
  return select;
}

function fixed(value) {
  return Number.isNaN(value) ? "–" : value.toFixed(Math.abs(value) >= 100 ? 1 : data.decimals).replace(/^-(?=[0.]+$)/, "");
}

// One array for each model.
function unpacked(packed) {
  if (!packed.rows) {
    const bytes = atob(packed.levels), values = new Float64Array(bytes.length / 2);
    for (let index = 0; index < values.length; index++) {
      const level = bytes.charCodeAt(2 * index) + 256 * bytes.charCodeAt(2 * index + 1);
      values[index] = level === 65535 ? NaN : packed.low + level * packed.step;
    }
    const length = values.length / data.models.length;
    packed.rows = data.models.map((_, model) => values.subarray(model * length, (model + 1) * length));
  }
  return packed.rows;
}

function pressable(element, action) {
  element.tabIndex = 0;
  element.addEventListener("click", action);
  element.addEventListener("keydown", (event) => {
    if (event.target === element && (event.key === "Enter" || event.key === " ")) {
      event.preventDefault();
      action();
    }
  });
  return element;
}

function copyButton(textOf) {
  const button = make("button", { className: "copy" }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(textOf());
      button.textContent = "Copied";
    } catch {
      button.textContent = "Select the text to copy it";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
  return button;
}

