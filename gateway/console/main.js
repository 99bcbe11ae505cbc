// The console: a page for a tenant, built on the public API. Whatever the service sends may be a stranger's text.
import { startEditor } from "./editor.js";
import { startGraph } from "./graph.js";
import { forgetJobs, startJobs } from "./jobs.js";
import { startSession } from "./session.js";
import { chooseTab, startTabs } from "./tabs.js";
import { forgetUsage, startUsage } from "./usage.js";
import { drawWorkflow, forgetRuns, startWorkflow } from "./workflow.js";

// A change of token aborts the requests that are under way, and with them whatever was waiting for their replies.
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault();
});

startEditor();
startGraph();
startJobs();
startUsage();
startWorkflow();
startTabs();
startSession({
  forget() {
    forgetRuns();
    forgetJobs();
    forgetUsage();
  },
  begin() {
    drawWorkflow();
    chooseTab();
  },
});
