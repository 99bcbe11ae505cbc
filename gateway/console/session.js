// Signing in and out.
import { ask, refusalOf, service, useToken } from "./api.js";
import { byId, fieldById, fill, html } from "./dom.js";

const field = fieldById("token");
let hasToken = false;

/**
 * @param {"sign-in" | "sign-out" | null} control
 * @param {import("./dom.js").Child[]} identity
 */
function show(control, ...identity) {
  for (const id of ["sign-in", "sign-out"]) byId(id).hidden = id !== control;
  fill(byId("identity"), ...identity);
}

/** @param {string} problem */
function askForToken(problem) {
  show("sign-in", problem ? html("span", { class: "bad" }, problem) : "This service needs your tenant's token.");
  field.setAttribute("aria-invalid", String(Boolean(problem)));
  field.focus();
}

/** @param {import("./api.js").Reply} usage */
function showTenant(usage) {
  const control = hasToken ? "sign-out" : null;
  if (usage.status !== 200) show(control, refusalOf(usage));
  else if (hasToken) show(control, "Signed in as ", html("strong", {}, usage.body.tenant));
  else show(control, "This service needs no token.");
}

/**
 * Finds out whether a token is needed, and looks after it from then on.
 * @param {{forget: () => void, begin: () => void}} page To clear what a tenant was shown; to start showing it.
 */
export function startSession({ forget, begin }) {
  /** @param {string} token */
  const enter = async (token) => {
    useToken(token);
    hasToken = token !== "";
    forget();
    const usage = await ask("/usage");
    if (usage.status === 401) return;
    showTenant(usage);
    if (hasToken) byId("code").focus();
    begin();
  };
  service.addEventListener("unauthorized", () => askForToken(hasToken ? "The service refused that token." : ""));
  byId("sign-out").addEventListener("click", () => enter(""));
  byId("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    const token = field.value.trim();
    field.value = "";
    if (/^[ -~]+$/.test(token)) enter(token);
    else askForToken("A token has only ASCII letters, digits and punctuation.");
  });
  enter("");
}
