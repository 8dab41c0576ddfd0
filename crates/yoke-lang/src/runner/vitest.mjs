// A Vitest reporter that prints each file's project, which the JSON report leaves out.

export default class {
  #printed = false;

  /**
   * Vitest 3 and later.
   * @param {{project: {name: string}}[]} modules
   */
  onTestRunEnd(modules) {
    this.#print(modules.map((module) => module.project.name));
  }

  /**
   * Up to Vitest 3.
   * @param {{projectName?: string}[]} files
   */
  onFinished(files = []) {
    this.#print(files.map((file) => file.projectName ?? ""));
  }

  /** @param {string[]} projects */
  #print(projects) {
    if (!this.#printed && new Set(projects).size > 1) {
      console.log(`Yoke projects: ${JSON.stringify(projects)}`);
    }
    this.#printed = true;
  }
}
