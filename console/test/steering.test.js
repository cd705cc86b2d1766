// What is confirmed is what happens, in the dialogs of rollouts.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import {
  asked,
  confirm,
  dialog,
  follow,
  go,
  groupsOf,
  inspect,
  open,
  press,
  region,
  see,
  startBrowser,
  startMigd,
  templateOf,
} from "./rig.js";
import { absent, counted, filled, shows, toasted, unsaid, until } from "./wait.js";

// No query has a value here, so a step with a check never passes.
const prometheus = createServer((_, response) => response.end('{"status": "success", "data": {"resultType": "vector", "result": []}}'));
await once(prometheus.listen(0, "127.0.0.1"), "listening");
const flags = [`--prometheus=empty=http://127.0.0.1:${prometheus.address().port}`];

const [migd, browser] = await Promise.all([startMigd({ flags }), startBrowser()]);
after(() => Promise.all([migd.close(), browser.close(), prometheus.close()]));

const { call, read, make } = groupsOf(migd);
const rollout = (id) => migd.call("GET", `rollouts/${id}`);
const reaches = (id, what, holds) => until(what, async () => holds(await rollout(id)));
const visit = (t, id, options) => open(t, browser, migd, `/rollouts/${id}`, options);
const member = (name, app = name) => make(name, { template: templateOf("app-v1"), target_size: 2 }, { labels: { app } });
const atOnce = { waves: [{ count: 10 }], steps: [{ target_size: { percent: 100 } }] };
const start = async (wish, wait = "0") => (await migd.call("POST", `rollouts?wait=${wait}`, { strategy: atOnce, ...wish })).id;
const row = (page, name) => dialog(page).getByRole("listitem").filter({ hasText: name });

test("a second person's promote is told that it is already approved, and cuts no bake short", async (t) => {
  await member("gated");
  const steps = [
    { target_size: { fixed: 1 }, approval: true },
    { target_size: { percent: 100 }, bake: "1h" },
  ];
  const id = await start({ selector: "app=gated", change: { image: "app-v2" }, strategy: { steps } }, "2m");
  const [ada, ben] = await Promise.all([visit(t, id), visit(t, id, { extraHTTPHeaders: { From: "ben" } })]);
  await press(ada, "Promote");
  await see(dialog(ada), "Step 1 approved");
  await see(row(ada, "gated"), "Replaces up to 1 VM with app-v2");
  await press(ben, "Promote");
  await confirm(ben, "Promote");
  await reaches(id, "the next bake", ({ groups: [group] }) => group.step === 2 && group.state === "baking");

  await press(dialog(ada), "Promote");
  await see(dialog(ada), "Already approved");
  await see(dialog(ada), "Promoted by unverified:ben");
  await absent(dialog(ada).locator("[type=submit]"));
  const { groups, history } = await rollout(id);
  assert.equal(groups[0].state, "baking");
  assert.ok(!history.some(({ message }) => message.includes("cut short")));

  await press(ada, "Close");
  await press(ada, "End the bake");
  await confirm(ada, "End the bake");
  await reaches(id, "the end", ({ state }) => state === "succeeded");
});

test("a bake whose time is up, and which waits for a check, cannot be ended", async (t) => {
  await member("checked");
  const steps = [{ target_size: { fixed: 1 }, bake: "1h" }, { target_size: { percent: 100 } }];
  const checks = [{ source: "empty", query: "errors", max: 1 }];
  const id = await start({ selector: "app=checked", change: { image: "app-v2" }, strategy: { steps, checks } });
  const page = await visit(t, id);
  await press(page, "End the bake");
  await confirm(page, "End the bake");
  await reaches(id, "the check's doubt", ({ stalled }) => stalled?.code === "check_inconclusive");

  await absent(page.getByRole("button", { name: "End the bake" }));
  await page.getByRole("button", { name: "Abort" }).waitFor();
  assert.equal((await rollout(id)).groups[0].state, "baking");
});

test("a start asks again when another group has got the label, and the form is kept across Back", async (t) => {
  await Promise.all([member("first", "pair"), member("second")]);
  const page = await open(t, browser, migd, "/rollouts/new");
  await page.getByLabel("Label selector").fill("app=pair");
  await page.getByLabel("New image").fill("app-v2");
  await page.getByLabel("Wait for approval").check();
  await press(page, "Show plan");
  await follow(page, "first");
  await see(page, "Ready: the spec is live");
  await page.goBack();
  await filled(page.getByLabel("New image"), "app-v2");
  await shows(page, () => page.getByLabel("Wait for approval").isChecked(), true);

  await press(page, "Show plan");
  await see(page, "1 group in 1 wave");
  await call("PATCH", "second", "?wait=1m", { labels: { app: "pair" } }, { From: "ben" });
  await press(page, "Start…");
  await press(page, "Start rollout");
  await see(dialog(page).getByRole("list", { name: "Now", exact: true }), /^second .*2 VMs, from app-v1 to app-v2/);
  // The page behind the dialog has the new plan too.
  await see(region(page, "Plan"), /^2 groups in \d waves?$/);
  await inspect(page, "start-again");
  assert.equal((await read("first")).status.rollout, undefined);
  await confirm(page, "Start rollout");
  const id = await until("the rollout", async () => (await read("second")).status.rollout);
  assert.equal((await rollout(id)).groups.length, 2);
});

test("rolling back an older rollout says which groups go back, and is not offered if none would", async (t) => {
  await Promise.all([member("kept", "twice"), member("moved", "twice")]);
  const older = await start({ selector: "app=twice", change: { image: "app-v2" } }, "2m");
  await call("PATCH", "moved", "?wait=1m", { labels: { again: "yes" } });
  await start({ selector: "again=yes", change: { image: "app-stable-1" } }, "2m");
  const page = await visit(t, older);
  await see(page, "Now: ready, with app-stable-1");
  await press(page, "Roll back");
  await see(dialog(page), "1 of 2 groups goes back");
  await see(row(page, "kept"), "Goes back");
  await see(row(page, "moved"), "Leaves the rollout");
  await inspect(page, "steering");

  await start({ selector: "app=twice", change: { image: "app-stable-1" } }, "2m");
  await press(dialog(page), "Roll back");
  await see(dialog(page), /^No group has what this rollout gave it/);
  await absent(dialog(page).locator("[type=submit]"));
  assert.equal((await rollout(older)).state, "succeeded");
});

test("a rollout of metadata alone, and one of manifests, show what they change", async (t) => {
  await member("tuned");
  const patched = await start({ selector: "app=tuned", change: { template_patch: { metadata: { level: "debug" } } } }, "2m");
  const page = await visit(t, patched);
  await see(page, "Rollout of a change of metadata");
  await see(region(page, "Change"), "level: debug");
  await see(page, "Keeps app-v1");

  const { project_id, location, name, labels, spec } = await read("tuned");
  spec.template.metadata.level = "quiet";
  spec.named_ports = { admin: 9090 };
  const steps = [{ target_size: { fixed: 1 }, approval: true }, { target_size: { percent: 100 } }];
  const shipped = await start({ manifests: [{ project_id, location, name, labels, spec }], strategy: { steps } }, "2m");
  await go(page, `/rollouts/${shipped}`);
  const change = page.getByRole("row", { name: /metadata.*level debug quiet/ });
  await change.waitFor();
  await see(page, /^What its last step will change/);
  await see(page.getByRole("row", { name: /named_ports/ }), "admin: 9090");
  await inspect(page, "manifests");
  await migd.call("POST", `rollouts/${shipped}/promote?wait=2m`);
  await see(page, "Now: ready");
  await absent(page.getByText("What its last step will change", { exact: true }));
  await change.waitFor();
});

test("an edit back to what a rollout has replaced says that it is kept, and can be forced", async (t) => {
  await member("undone");
  await start({ selector: "app=undone", change: { image: "app-v2" } }, "2m");
  const page = await open(t, browser, migd, "/groups/my-project/europe-west1-b/undone/edit");
  const editor = page.getByLabel("Spec, as YAML or JSON");
  await editor.fill((await editor.inputValue()).replace("app-v2", "app-v1"));
  await press(page, "Show plan");
  await see(page, "This would change nothing");
  await see(page, "a different template, and that is kept; leave that as it is, or force it");
  await press(page, "Apply…");
  await absent(dialog(page).locator("[type=submit]"));
  await page.getByLabel("Force it").check();
  await confirm(page, "Apply");
  assert.match((await read("undone")).spec.template.boot_disk.image, /app-v1$/);
});

test("an edit of the size after a rollout does not let an old manifest undo that", async (t) => {
  await member("resized");
  await start({ selector: "app=resized", change: { image: "app-v2" } }, "2m");
  const page = await open(t, browser, migd, "/groups/my-project/europe-west1-b/resized/edit");
  const editor = page.getByLabel("Spec, as YAML or JSON");
  await editor.fill((await editor.inputValue()).replace("target_size: 2", "target_size: 3"));
  await press(page, "Show plan");
  await press(page, "Apply…");
  await confirm(page, "Apply");
  assert.equal((await read("resized")).spec.target_size, 3);

  await member("resized");
  assert.match((await read("resized")).spec.template.boot_disk.image, /app-v2$/);
});

test("a promote and an abort say that they wait for a group that is paused", async (t) => {
  await member("halted");
  const steps = [{ target_size: { fixed: 1 }, approval: true }, { target_size: { percent: 100 } }];
  const id = await start({ selector: "app=halted", change: { image: "app-v2" }, strategy: { steps } }, "2m");
  await call("POST", "halted", "/pause");
  const page = await visit(t, id);
  for (const [verb, done] of [
    ["Promote", "Promoted"],
    ["Abort", "Aborting"],
  ]) {
    await press(page, verb);
    await see(dialog(page), "It waits for a pause to end in 1 group");
    await confirm(page, verb);
    await toasted(page, new RegExp(`${done}. It waits for a pause to end`));
  }
});

test("a group's obstacle to a new rollout is said once, in the words of the form", async (t) => {
  await member("barred");
  const page = await open(t, browser, migd, "/rollouts/new?selector=app%3Dbarred&image=nope");
  await press(page, "Show plan");
  await counted(page.locator(".member").getByText(/nope.*name another/), 1);
  await page.getByLabel("New image").fill("A B");
  await press(page, "Show plan");
  await see(page.locator(".member"), "The field “New image” is not valid");
  await unsaid(region(page, "Plan"), /\/spec\//);
});

test("a pause of the project during a bake is named, and a rollback can pass it", async (t) => {
  await member("baked");
  const steps = [{ target_size: { fixed: 1 }, bake: "1h" }, { target_size: { percent: 100 } }];
  const id = await start({ selector: "app=baked", change: { image: "app-v2" }, strategy: { steps } });
  const page = await visit(t, id);
  await see(page, "must stay healthy for");
  await migd.call("POST", "projects/my-project/pause", { reason: "an incident" }, { From: "ben" });
  await see(page.locator(".member"), "unverified:ben has paused the project");
  await absent(page.getByText("must stay healthy for"));
  await absent(page.getByRole("button", { name: "End the bake" }));
  await inspect(page, "paused-bake");

  await press(page, "Roll back");
  await see(row(page, "baked"), "moves only once that has ended");
  await page.getByLabel("Go back through the pause").check();
  await see(row(page, "baked"), "goes back all the same");
  await asked(page, "Roll back");
  await confirm(page, "Roll back");
  await reaches(id, "the way back", ({ state }) => state === "rolled_back");
});
