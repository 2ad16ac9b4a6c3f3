// The drawing of a cacheline's bytes, with its fields and a lane for each thread.

/** @typedef {{start: number, end: number, text: string, kind: string}} Span Bytes of a line. */

const MOST_LANES = 24;
/** A field that is narrower than this share of the line has its name set upright. */
const UPRIGHT_SHARE = 4 / 64;

/** @type {(ranges: string) => number[]} "0-2,8" gives 0, 1, 2 and 8. */
function rangesExpand(ranges) {
	return [...ranges.matchAll(/(-?\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
		Array.from({length: +last - +first + 1}, (_, index) => +first + index));
}

/** @type {(row: Row, text: string, kind: string) => Span} */
function rowSpan(row, text, kind) {
	const start = row.offset.value;
	return {start: Math.max(start, 0), end: start + (row.size?.value || 1), text, kind};
}

/**
 * The line's members and any other fields that were touched, with none drawn over another.
 * @type {(accesses: Row[], members: Row[]) => Span[]}
 */
function fieldSpans(accesses, members) {
	/** @type {(rows: Row[]) => Span[]} */
	const named = rows => rows.filter(row => row.field?.text && row.offset)
		.map(row => rowSpan(row, row.field.text, "field"));
	/** @type {(first: Span, second: Span) => boolean} */
	const overlap = (first, second) => first.start < second.end && second.start < first.end;
	const touched = accesses.map(row => rowSpan(row, "", ""));
	/** @type {Span[]} */
	const spans = [];
	for (const span of [...named(members), ...named(accesses)]) {
		if (!touched.some(other => overlap(span, other)))
			span.kind += " untouched";
		if (span.end > 0 && !spans.some(other => overlap(span, other)))
			spans.push(span);
	}
	return spans;
}

/**
 * The members of the line that TABLE is about. A finding has them where its line is listed.
 * @type {(table: HTMLTableElement) => Row[]}
 */
function membersFind(table) {
	const finding = table.closest("article");
	const line = finding && findingLines(finding).costliest;
	return sectionRead(table.closest(".detail") ?? (line && lineDetail(line)), "layout");
}

/** @type {(tid: string, accesses: Row[]) => string} */
function threadLabel(tid, accesses) {
	const listed = sectionRead(document.body, "threads").find(row => row.tid?.text === tid);
	const name = listed?.comm.text ?? accesses.find(row => row.tids?.text === tid)?.threads?.text;
	return `${name && name !== tid ? name : "thread"} ${tid}`;
}

/**
 * A lane for each thread. Where there are many, threads that do the same share one.
 * @type {(accesses: Row[]) => [string, Span[]][]}
 */
function threadLanes(accesses) {
	const uses = accesses.flatMap(row => rangesExpand(row.tids?.text ?? "").map(tid => {
		const reads = ["load", ""].includes(row.op?.text ?? "");
		return {tid, span: reads ? rowSpan(row, "R", "read") : rowSpan(row, "W", "write")};
	})).sort((a, b) => a.tid - b.tid || textCompare(a.span.kind, b.span.kind));
	const threads = [...groupBy(uses, use => String(use.tid))].map(([tid, own]) => ({
		tid, spans: [...new Map(own.map(({span}) => [JSON.stringify(span), span])).values()],
	}));
	const alike = groupBy(threads, ({tid, spans}) => threads.length > 8 ? JSON.stringify(spans) : tid);
	return [...alike.values()].map(group => [
		group.length > 1 ? `${group.length} threads` : threadLabel(group[0].tid, accesses),
		group[0].spans,
	]);
}

/**
 * What all PATHS start with, up to a member or subscript. It is said once, beside the lane.
 * @type {(paths: string[]) => string}
 */
function pathsStem(paths) {
	const stems = [...paths[0].matchAll(/[.[]/g)].map(({index}) => paths[0].slice(0, index));
	return stems.findLast(stem => paths.every(path =>
		path.startsWith(stem) && /[.[]/.test(path.charAt(stem.length)))) ?? "";
}

/** @type {(name: string) => (Node|string)[]} With places to break the line between its words. */
const nameBreakable = name =>
	name.split(/(?=[.[])|(?<=[^_]_|::)/).flatMap(word => [word, element("wbr", "")]);

/** @type {(span: Span, stem: string, size: number) => HTMLElement} */
function spanDraw({start, end, text, kind}, stem, size) {
	const stop = Math.min(end, size), narrow = (stop - start) / size < UPRIGHT_SHARE;
	const box = element("div", kind);
	box.style.gridColumn = `${start + 2} / ${stop + 2}`;
	if (text)
		box.title = `${text}: bytes ${start} to ${stop - 1}`;
	if (!kind.startsWith("field"))
		box.append(text);
	else if (!(narrow && kind.endsWith("untouched")))
		box.append(element("span", narrow ? "upright" : "",
			...nameBreakable(text.slice(stem.length).replace(/^\./, ""))));
	return box;
}

/** @type {(table: HTMLTableElement) => HTMLElement|null} */
function bytesDraw(table) {
	const accesses = tableRead(table).filter(row => row.offset?.text);
	const lanes = threadLanes(accesses);
	if (!lanes.length)
		return null;
	const size = Number(document.body.dataset.lineSize) || 64;
	const grid = element("div", "bytes");
	grid.style.gridTemplateColumns = `fit-content(24ch) repeat(${size}, minmax(0, 1fr))`;
	grid.style.setProperty("--byte", `${100 / size}%`);
	let line = 0;
	/** @type {(label: string, spans: Span[], stem?: string) => void} */
	const lineAdd = (label, spans, stem = "") => {
		const boxes = spans.filter(span => span.start < size).map(span => spanDraw(span, stem, size));
		line++;
		for (const box of [element("div", "label", ...nameBreakable(label)), ...boxes])
			grid.appendChild(box).style.gridRow = String(line);
	};
	const step = size / 8;
	lineAdd("byte", Array.from({length: 8}, (_, index) => (
		{start: index * step, end: (index + 1) * step, text: String(index * step), kind: "tick"})));
	const fields = fieldSpans(accesses, membersFind(table));
	if (fields.length) {
		const stem = pathsStem(fields.map(span => span.text));
		lineAdd(stem || "field", fields, stem);
	}
	for (const [label, spans] of lanes.slice(0, MOST_LANES))
		lineAdd(label, [{start: 0, end: size, text: "", kind: "lane"}, ...spans]);
	const more = lanes.length > MOST_LANES ? `; ${lanes.length - MOST_LANES} rows are left out` : "";
	return element("figure", "", grid, element("figcaption", "", `The line's ${size} bytes${more}`,
		element("span", "read", "R"), "reads", element("span", "write", "W"), "writes"));
}
