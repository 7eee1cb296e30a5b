// What forms do as they are filled in.

const TRY_MS = 300;

/** `data-when="kind=a b"` shows an element only while the nearest control named `kind` is a or b. */
function reveal() {
  for (const element of document.querySelectorAll("[data-when]")) {
    const [name, values] = element.dataset.when.split("=");
    const control = element.closest("[data-row], form").querySelector(`[name="${name}"]`);
    const value = control.type === "checkbox" && !control.checked ? "" : control.value;
    element.hidden = !values.split(" ").includes(value);
  }
}

function addRow(button) {
  const template = document.getElementById(button.dataset.adds);
  const row = template.content.firstElementChild.cloneNode(true);
  template.before(row);
  return row;
}

function addPriority(button) {
  const chosen = document.getElementById(button.dataset.from).selectedOptions[0];
  const keys = [...button.form.querySelectorAll("[name=priority]")];
  const row = keys.find((key) => key.value === chosen.value)?.closest("[data-row]") ?? addRow(button);
  row.querySelector("[name=priority]").value = chosen.value;
  row.querySelector("[data-name]").textContent = chosen.textContent;
  for (const control of row.querySelectorAll("[aria-label]")) {
    control.ariaLabel = control.ariaLabel.replace("the new setting", () => chosen.textContent);
  }
  return row;
}

document.addEventListener("click", ({ target }) => {
  target.closest("[data-removes]")?.closest("[data-row]").remove();
  if (target.dataset.sets) target.form.elements[target.dataset.sets].value = target.value;
  const button = target.closest("[data-adds]");
  if (!button) return;
  const row = button.dataset.from ? addPriority(button) : addRow(button);
  row.querySelector("select, input:not([type=hidden])").focus();
  reveal();
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".dialog input[autofocus]")) target.select(); // Typing replaces what it starts with.
});

document.addEventListener("input", ({ target }) => {
  // A priority's slider and its number are one setting.
  for (const twin of target.closest(".priorities tr")?.querySelectorAll("input:not([type=hidden])") ?? []) {
    if (twin !== target) twin.value = target.value;
  }
  reveal();
});

/** Shows each expression's value on the sample, a moment after the last change. */
function tryAsTyped(form) {
  let timer;
  let latest = 0;
  async function attempt() {
    const number = ++latest;
    const response = await fetch(form.dataset.tries, {
      method: "POST",
      body: new FormData(form),
      headers: { Accept: "text/html" },
    });
    const tried = await response.json().catch(() => ({ problem: "The sample could not be tried. Reload the page." }));
    if (number !== latest) return;
    const sample = form.querySelector("[data-sample]");
    sample.textContent = tried.problem ?? tried.document;
    for (const output of form.querySelectorAll("output")) {
      const outcome = tried.outcomes?.[output.dataset.of];
      output.textContent = outcome?.error ?? outcome?.values.join("; ") ?? "";
      output.classList.toggle("bad", Boolean(outcome?.error));
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(attempt, TRY_MS);
  });
  attempt();
}

reveal();
document.querySelectorAll("form[data-tries]").forEach(tryAsTyped);
