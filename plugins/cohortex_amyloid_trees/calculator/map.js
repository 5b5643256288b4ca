// The heat map, with the threshold's contour and the person.

const CELLS = 56;
const PLOT = { left: 110, top: 20, width: 860, height: 750 };
const surfaces = new Map();

const along = ({ span: [low, high] }, value) => Math.min(Math.max((value - low) / (high - low), 0), 1);
const colour = (probability) => `rgb(${model.colours[Math.round(probability * 100)]})`;

// Rows run from the top down. A model with one numeric predictor has a single row.
function surface(algorithm, person) {
  const [across, up] = model.axes;
  const held = { ...person, ...Object.fromEntries(model.axes.map(({ name }) => [name, null])) };
  const key = JSON.stringify([algorithm.label, held]);
  if (!surfaces.has(key)) {
    const middles = ({ name, span: [low, high] }) =>
      Array.from({ length: CELLS }, (_, cell) => ({ [name]: low + ((cell + 0.5) / CELLS) * (high - low) }));
    const rows = up ? middles(up).reverse() : [{}];
    surfaces.set(key, rows.map((y) => middles(across).map((x) => probabilityOf(algorithm, { ...held, ...x, ...y }))));
  }
  return surfaces.get(key);
}

function ticks({ span: [low, high] }) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 8));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => (high - low) / each <= 8);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

function drawSurface(pen, rows) {
  const [width, height] = [PLOT.width / CELLS, PLOT.height / rows.length];
  const differs = (a, b) => b !== undefined && isPositive(a) !== isPositive(b);
  const contour = new Path2D();
  rows.forEach((row, down) =>
    row.forEach((probability, across) => {
      const [x, y] = [PLOT.left + across * width, PLOT.top + down * height];
      pen.fillStyle = colour(probability);
      pen.fillRect(x, y, width + 1, height + 1);
      if (differs(probability, row[across - 1])) contour.rect(x - 1.5, y, 3, height);
      if (differs(probability, rows[down - 1]?.[across])) contour.rect(x, y - 1.5, width, 3);
    }),
  );
  pen.fillStyle = "#1b1f24";
  pen.fill(contour);
}

function drawScales(pen) {
  const [across, up] = model.axes;
  const [bottom, right] = [PLOT.top + PLOT.height, PLOT.left + PLOT.width];
  const write = (text, x, y, textAlign) => Object.assign(pen, { textAlign }).fillText(text, x, y);
  for (let step = 0; step < 100; step++) {
    pen.fillStyle = colour(step / 100);
    pen.fillRect(right + 40, bottom - ((step + 1) * PLOT.height) / 100, 30, PLOT.height / 100 + 1);
  }
  Object.assign(pen, { font: "26px system-ui, sans-serif", textBaseline: "middle", fillStyle: "#1b1f24" });
  for (const value of [0, 0.25, 0.5, 0.75, 1]) write(value, right + 80, bottom - value * PLOT.height, "left");
  for (const value of ticks(across)) write(value, PLOT.left + along(across, value) * PLOT.width, bottom + 28, "center");
  write(across.label, PLOT.left + PLOT.width / 2, bottom + 76, "center");
  if (!up) return;
  for (const value of ticks(up)) write(value, PLOT.left - 12, bottom - along(up, value) * PLOT.height, "right");
  pen.rotate(-Math.PI / 2);
  write(up.label, -PLOT.top - PLOT.height / 2, 20, "center");
  pen.resetTransform();
}

function drawMap(canvas, algorithm, person) {
  const pen = canvas.getContext("2d");
  const [across, up] = model.axes;
  pen.reset();
  drawSurface(pen, surface(algorithm, person));
  drawScales(pen);
  const x = PLOT.left + along(across, person[across.name]) * PLOT.width;
  const y = PLOT.top + (up ? 1 - along(up, person[up.name]) : 0.5) * PLOT.height;
  Object.assign(pen, { fillStyle: "#ffd400", strokeStyle: "#000", lineWidth: 4 }).beginPath();
  pen.arc(x, y, 13, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}
