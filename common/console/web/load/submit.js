// The last step of a load. Rows are replaced only after the user has chosen that and seen how many.
import { INDEXER, OVERVIEW, requestJson, writeJson } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { counted, spans } from "../base/format.js";
import { path } from "../base/view.js";
import { confirmAction } from "../widgets/dialog.js";
import { button, card, errorNotice, field, select } from "../widgets/parts.js";

async function submit(spec) {
  const { task } = await requestJson(`${INDEXER}/task`, { body: spec });
  location.hash = path`#/tasks/${task}`;
}

async function countRows(dataSource, intervals, signal) {
  if (!intervals.length) return 0;
  const aggregations = [{ type: "count", name: "rows" }];
  const query = { queryType: "timeseries", granularity: "all", dataSource, intervals, aggregations };
  const [answer] = await requestJson("/druid/v2", { body: query, signal });
  return answer?.result.rows ?? 0;
}

// Declared chunks are in UTC, and go whole. A task that is running has rows that cannot be counted yet.
async function spareOtherRows(dataSource, others, signal) {
  const query = "SELECT 1 FROM sys.tasks WHERE datasource = ? AND status = 'RUNNING'";
  const body = { query, parameters: [{ type: "VARCHAR", value: dataSource }] };
  const running = await requestJson("/druid/v2/sql", { body, signal });
  if (running.length || (await countRows(dataSource, others, signal)))
    throw new Error(
      `${dataSource} is declared with chunks that are replaced whole, and they have or await rows of other ` +
        `times: ${spans(others)}. Use REPLACE in SQL.`,
    );
}

async function confirmReplace(spec, { replaceBy, declared }, wishes, signal) {
  const { dataSource, granularitySpec } = spec.spec.dataSchema;
  const body = { ...wishes, intervalsBy: replaceBy };
  const { intervals, otherIntervals } = await requestJson(`${INDEXER}/suggest`, { body, signal });
  if (declared?.segmentGranularity && otherIntervals.length) {
    await spareOtherRows(dataSource, otherIntervals, signal);
    // A local day reaches into a chunk that may get no new row.
    granularitySpec.intervals = intervals;
    spec.spec.ioConfig.dropExisting = true;
  }
  confirmAction(
    `Replace ${counted(await countRows(dataSource, intervals, signal), "row")} of ${dataSource}?`,
    h("p", `Every row that it now has in these times will go: ${spans(intervals)}.`),
    "Replace",
    () => submit(spec),
  );
}

async function editSpec(spec) {
  const { Editor } = await import("../widgets/editor.js");
  const editor = new Editor(writeJson(spec, 2), "Spec");
  confirmAction("Edit the spec", editor.element, "Submit", () => submit(editor.text), "primary");
}

// settled() gives the suggestion for the latest wishes, or null while something is wrong or undecided.
// The element's show(suggestion) takes each answer.
export function submitCard(view, wishes, wish, settled, onBack) {
  const [existing, failure] = [h("div"), h("div")];
  const choices = { skipsBadRows: false, mode: null, existing: null };

  async function show({ spec, replaceBy }) {
    const { dataSource, granularitySpec } = spec.spec.dataSchema;
    const unit = granularitySpec.segmentGranularity.period ?? granularitySpec.segmentGranularity;
    const found = (await requestJson(`${OVERVIEW}/datasources`, { signal: view.signal })).find(
      ({ name, segments, pending }) => name === dataSource && segments + pending > 0,
    );
    const subject = found && `${dataSource} ${unit} ${replaceBy.timeZone}`;
    if (subject === choices.existing) return;
    Object.assign(choices, { existing: subject, mode: found ? null : "append" });
    const choice = (mode, title, text) =>
      h(
        "label.choice",
        h("input", { type: "radio", name: "mode", required: true, onchange: () => (choices.mode = mode) }),
        h("span", h("strong", title), text),
      );
    const each = replaceBy.timeZone ? `${unit} in ${replaceBy.timeZone}` : unit;
    const replaced = unit === "all" ? "all the rows" : `all the rows of each ${each} that has a new row`;
    fill(
      existing,
      found &&
        h(
          "div",
          { role: "radiogroup", ariaLabel: "Existing rows" },
          h("strong", `${dataSource} already has ${counted(found.rows, "row")}.`),
          choice("append", "Append", " the new rows to them"),
          choice("replace", "Replace", ` ${replaced}`),
        ),
    );
  }

  async function finish(act) {
    fill(failure);
    start.disabled = true;
    try {
      const suggestion = await settled();
      if (suggestion && form.reportValidity()) {
        const spec = structuredClone(suggestion.spec);
        spec.spec.ioConfig.appendToExisting = choices.mode !== "replace";
        if (choices.mode === "replace" && !suggestion.declared?.segmentGranularity)
          spec.spec.dataSchema.granularitySpec.segmentGranularity = suggestion.replaceBy;
        if (choices.skipsBadRows)
          spec.spec.tuningConfig = { ...spec.spec.tuningConfig, maxParseExceptions: -1 };
        await act(spec, suggestion);
      }
    } catch (error) {
      fill(failure, errorNotice(error));
    }
    start.disabled = false;
  }

  const load = (spec, suggestion) =>
    choices.mode === "replace" ? confirmReplace(spec, suggestion, wishes, view.signal) : submit(spec);
  const start = button({
    label: "Start loading",
    icon: "load",
    kind: "primary",
    onclick: () => finish(load),
  });
  const form = h(
    "form.padded.stack",
    { onsubmit: (event) => event.preventDefault() },
    existing,
    failure,
    h(
      ".row.last",
      field(
        "A row that cannot be read",
        select(
          [
            [false, "Fails the load"],
            [true, "Is left out, and reported"],
          ],
          false,
          (yes) => {
            choices.skipsBadRows = yes;
            // Otherwise good rows that a sample did not foretell would be left out with the bad ones.
            if (yes) wish({ wholeInput: true });
          },
        ),
      ),
      h(
        ".row",
        button({ label: "Back", onclick: onBack }),
        button({ label: "Edit the spec", onclick: () => finish(editSpec) }),
        start,
      ),
    ),
  );
  return Object.assign(card(null, form), { show });
}
