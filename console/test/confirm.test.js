// What is confirmed is what happens, in the dialogs of one group. Ben is the other person, and calls the API.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  asked,
  closed,
  confirm,
  dialog,
  groupsOf,
  inspect,
  offered,
  open,
  press,
  region,
  resizeByHand,
  see,
  simulate,
  sizeInCompute,
  startBrowser,
  startMigd,
  templateOf,
} from "./rig.js";
import { absent, counted, loaded, shows, toasted, unsaid, until } from "./wait.js";

const [migd, browser] = await Promise.all([startMigd({ flags: ["--sweep-interval=1s"] }), startBrowser()]);
after(() => Promise.all([migd.close(), browser.close()]));

const { keyOf, call, read, reaches, settles, make } = groupsOf(migd);
const ben = { From: "ben" };
const zone = "compute/v1/projects/my-project/zones/europe-west1-b";
const changed = "Things have changed since you were asked";
const visit = (t, name, tab = "") => open(t, browser, migd, `/groups/${keyOf(name)}${tab}`);
const lines = (page, name) => dialog(page).getByRole("list", { name, exact: true });
const button = (scope, name) => scope.getByRole("button", { name, exact: true });

async function planEdit(t, name, from, to) {
  const page = await visit(t, name, "/edit");
  const editor = page.getByLabel("Spec, as YAML or JSON");
  await editor.fill((await editor.inputValue()).replace(from, to));
  await press(page, "Show plan");
  return page;
}

async function reconcilesNothing(page) {
  await press(page, "More actions");
  await press(page.locator(".menu"), "Reconcile");
  await see(dialog(page), "This would change nothing");
  await absent(dialog(page).locator("[type=submit]"));
  await press(dialog(page), "Close");
  await closed(page);
}

test("a rollback asks again when someone else has edited the group", async (t) => {
  await make("edited");
  await call("PATCH", "edited", "?wait=1m&reason=release+2", { spec: { instance_template: "web-v2" } });
  const page = await visit(t, "edited");
  await press(page, "Roll back");
  await see(dialog(page), "Restores only the templates of generation 1");
  await call("PATCH", "edited", "?wait=1m&reason=a+hot+fix", { spec: { instance_template: "nginx-template" } }, ben);
  // The page behind the dialog follows the edit, and the question does not.
  await see(page, "a hot fix");
  await see(dialog(page), "Restores only the templates of generation 1");

  await page.getByLabel("Reason").press("Enter");
  await see(dialog(page), changed);
  await see(lines(page, "Meanwhile"), "Update by unverified:ben: “a hot fix”");
  await see(lines(page, "Now"), "spec.instance_template: nginx-template → web-v2");
  await page.keyboard.press("Enter");
  await see(dialog(page).getByRole("radiogroup"), /\d:\d\d.*by anonymous release 2/);
  await inspect(page, "asked-again");
  assert.equal((await read("edited")).spec.instance_template, "nginx-template");
  await confirm(page, "Roll back");
  assert.equal((await read("edited")).spec.instance_template, "web-v2");
});

test("accepting drift asks again when the value has changed again", async (t) => {
  await make("drifting", {}, { management: { drift: "report" } });
  await resizeByHand(migd, keyOf("drifting"), 2);
  await reaches("drifting", "drifted", ({ phase }) => phase === "drifted");
  const page = await visit(t, "drifting");
  await press(page, "Accept drift");
  await dialog(page)
    .getByRole("row", { name: /target_size 1 2/ })
    .waitFor();
  await resizeByHand(migd, keyOf("drifting"), 4);
  await reaches("drifting", "seen at 4", ({ drift, instances }) => drift[0]?.seen === 4 && instances.ready === 4);

  await press(dialog(page), "Accept drift");
  await see(lines(page, "No longer"), "spec.target_size: 1 → 2");
  await see(lines(page, "Now"), "spec.target_size: 1 → 4");
  assert.equal((await read("drifting")).spec.target_size, 1);
  await confirm(page, "Accept drift");
  assert.equal((await read("drifting")).spec.target_size, 4);
});

test("a shrink tells the VMs that go from those that may be replaced after it", async (t) => {
  const versions = { canary: { instance_template: "web-v2", target_size: { fixed: 1 } } };
  await make("shrinking", { target_size: 3, versions, update_policy: { type: "PROACTIVE", minimal_action: "REPLACE" } });
  await call("POST", "shrinking", "/pause");
  await resizeByHand(migd, keyOf("shrinking"), 5);
  const page = await visit(t, "shrinking");
  await press(page, "Resume");
  await see(dialog(page), "Removes 2 VMs");
  await see(dialog(page), "Replaces up to 1 VM");
});

test("resuming a group that was scaled by hand says how many VMs go, and asks again if that grows", async (t) => {
  await make("scaled");
  await call("POST", "scaled", "/pause");
  await resizeByHand(migd, keyOf("scaled"), 30);
  const page = await visit(t, "scaled");
  await press(page, "Resume");
  await see(dialog(page), "Removes 29 VMs");
  await inspect(page, "resume");
  await resizeByHand(migd, keyOf("scaled"), 32);
  await press(dialog(page), "Resume");
  await see(lines(page, "Now"), "Removes 31 VMs");
  assert.equal(await sizeInCompute(migd, keyOf("scaled")), 32);
  await confirm(page, "Resume");
  await until("the repair", async () => (await sizeInCompute(migd, keyOf("scaled"))) === 1);
});

test("restarting a regional group says how many VMs are down at once", async (t) => {
  const key = "my-project/europe-west1/regional";
  await make(key, { target_size: 3 });
  const { down_at_once } = await call("POST", key, "/restart/plan");
  const page = await visit(t, key);
  await press(page, "Restart VMs");
  await see(dialog(page), "Restarts up to 3 VMs");
  await see(dialog(page), new RegExp(`Up to ${down_at_once} VMs? may be down at once`));
});

test("restoring the whole spec says what it restores, and what stays", async (t) => {
  await make("whole", {}, { labels: { tier: "iron" } });
  await call("PATCH", "whole", "?wait=1m", { labels: { tier: "gold" }, management: { drift: "safe" }, spec: { target_size: 2 } });
  await settles("whole");
  const page = await visit(t, "whole");
  await press(page, "Roll back");
  await see(dialog(page), "tick “Restore the whole spec”");
  await dialog(page).getByLabel("Generation 1").check();
  await see(dialog(page), "This would change nothing");
  await absent(button(dialog(page), "Roll back"));
  await page.getByLabel("Restore the whole spec").check();
  await dialog(page)
    .getByRole("row", { name: /target_size 2 1/ })
    .waitFor();
  await see(dialog(page), "stay as they are now: labels.tier, management.drift");
  await confirm(page, "Roll back");
  const { spec, labels, management } = await read("whole");
  assert.deepEqual([spec.target_size, labels.tier, management.drift], [1, "gold", "safe"]);
});

for (const [verb, delay] of [
  ["pause", "until the pause has ended"],
  ["park", "until the group is unparked"],
]) {
  test(`an edit after a ${verb} says that it waits`, async (t) => {
    await make(verb);
    await call("POST", verb, `/${verb}?wait=1m`, undefined, ben);
    const page = await planEdit(t, verb, "target_size: 1", "target_size: 2");
    await press(page, "Apply…");
    await see(dialog(page), `This is stored, and waits ${delay}`);
    await confirm(page, "Apply");
    await toasted(page, new RegExp(`Stored. It waits ${delay}`));
    assert.equal((await read(verb)).spec.target_size, 2);
  });
}

test("a parked group is offered nothing that is idle, and an edit that removes its VMs does not say that it waits", async (t) => {
  await make("woken", {}, { management: { drift: "report" } });
  await call("POST", "woken", "/park?wait=1m");
  await reaches("woken", "parked", ({ phase }) => phase === "parked");
  const page = await visit(t, "woken");
  await reconcilesNothing(page);
  await resizeByHand(migd, keyOf("woken"), 2);
  await button(region(page, "Drift"), "Reconcile").waitFor();
  await absent(button(page, "Accept drift"));

  const editor = await planEdit(t, "woken", "drift: report", "drift: repair");
  await press(editor, "Apply…");
  await see(dialog(editor), "Removes 2 VMs");
  await unsaid(dialog(editor), /waits until|zero/);
  await confirm(editor, "Apply");
  await toasted(editor, /migd is applying it/);
  await until("no VMs", async () => (await sizeInCompute(migd, keyOf("woken"))) === 0);
});

test("someone else's autoscaler cannot be reconciled, and a change of labels cannot be rolled back", async (t) => {
  await make("foreign");
  await call("PATCH", "foreign", "?wait=1m", { labels: { tier: "gold" } });
  const autoscalingPolicy = { minNumReplicas: 1, maxNumReplicas: 1 };
  await simulate(migd, "POST", `${zone}/autoscalers`, {
    name: "theirs",
    target: `${migd.simulator}/${zone}/instanceGroupManagers/foreign`,
    autoscalingPolicy,
  });
  await reaches("foreign", "drifted", ({ reason }) => reason === "foreign_autoscaler");
  const page = await visit(t, "foreign");
  await reconcilesNothing(page);
  await absent(button(page, "Roll back"));
});

test("an earlier edit can be rolled back after a change of labels", async (t) => {
  await make("relabelled");
  await call("PATCH", "relabelled", "?wait=1m", { spec: { instance_template: "web-v2" } });
  await call("PATCH", "relabelled", "?wait=1m", { labels: { tier: "gold" } });
  const page = await visit(t, "relabelled");
  await counted(button(page, "Roll back"), 1);
  await press(page, "Roll back");
  await confirm(page, "Roll back");
  assert.equal((await read("relabelled")).spec.instance_template, "web-v1");
});

test("a paused group that was deleted by hand has no drift to accept", async (t) => {
  await make("vanished");
  await call("POST", "vanished", "/pause?wait=1m");
  await simulate(migd, "DELETE", `${zone}/instanceGroupManagers/vanished`);
  await reaches("vanished", "missing", ({ drift, group_manager }) => drift.length > 0 && !group_manager);
  const page = await visit(t, "vanished");
  await region(page, "Drift").waitFor();
  await absent(button(page, "Accept drift"));
});

test("a group that was deleted by hand is offered only what can work", async (t) => {
  await make("gone", {}, { management: { drift: "report" } });
  await simulate(migd, "DELETE", `${zone}/instanceGroupManagers/gone`);
  const page = await visit(t, "gone");
  await see(page, "the command “migctl release” forgets it");
  await shows(page, () => offered(page), ["Pause", "Reconcile", "Delete group", "Edit spec"]);
  await absent(button(page, "Accept drift"));
  await press(region(page, "Drift"), "Reconcile");
  await confirm(page, "Reconcile");
  await see(page, "Ready: the spec is live");
});

test("a restart or a replacement whose plan fails cannot be confirmed", async (t) => {
  await make("stuck");
  const page = await visit(t, "stuck");
  await page.route(/\/(restart|replace)\/plan/, async (route) => {
    const plan = await (await route.fetch()).json();
    await route.fulfill({ json: { ...plan, error: { code: "too_many_down", message: "too many VMs are down" } } });
  });
  for (const verb of ["Restart VMs", "Replace VMs"]) {
    if (verb === "Replace VMs") await press(page, "More actions");
    await press(page, verb);
    await see(dialog(page), "This would fail");
    await absent(dialog(page).locator("[type=submit]"));
    await press(dialog(page), "Close");
    await closed(page);
  }
});

test("an edit of what a scale or a drain lies over says that it waits, and another edit does not", async (t) => {
  const key = "overlaid";
  await make(key, { named_ports: { http: 80 }, backends: [{ service: "web-lb", capacity_scaler: 0.5 }] });
  await call("POST", key, "/scale?wait=2m", { size: 3, for: "2h" });
  await settles(key);
  await call("POST", key, "/drain?wait=2m&force=true");
  for (const [from, to, receipt] of [
    ["target_size: 1", "target_size: 2", /Stored. The new size waits until the scale has ended/],
    ["capacity_scaler: 0.5", "capacity_scaler: 0.8", /Stored. What changes its traffic waits until the group is undrained/],
    ["http: 80", "http: 81", /migd is applying it/],
  ]) {
    await settles(key);
    const page = await planEdit(t, key, from, to);
    await press(page, "Apply…");
    await confirm(page, "Apply");
    await toasted(page, receipt);
  }
  // Another test needs the service to be empty.
  await call("DELETE", key, "?wait=2m");
});

test("the editor says that its plan is from before someone else's edit, and has the new one after the dialog", async (t) => {
  await make("shared");
  const page = await planEdit(t, "shared", "target_size: 1", "target_size: 2");
  await button(page, "Apply…").waitFor();
  await call("PATCH", "shared", "?wait=2m", { spec: { target_size: 4 } }, ben);
  await settles("shared");
  await see(page, "The plan below is from before it");
  await press(page, "Apply…");
  await press(dialog(page), "Apply");
  await see(lines(page, "Now"), "Removes 2 VMs");
  await press(dialog(page), "Cancel");
  await closed(page);
  await see(page, "Removes 2 VMs");
  await see(page, "Check the plan");
});

test("the generations to go back to name their canaries, and updates that are pending are advised once", async (t) => {
  await make("canary", { template: templateOf("app-v1"), target_size: 2 });
  const next = { template: templateOf("app-v2"), target_size: { fixed: 1 } };
  for (const spec of [{ versions: { next } }, { versions: null, template: templateOf("app-v2") }]) {
    await call("PATCH", "canary", "?wait=2m", { spec });
    await settles("canary");
  }
  const page = await visit(t, "canary");
  await see(page, "Apply updates rolls them");
  await unsaid(page.locator(".notice", { hasText: "Apply updates rolls them" }), /Apply updates.*Apply updates/);
  await press(page, "Roll back");
  await see(dialog(page), "Generation 2: app-v1, with a canary of app-v2 on 1 VM");
  await unsaid(dialog(page), /Generation 1: app-v1, with/);
});

test("an edit says that it will fail, and one that changes nothing is not offered", async (t) => {
  await make("doomed");
  const same = await planEdit(t, "doomed", "spec:", "spec: # the same");
  await see(same, "This would change nothing");
  await absent(button(same, "Apply…"));

  const page = await planEdit(t, "doomed", "web-v1", "no-such-template");
  await press(page, "Apply…");
  await see(dialog(page), "This would fail");
  await confirm(page, "Store it anyway");
  await toasted(page, /Stored, but it will fail/);
  await see(page, "the spec could not be applied");
});

test("a confirmation that is on its way cannot be cancelled", async (t) => {
  await make("slow");
  const page = await visit(t, "slow");
  const held = [];
  await page.route("**/slow/park?*", (route) => held.push(route));
  await press(page, "Park");
  await press(dialog(page), "Park");
  await dialog(page).getByRole("button", { name: "Cancel", disabled: true }).waitFor();
  for (const key of ["Enter", "Escape", "Escape", "Escape"]) await page.keyboard.press(key);
  await dialog(page).waitFor();
  await until("the call", () => held.length > 0);
  await held[0].continue();
  await toasted(page, /Parking/);
  await closed(page);
  await loaded(page);
  assert.equal(held.length, 1);
});

test("data that would be lost comes first, and must be allowed", async (t) => {
  await make("ledger", { stateful_disks: { data: true } });
  const page = await visit(t, "ledger");
  await press(page, "More actions");
  await press(page, "Delete group");
  await see(dialog(page).locator(".notice").first(), "Data would be lost");
  await see(dialog(page), /The disk data .* is deleted/);
  await unsaid(dialog(page), /allow_data_loss/);
  await absent(button(dialog(page), "Delete group"));
  await page.getByLabel("Allow the loss of data").check();
  await page.getByLabel("Type the group's name").fill("ledger");
  await asked(page, "Delete group");
  await inspect(page, "data-loss");
  await confirm(page, "Delete group");
  await see(page, "History of this name");
});

test("an edit that empties a service names it, and must be forced", async (t) => {
  await make("served", { named_ports: { http: 80 }, backends: [{ service: "web-lb" }] });
  await reaches("served", "serving", ({ instances }) => instances.serving === 1);
  const page = await planEdit(t, "served", "target_size: 1", "target_size: 0");
  await press(page, "Apply…");
  await see(dialog(page), "The backend service web-lb may be left with no VM that serves");
  await absent(dialog(page).locator("[type=submit]"));
  await page.getByLabel("Force it").check();
  await confirm(page, "Apply");
  await until("no VMs", async () => (await sizeInCompute(migd, keyOf("served"))) === 0);
});

test("a rollback of a paused group waits, unless it is let through the pause", async (t) => {
  await make("frozen");
  await call("PATCH", "frozen", "?wait=1m", { spec: { instance_template: "web-v2" } });
  await call("POST", "frozen", "/pause?reason=an+incident", undefined, ben);
  const page = await visit(t, "frozen");
  await press(page, "Roll back");
  await see(dialog(page), "waits until the pause has ended");
  await page.getByLabel("Go back through the pause").check();
  await confirm(page, "Roll back");
  await reaches("frozen", "back", ({ applied_generation }) => applied_generation === 3);
  assert.equal((await read("frozen")).status.paused.reason, "an incident");
});

test("the fleet warns of a project that cannot be read, with the age of what it shows", async (t) => {
  await make("unread");
  await simulate(migd, "POST", "_sim/faults", { kind: "forbidden", project: "my-project" });
  t.after(() => simulate(migd, "DELETE", "_sim/faults"));
  await reaches("unread", "out of sight", ({ sweep_error }) => sweep_error);
  const page = await open(t, browser, migd, "/");
  await see(page, "migd cannot read the project my-project");
  await see(page, /was last seen \d+ (s|min) ago/);
  await absent(page.locator("table .badge.good"));
  await inspect(page, "unreadable");

  const elsewhere = await open(t, browser, migd, "/?search=none-of-them");
  await see(elsewhere, "migd cannot read the project my-project");
});

test("while Compute cannot be read, an edit says that it has no plan", async (t) => {
  await make("blind");
  await simulate(migd, "POST", "_sim/faults", { kind: "forbidden", project: "my-project" });
  t.after(() => simulate(migd, "DELETE", "_sim/faults"));
  const page = await planEdit(t, "blind", "target_size: 1", "target_size: 2");
  await press(page, "Apply…");
  await see(dialog(page), "nothing limits how many VMs this disturbs");
  await confirm(page, "Store it anyway");
  assert.equal((await read("blind")).spec.target_size, 2);
});
