// Read the form, and show the result or what stands in its way.

const form = document.querySelector("form");
const figure = document.querySelector("figure");
const element = (id) => document.getElementById(id);
const field = (name) => form.querySelector(`[name="${name}"]`);
const recallAs = () => field("recall-as")?.value;
const chosenNorms = () => model.norms[field("recall-norms").value];

function checked(value, { label, possible, is_whole }) {
  if (is_whole && value % 1) throw new Refusal(`${label} must be a whole number.`);
  if (possible && (value < possible[0] || value > possible[1])) {
    throw new Refusal(`${label} cannot be ${Number(value.toFixed(2))}. It lies between ${possible.join(" and ")}.`);
  }
  return value;
}

function number(name, limits) {
  const input = field(name);
  if (input.validity.badInput) throw new Refusal(`${limits.label} must be a number.`);
  return input.value === "" ? null : checked(input.valueAsNumber, limits);
}

const bounded = (name, label, is_whole) =>
  number(name, { label, is_whole, possible: [Number(field(name).min), Number(field(name).max)] });

function convertedRecall(age) {
  if (recallAs() === "t") {
    const t = number("recall-t", { label: "The T-score" });
    return t === null ? null : (t - 50) / 10;
  }
  const raw = bounded("recall-raw", "The raw score", true);
  if (raw === null || age === null) return null;
  const norms = chosenNorms();
  if (!norms) throw new Refusal("Choose the norms.");
  if (!norms.regressions.immediate) return recallZ(norms, raw, age);
  const [sex, education] = [field("recall-sex").value, bounded("recall-education", "Education")];
  const { usual_education } = norms.regressions.immediate;
  if (!usual_education && (!sex || education === null)) throw new Refusal("These norms need sex and years of education.");
  return recallZ(norms, raw, age, sex ? Number(sex === "male") : 0.5, education ?? usual_education);
}

function read(predictor) {
  const { name, kind } = predictor;
  if (name === "recall_z" && recallAs() !== "z") {
    const age = model.algorithms[0].predictors.find((each) => each.name === "age");
    const z = convertedRecall(age ? read(age) : null);
    return z === null ? null : checked(z, predictor);
  }
  if (kind === "number") return number(name, predictor);
  const { value } = field(name);
  return value === "" ? null : kind === "boolean" ? value === "yes" : value;
}

function cautions(algorithm, person) {
  const outside = algorithm.predictors
    .filter(({ name, seen }) => seen && (person[name] < seen[0] || person[name] > seen[1]))
    .map(({ label }) => `${label}: outside the training range, so the result is an extrapolation.`);
  const isPartlyKnown = recallAs() === "raw" && !(field("recall-sex").value && field("recall-education").value);
  if (isPartlyKnown && chosenNorms().regressions.immediate) {
    outside.push("Give both sex and education for the person's own norms, and not average ones.");
  }
  const { trainedNorms } = model;
  const isOther = recallAs() === "raw" && trainedNorms.length && !trainedNorms.includes(chosenNorms().name);
  return isOther ? [...outside, `The model was trained on z-scores from other norms (${trainedNorms}).`] : outside;
}

function showResult(algorithm, person) {
  const figures = summary(algorithm, person);
  const [probability, sd, q25, q75] = Object.values(figures).map((value) => value.toFixed(2));
  const side = isPositive(figures.probability) ? "At or above" : "Below";
  Object.assign(element("result").dataset, figures);
  element("probability").textContent = probability;
  element("spread").textContent = `Interquartile range ${q25} to ${q75}; SD ${sd}.`;
  element("verdict").textContent = `${side} the threshold of ${model.threshold}, by the algorithm ${algorithm.label}.`;
  element("converted").textContent = recallAs() && recallAs() !== "z" ? `Recall z-score: ${person.recall_z.toFixed(2)}.` : "";
  element("flags").replaceChildren(
    ...cautions(algorithm, person).map((textContent) => Object.assign(document.createElement("p"), { textContent })),
  );
  element("result").hidden = false;
  if (!model.axes.length) return;
  drawMap(figure.querySelector("canvas"), algorithm, person);
  figure.querySelector("figcaption").textContent =
    `The probability by the algorithm ${algorithm.label}. The line is the threshold, and the dot is this person ` +
    "(at the edge, if they lie beyond it).";
  figure.hidden = false;
}

function update() {
  for (const part of form.querySelectorAll("[data-recall]")) part.hidden = part.dataset.recall !== recallAs();
  if (recallAs()) element("regression").hidden = !chosenNorms()?.regressions.immediate;
  element("result").hidden = element("problem").hidden = figure.hidden = true;
  try {
    const person = Object.fromEntries(model.algorithms[0].predictors.map((each) => [each.name, read(each)]));
    const algorithm = model.algorithms.find(({ predictors }) => predictors.every(({ name }) => person[name] !== null));
    if (!algorithm) throw new Refusal("Fill in the values above to see the probability.");
    showResult(algorithm, person);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    Object.assign(element("problem"), { textContent: error.message, hidden: false });
  }
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
update();
