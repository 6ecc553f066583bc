// Keeps the debugger open in Chromium until standard input ends: the tree, the scene, a live query,
// a plot and the inspector. It prints a line once they all show the world at the URL it is given.
import { text } from "node:stream/consumers";

import { launchBrowser } from "../../js/browser.js";

const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
await page.goto(process.argv[2]);
await page.getByRole("tab", { name: "Plots" }).click();
await page.getByLabel("Value to plot").fill("mean(hp)");
await page.getByRole("button", { name: "Plot", exact: true }).click();
await page.getByRole("figure").waitFor();
await page.getByRole("tab", { name: "Query" }).click();
await page.getByRole("gridcell", { name: "#1", exact: true }).click();
await page.getByLabel("position[0]", { exact: true }).waitFor();
await page.getByText("a sample of").waitFor();
console.log("open");

await text(process.stdin);
await browser.close();
