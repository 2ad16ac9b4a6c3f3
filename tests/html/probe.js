// Appended to a page under test: uses it as a reader would, and logs what it saw as JSON.
const texts = (selector, root = document) =>
	[...root.querySelectorAll(selector)].filter(each => each.checkVisibility())
		.map(each => each.textContent);
const seen = {
	title: document.title,
	findingFields: texts("article:first-of-type .bytes .field"),
	lanes: texts("article:first-of-type .bytes :is(.label, .read, .write)"),
	headlines: texts("article header"),
	charts: [...document.querySelectorAll("main > section > figure")]
		.map(figure => figure.parentElement.dataset.key),
	colours: ["color", "backgroundColor"].map(key => getComputedStyle(document.body)[key]),
	overflows: document.documentElement.scrollWidth > innerWidth,
	requests: performance.getEntriesByType("resource").length,
};
const table = document.querySelector("section[data-key=lines] > .grid > table");
if (table) {
	const lines = () => [...table.tBodies[0].children].filter(row => !row.matches(".detail"));
	const sortBy = key => {
		table.rows[0].querySelector(`[data-key=${key}] button`).click();
		return lines().map(line => line.lastElementChild.textContent);
	};
	seen.sorted = [sortBy("cost_percent"), sortBy("what"), sortBy("what"), sortBy("address")];
	lines().at(-1).click();
	seen.openedFields = texts(".detail .bytes .field", table);
	seen.openedSections = texts(".detail h3", table);
}
seen.scripts = document.scripts.length;
seen.injected = document.querySelectorAll("main b:not(.prose > b), img").length;
console.log("seen " + encodeURIComponent(JSON.stringify(seen)));
