import assert from "node:assert/strict";
import { after, test } from "node:test";
import { asked, closed, confirm, follow, groupsOf, inspect, open, pathOf, press, region, see, startBrowser, startMigd } from "./rig.js";
import { absent, counted, filled, loaded, shows, until } from "./wait.js";

const [migd, browser] = await Promise.all([startMigd({ flags: ["--demo-fleet"] }), startBrowser()]);
after(() => Promise.all([migd.close(), browser.close()]));

const names = (page) => page.locator("table a.name").allTextContents();
const listed = (page, want) => shows(page, async () => (await names(page)).join(" "), want);
const { call, read, settles } = groupsOf(migd);
const history = async (key) => (await migd.call("GET", `${pathOf(key)}/operations`)).operations;

test("the fleet has counts by phase, and what needs attention comes first", async (t) => {
  const page = await open(t, browser, migd, "/");
  for (const name of ["Degraded 1", "Drifted 1", "Parked 1", "Ready 9", "Failed 0"]) await page.getByRole("link", { name }).waitFor();
  await see(page, "12 groups in 3 projects. 2 need attention.");
  await until("the order", async () => (await names(page)).join(" ").startsWith("trainer checkout load-test"));
  await see(page, "Awaiting approval");
  await inspect(page, "fleet");
});

test("search and filters are kept in the URL", async (t) => {
  const page = await open(t, browser, migd, "/");
  await see(page, "12 of 12 groups");
  await loaded(page);
  await page.keyboard.press("/");
  await page.keyboard.type("team=PAY ");
  // On a slow machine the first letters are searched for too, and find the same groups.
  await shows(page, () => new URLSearchParams(page.url().split("?")[1]).get("search"), "team=PAY ");
  await listed(page, "checkout ledger");
  await page.getByRole("link", { name: "Ready 1" }).click();
  await listed(page, "ledger");
  await page.reload();
  await listed(page, "ledger");
  await filled(page.getByLabel("Search"), "team=PAY ");
  await page.goBack();
  await listed(page, "checkout ledger");

  await follow(page, "Clear");
  await see(page, "12 of 12 groups");
  await page.getByLabel("Project").selectOption("shop-dev");
  await listed(page, "load-test preview");
  await page.getByLabel("Label selector").fill("app in (");
  await page.keyboard.press("Enter");
  await see(page, "That cannot be looked up");
  await page.getByLabel("Label selector").fill("app=none");
  await page.keyboard.press("Enter");
  await see(page, "No group matches");
  await inspect(page, "no-match");
});

test("a group says why it is not ready, and shows which VMs fail", async (t) => {
  const page = await open(t, browser, migd, "/groups/ml-research/us-central1-a/trainer");
  await see(page, "the project is out of quota");
  await see(page, "Quota 'INSTANCES' exceeded");
  await see(page, "5 of 8 up");
  await counted(page.locator(".zone .vm.failing"), 3);
  await page.getByText("List the VMs").click();
  await counted(region(page, "VMs").getByRole("rowheader"), 8);
  await inspect(page, "quota");
});

test("a canary shows among the VMs, by zone and version", async (t) => {
  const page = await open(t, browser, migd, "/groups/shop-prod/europe-west1/search");
  await see(page, "9 of 9 up");
  await counted(page.locator(".zone"), 3);
  await counted(page.getByRole("img", { name: "app-v1. Running, healthy" }), 8);
  await counted(page.getByRole("img", { name: "app-v2. Running, healthy" }), 1);
  await inspect(page, "canary");
});

test("an edit that a rollout overrules says why, and force is not offered where a policy refuses it", async (t) => {
  const page = await open(t, browser, migd, "/groups/shop-prod/us-east1/search/edit");
  const editor = page.getByLabel("Spec, as YAML or JSON");
  await editor.fill((await editor.inputValue()).replace("app-v1", "app-v2"));
  await press(page, "Show plan");
  await see(page, "or force it");
  await see(page, "A policy would refuse to force it");
  await absent(page.getByRole("button", { name: "Apply…" }));
});

test("drift shows wanted beside seen, and can be accepted", async (t) => {
  const key = "shop-prod/europe-west1/checkout";
  const page = await open(t, browser, migd, `/groups/${key}`);
  await page.getByRole("row", { name: /target_size 6 9/ }).waitFor();
  await see(page, "9 of 9 up");
  await inspect(page, "drift");
  await press(page, "Accept drift");
  await confirm(page, "Accept drift");
  await see(page, "Ready: the spec is live");
  assert.equal((await read(key)).spec.target_size, 9);
});

test("an edit shows its faults at their lines, then its plan, and is applied and rolled back", async (t) => {
  const key = "shop-dev/europe-west1-b/preview";
  const page = await open(t, browser, migd, `/groups/${key}`);
  await follow(page, "Edit spec");
  const editor = page.getByLabel("Spec, as YAML or JSON");
  const stored = await editor.inputValue();
  await editor.fill(stored.replace("target_size: 2", "target_size: -1").replace("- network:", "- netwrok:"));
  await press(page, "Show plan");
  await see(page, "The spec has 2 faults");
  const faulty = async () => (await page.locator(".line.faulty span").allTextContents()).map((line) => line.trim()).sort();
  await shows(page, faulty, ["- netwrok: default", "target_size: -1"]);
  await inspect(page, "faults");

  await editor.fill("labels: {}\nspec:\n  target_size: 1\n\toops: 2\n");
  await editor.press("Control+Enter");
  await see(page, "The spec has 1 fault");
  await shows(page, faulty, ["oops: 2"]);

  await editor.fill(stored.replace("app-v1", "app-v2"));
  await press(page, "Show plan");
  await see(page, "Replaces up to 2 VMs");
  await inspect(page, "plan");
  await editor.press("Space");
  await see(page, "The spec has changed since the plan");
  await absent(page.getByRole("button", { name: "Apply…" }));
  assert.equal((await read(key)).generation, 1);

  await press(page, "Show plan");
  await press(page, "Apply…");
  await page.getByLabel("Reason").fill("try v2");
  await confirm(page, "Apply");
  await counted(page.getByRole("img", { name: "app-v2. Running, healthy" }), 2);
  await settles(key);
  await follow(page, "History");
  await see(page, "try v2");
  await page.getByRole("row", { name: /boot_disk.* app-v1 app-v2/ }).waitFor();
  await see(page, "instanceGroupManagers.patch");
  await inspect(page, "history");

  await press(page, "Roll back");
  await page
    .getByRole("dialog")
    .getByRole("row", { name: /app-v2 app-v1/ })
    .waitFor();
  await see(page.getByRole("dialog"), "Replaces up to 2 VMs");
  await inspect(page, "rollback");
  await confirm(page, "Roll back");
  assert.equal((await read(key)).spec.template.boot_disk.image, "app-v1");
  await press(page, "Roll back");
  await see(page, "has been rolled back already");
  await absent(page.getByRole("dialog").getByRole("button", { name: "Roll back" }));
});

test("an edit does not undo another's change unseen, and its text is kept", async (t) => {
  const key = "shop-prod/asia-east1/storefront";
  const page = await open(t, browser, migd, `/groups/${key}/edit`);
  const editor = page.getByLabel("Spec, as YAML or JSON");
  const mine = (await editor.inputValue()).replace("target_size: 6", "target_size: 3");
  await editor.fill(mine);
  await press(page, "Show plan");
  await see(page, "Removes 3 VMs");
  await migd.call("PATCH", pathOf(key), { labels: { tier: "gold" } });
  await see(page, "The group was changed while you were editing");
  await press(page, "Apply…");
  await press(page, "Apply");
  await see(page.getByRole("list", { name: "Now", exact: true }), "labels.tier: gold → not set");
  const { spec, labels } = await read(key);
  assert.deepEqual([spec.target_size, labels.tier], [6, "gold"]);

  await press(page, "Cancel");
  await follow(page, "Activity");
  await see(page, "Every operation");
  await page.goBack();
  await filled(editor, mine);
});

test("a group is paused, restarted, parked and brought back by keyboard alone, each only once confirmed", async (t) => {
  const key = "shop-prod/us-central1/thumbnails";
  const page = await open(t, browser, migd, `/groups/${key}`);
  const focused = (name) => page.getByRole("button", { name, exact: true }).and(page.locator(":focus")).count();
  const choose = async (name) => {
    await until(name, () => page.keyboard.press("Tab").then(() => focused(name)));
    await page.keyboard.press("Enter");
    await asked(page, name);
  };
  await see(page, "7 of 7 up");
  await choose("Park");
  await see(page, "Removes 7 VMs");
  await page.keyboard.press("Escape");
  await closed(page);
  await until("the focus to come back", () => focused("Park"));
  await loaded(page);
  assert.deepEqual(
    (await history(key)).map(({ kind }) => kind),
    ["create"],
  );

  for (const [name, outcome] of [
    ["Pause", "Paused: migd writes nothing"],
    ["Resume", "Ready: the spec is live"],
    ["Restart VMs", "because of Restart VMs"],
    ["Park", "No VMs"],
    ["Unpark", "7 of 7 up"],
  ]) {
    await choose(name);
    await page.keyboard.type(`because of ${name}\n`);
    await closed(page);
    await see(page, outcome);
  }
  const recorded = (await history(key)).filter(({ reason }) => /^because of (Pause|Resume|Restart VMs|Park|Unpark)$/.test(reason));
  assert.deepEqual(recorded.map(({ kind }) => kind).reverse(), ["pause", "resume", "restart", "park", "unpark"]);
});

test("a rollout is promoted, and moves through its waves", async (t) => {
  const page = await open(t, browser, migd, "/");
  await page.getByRole("link", { name: "Rolling out app-v2" }).click();
  await see(page, "1 of 9 VMs up on app-v2");
  await inspect(page, "rollout");
  // The pauses keep the later waves from ending before the page has shown the first.
  const later = ["shop-prod/us-central1/search", "shop-prod/us-east1/search"];
  for (const key of later) await call("POST", key, "/pause");
  await press(page, "Promote");
  await confirm(page, "Promote");
  await see(page, "1 of 3 groups updated");
  for (const key of later) await call("POST", key, "/resume");
  await see(page, "Succeeded");
  assert.equal((await read("shop-prod/us-east1/search")).spec.template.boot_disk.image, "projects/shop-prod/global/images/app-v2");
});

test("a rollout is aborted", async (t) => {
  const strategy = { steps: [{ target_size: { fixed: 1 }, bake: "1h" }] };
  const { id } = await migd.call("POST", "rollouts", { selector: "app=checkout", change: { image: "app-v2" }, strategy });
  const page = await open(t, browser, migd, `/rollouts/${id}`);
  await see(page, "must stay healthy for");
  await press(page, "Abort");
  await confirm(page, "Abort");
  await page.locator(".head").getByText("Aborted").waitFor();
  assert.equal((await read("shop-prod/europe-west1/checkout")).spec.versions, undefined);
});

test("the bad image of the demo's tour stops at one VM, and goes back", async (t) => {
  const page = await open(t, browser, migd, migd.output().match(/#(\/rollouts\/new\S+)/)[1]);
  await press(page, "Show plan");
  await see(page, "3 groups in 3 waves");
  await inspect(page, "rollout-plan");
  await press(page, "Start…");
  await confirm(page, "Start rollout");
  await see(page, "failed the health check");
  await page.locator(".head").getByText("Rolled back").waitFor();
  await inspect(page, "rolled-back");
  assert.equal((await (await fetch(`${migd.simulator}/_sim/fleet-peaks`)).json()).by_image["app-bad"], 1);

  await follow(page, "Rollouts");
  await listed(page, "app-bad app-v2 app-v2");
  await inspect(page, "rollouts");
  await follow(page, "Activity");
  await see(page, "Operations 1–25");
  await follow(page, "Next page");
  await see(page, /26–\d+/);
  await inspect(page, "activity");
});
