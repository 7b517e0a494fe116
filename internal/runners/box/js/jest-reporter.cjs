"use strict";
const session = process[Symbol.for("repair-verify.session")];

/** One file may run in several projects, which finish in any order. @type {Array<{project: string, event: object}>} */
const held = [];

module.exports = class {
  onRunStart() {
    session.running = true;
  }

  /**
   * @param {{path: string, context: {config: any}}} test
   * @param {{testResults: any[], testExecError?: {message?: string}, failureMessage?: string}} result
   */
  onTestResult(test, result) {
    const suite = test.path;
    const { displayName, id, name: oldID } = test.context.config;
    const project = JSON.stringify([displayName, id || oldID]);
    const report = (event) => (session.projects > 1 ? held.push({ project, event }) : session.report(event));
    for (const one of result.testResults) {
      const status = one.status === "failed" ? "failed" : one.status === "passed" && !one.failing ? "passed" : "skipped";
      const name = [...(one.ancestorTitles || []), one.title].join(" ");
      const stack = (status === "failed" && one.failureMessages[0]) || undefined;
      report({ type: "test", suite, name, status, stack, message: stack && stack.replace(/^Error: /, "") });
    }
    if (result.testExecError) {
      report({ type: "broken", suite, message: result.testExecError.message || result.failureMessage || "the file failed to run" });
    }
  }

  onRunComplete() {
    for (const { event } of held.sort((a, b) => a.project.localeCompare(b.project))) session.report(event);
    session.end();
  }

  getLastError() {}
};
