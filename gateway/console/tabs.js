// The tabs. A panel gets a "shown" event each time its tab is chosen.
import { byId, setAttributes } from "./dom.js";

const tabs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[role=tab]")]);
let current = tabs[0];

/** @param {HTMLElement} tab */
const panelOf = (tab) => byId(String(tab.getAttribute("aria-controls")));

/** Shows a tab's panel, or the current one afresh. */
export function chooseTab(chosen = current) {
  current = chosen;
  for (const tab of tabs) {
    setAttributes(tab, { "aria-selected": tab === chosen, tabindex: tab === chosen ? 0 : -1 });
    panelOf(tab).hidden = tab !== chosen;
  }
  panelOf(chosen).dispatchEvent(new Event("shown"));
}

export function startTabs() {
  tabs.forEach((tab, index) => {
    /** @type {Record<string, number>} */
    const moves = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 };
    tab.addEventListener("click", () => chooseTab(tab));
    tab.addEventListener("keydown", (event) => {
      if (!(event.key in moves) || event.altKey) return;
      event.preventDefault();
      chooseTab(tabs.at(moves[event.key]));
      current.focus();
    });
  });
  chooseTab();
}
