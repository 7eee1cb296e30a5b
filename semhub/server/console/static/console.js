// What every page does: sends forms in place, answers single keys, and follows running jobs.

const toast = document.querySelector("#toast");
const POLL_MS = 600;

/** Asks for a piece of a page. Null if the browser is being sent elsewhere. */
async function ask(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { Accept: "text/html", "X-Partial": "1" } });
  const elsewhere = response.redirected ? response.url : response.headers.get("Location");
  if (!elsewhere) return response;
  location.assign(elsewhere);
  return null;
}

function complain(place, text) {
  const note = Object.assign(document.createElement("p"), { className: "note bad", textContent: text });
  place.replaceChildren(note);
}

/** Only the server's own templates are read as markup. */
async function show(place, response) {
  if (response.headers.get("Content-Type")?.startsWith("text/html")) place.innerHTML = await response.text();
  else complain(place, `The server answered ${response.status} ${response.statusText}.`);
}

async function download(response) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1];
  link.click();
  URL.revokeObjectURL(link.href);
}

// A refusal appears beside its form, so nothing that was typed is lost.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const place = form.querySelector("[data-result]") ?? toast;
  const body = new FormData(form, event.submitter);
  if (place !== toast) place.replaceChildren();
  try {
    const response = await ask(form.getAttribute("action"), { method: "POST", body });
    if (!response) return;
    if (response.headers.has("Content-Disposition")) await download(response);
    else if (response.ok && form.dataset.fills) await show(document.querySelector(form.dataset.fills), response);
    else await show(place, response);
    place.scrollIntoView({ block: "nearest" });
  } catch {
    complain(place, "The server did not answer. Reload the page to see whether the change was made.");
  }
  form.ariaBusy = "false";
});

addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("[aria-busy]")) form.ariaBusy = "false";
});

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, select, input:not([type=checkbox])");
  if (event.key === "Escape") {
    toast.replaceChildren();
    field?.blur();
  } else if (event.key === "Enter" && field?.form?.matches("[data-explicit]")) {
    event.preventDefault(); // A reason must not choose the verdict.
    field.blur();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    field?.form?.querySelector("button.primary")?.click();
  } else if (!(field || event.ctrlKey || event.metaKey || event.altKey || event.repeat)) {
    const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
    if (!target || document.querySelector(":popover-open")) return;
    event.preventDefault();
    if (target.matches("input")) target.focus();
    else target.click();
  }
});

/** A button with `data-needs` works only while that many boxes of its form, or "some", are ticked. */
function countTicks() {
  for (const button of document.querySelectorAll("[data-needs]")) {
    const ticked = button.form.querySelectorAll("input[name]:checked").length;
    button.disabled = button.dataset.needs === "some" ? !ticked : ticked !== Number(button.dataset.needs);
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.ticks) {
    for (const box of target.form.querySelectorAll(`[name="${target.dataset.ticks}"]`)) box.checked = target.checked;
  }
  countTicks();
});

document.querySelector("[data-theme-switch]").addEventListener("click", () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  document.cookie = `semhub-theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

async function follow() {
  while (document.querySelector("[data-running]")) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    const response = await ask(location.href).catch(() => null);
    if (!response) continue;
    const main = document.querySelector("#main");
    const hadFocus = main.querySelector("button:focus");
    await show(main, response);
    if (hadFocus) main.querySelector("button")?.focus();
  }
}

/** Only the list scrolls, so that the page still opens at its top. */
function centreInList(item) {
  item?.parentElement.scrollTo(0, item.offsetTop - item.parentElement.clientHeight / 2);
}

countTicks();
centreInList(document.querySelector(".queue [aria-current]"));
follow();
