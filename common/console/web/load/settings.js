// The choices of a load that are not about one column. An empty field shows what was detected.
import { fill, h } from "../base/dom.js";
import { button, field, notice, select } from "../widgets/parts.js";

const NO_TIME = "";
const GRANULARITIES = [
  ["hour", "Hour"],
  ["day", "Day"],
  ["week", "Week"],
  ["month", "Month"],
  ["year", "Year"],
  ["all", "All time"],
];
const FORMATS = [
  ["csv", "CSV"],
  ["tsv", "TSV"],
  ["json", "JSON"],
  ["parquet", "Parquet"],
];
const readDelimiter = (value) => value.replace(/^(Tab|\\t)$/i, "\t");
const ANSWERS = {
  types: (choice) => `Load it as ${Object.values(choice)[0]}`,
  header: (yes) => (yes ? "It is a header" : "It is a row"),
  decimalComma: (yes) => (yes ? "The comma is the decimal mark" : "The point is the decimal mark"),
  backslashes: (how) => (how === "escapes" ? "They are escapes" : "They stand for themselves"),
  exclude: (name) => `Leave ${name || "it"} out`,
  delimiter: (text) => text.replace("\t", "Tab"),
};

// wish(changes) amends the request for a suggestion. The element's show(suggestion) takes each answer.
// The controls last, so that an answer does not disturb someone who is typing.
export function settingsForm(wishes, wish) {
  const text = (key, read = (value) => value) =>
    h("input", {
      spellcheck: false,
      onchange: ({ target }) => wish({ [key]: read(target.value) || undefined }),
    });
  const ofColumns = { types: undefined, exclude: undefined, timeColumn: undefined, timeFormat: undefined };
  const controls = {
    dataSource: text("dataSource", (value) => value.trim()),
    format: select(FORMATS, "", (format) =>
      wish({ format, delimiter: undefined, backslashes: undefined, ...ofColumns }),
    ),
    delimiter: text("delimiter", readDelimiter),
    header: select(
      [
        [true, "Column names"],
        [false, "A row of data"],
      ],
      true,
      (header) => wish({ header, ...ofColumns }),
    ),
    timeColumn: h("select", {
      onchange: ({ target: { value } }) =>
        wish(
          value === NO_TIME
            ? { noTime: true, timeColumn: undefined, timeFormat: undefined, timeZone: undefined }
            : { noTime: undefined, timeColumn: value, timeFormat: undefined },
        ),
    }),
    timeFormat: text("timeFormat"),
    timeZone: text("timeZone", (value) => value.trim()),
    segmentGranularity: select(GRANULARITIES, "", (segmentGranularity) => wish({ segmentGranularity })),
  };
  const fields = {
    dataSource: field("Datasource", controls.dataSource),
    format: field("Format", controls.format),
    delimiter: field("Delimiter", controls.delimiter),
    header: field("First line", controls.header),
    timeColumn: field("Time column", controls.timeColumn),
    timeFormat: field("Time format", controls.timeFormat),
    timeZone: field("Time zone", controls.timeZone),
    segmentGranularity: field("Chunk length", controls.segmentGranularity),
  };
  controls.timeFormat.title =
    "auto, iso, posix, millis, micro, nano, or a Joda pattern such as dd.MM.yyyy HH:mm";
  controls.timeZone.title = "For times without an offset, such as Asia/Seoul";

  function show({
    spec: {
      spec: {
        dataSchema,
        ioConfig: { inputFormat },
      },
    },
    columns,
    declared,
  }) {
    const { column, format } = dataSchema.timestampSpec;
    const hasTime = columns.some(({ name }) => name === column);
    const isDelimited = ["csv", "tsv"].includes(inputFormat.type);
    const detected = {
      dataSource: dataSchema.dataSource,
      delimiter: ANSWERS.delimiter(inputFormat.delimiter ?? (inputFormat.type === "csv" ? "," : "\t")),
      timeFormat: hasTime ? format : "",
      timeZone: "UTC",
    };
    for (const [key, value] of Object.entries(detected)) {
      controls[key].placeholder = value;
      if (controls[key] !== document.activeElement)
        controls[key].value = wishes[key] ? ANSWERS.delimiter(wishes[key]) : "";
    }
    fill(
      controls.timeColumn,
      columns.map(({ name }) => h("option", { value: name }, name)),
      h("option", { value: NO_TIME }, "None"),
    );
    controls.timeColumn.value = hasTime ? column : NO_TIME;
    controls.format.value = inputFormat.type;
    controls.header.value = Boolean(inputFormat.findColumnsFromHeader);
    controls.segmentGranularity.value = dataSchema.granularitySpec.segmentGranularity;
    fields.segmentGranularity.hidden = Boolean(declared?.segmentGranularity && !wishes.segmentGranularity);
    fields.timeColumn.hidden = Boolean(declared && !declared.types.__time);
    fields.delimiter.hidden = fields.header.hidden = !isDelimited;
    fields.timeFormat.hidden = fields.timeZone.hidden = !hasTime;
  }

  return Object.assign(h(".form.padded", Object.values(fields)), { show, controls });
}

// For an input that could not be read at all. retry(changes) takes the format that the user names.
export function formatForm(wishes, retry) {
  const format = select([["", "Detect"], ...FORMATS], wishes.format ?? "", () => {});
  const delimiter = h("input", { placeholder: "Detect", value: ANSWERS.delimiter(wishes.delimiter ?? "") });
  const onsubmit = (event) => {
    event.preventDefault();
    retry({ format: format.value || undefined, delimiter: readDelimiter(delimiter.value) || undefined });
  };
  return h(
    "form.stack",
    { onsubmit },
    h(".form", field("Format", format), field("Delimiter", delimiter, "For CSV and TSV.")),
    h(".row", button({ label: "Read it this way", type: "submit" })),
  );
}

// What the data leaves open, with a button for each answer.
export function questionNotice({ message, key, choices }, wishes, wish, controls) {
  const added = {
    exclude: (choice) => [...(wishes.exclude ?? []), choice],
    types: (choice) => ({ ...wishes.types, ...choice }),
  };
  const answer = (choice) => wish({ [key]: added[key]?.(choice) ?? choice });
  const buttons = choices.map((choice) =>
    button({ label: ANSWERS[key]?.(choice) ?? String(choice), onclick: () => answer(choice) }),
  );
  if (key === "timeColumn")
    buttons.push(button({ label: "Load without a time", onclick: () => wish({ noTime: true }) }));
  if (!choices.length && controls[key])
    buttons.push(button({ label: "Set it below", onclick: () => controls[key].focus() }));
  return notice("warn", h("strong", "Please decide: "), `${message}.`, h(".row.answers", buttons));
}
