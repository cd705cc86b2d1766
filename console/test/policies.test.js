// Policies, and teams that share a project.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, test } from "node:test";
import {
  asked,
  confirm,
  dialog,
  follow,
  go,
  groupsOf,
  inspect,
  offered,
  open,
  pathOf,
  press,
  region,
  see,
  startBrowser,
  startMigd,
  templateOf,
} from "./rig.js";
import { absent, counted, disabled, eventually, shows, toasted, unsaid } from "./wait.js";

const projects = ["my-project"];
const auth = {
  tokens: ["admin", "editor", "team"].map((name) => ({ name, sha256: createHash("sha256").update(name).digest("hex") })),
  grants: [
    { token: "admin", role: "admin", projects: ["*"], on_behalf_of: true },
    { token: "editor", role: "editor", projects },
    { token: "team", role: "viewer", projects },
    { token: "team", role: "admin", projects, selector: "team in (maps, pay),!legacy,tier!=gold" },
  ],
};
const [migd, browser] = await Promise.all([startMigd({ auth }), startBrowser()]);
after(() => Promise.all([migd.close(), browser.close()]));

const bearer = (token) => ({ Authorization: `Bearer ${token}` });
const api = (method, path, body, headers) => migd.call(method, path, body, { ...bearer("admin"), ...headers });
const { keyOf, call, reaches, settles, make } = groupsOf({ call: api });
const as = (t, token, place) => open(t, browser, migd, place, { extraHTTPHeaders: bearer(token) });
const visit = (t, token, name, tab = "") => as(t, token, `/groups/${keyOf(name)}${tab}`);
const policy = (name, rule) => api("PUT", `policies/${name}`, { projects, selector: `under=${name}`, ...rule });
const daily = (hoursAhead) => ({ cron: `0 ${(new Date().getUTCHours() + hoursAhead) % 24} * * *`, duration: "3h", time_zone: "UTC" });
const submits = (page) => dialog(page).locator("[type=submit]");
const proactive = { type: "PROACTIVE", minimal_action: "REPLACE" };
const freeze = { from: "2020-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z" };

async function plan(page, from, to) {
  const editor = page.locator("textarea");
  await editor.fill((await editor.inputValue()).replace(from, to));
  await press(page, "Show plan");
}

async function override(page, verb, reason) {
  await see(dialog(page), /overrides the policy|Overrides windows/);
  // An override needs a reason.
  await disabled(submits(page));
  await page.getByLabel("Reason", { exact: true }).fill(reason);
  await confirm(page, verb);
}

test("an edit outside a window says that it waits, and only an admin can override that", async (t) => {
  await make("shop", { update_policy: proactive }, { labels: { under: "hours" } });
  await policy("hours", { window: daily(12) });
  const editor = await visit(t, "editor", "shop", "/edit");
  await plan(editor, "web-v1", "web-v2");
  await press(editor, "Apply…");
  await see(dialog(editor), "What disturbs VMs waits until");
  await see(dialog(editor), "Only an admin of the whole project can override");
  await confirm(editor, "Apply");
  await toasted(editor, /Stored. What disturbs VMs waits until .* for the policy hours/);
  await see(editor, "A change waits until");
  await see(editor, "a policy holds the change");
  await shows(editor, () => offered(editor), ["Pause", "Roll back", "Scale", "Reconcile", "Edit spec"]);
  await inspect(editor, "waits");

  const admin = await visit(t, "admin", "shop", "/edit");
  await press(admin, "Show plan");
  await press(admin, "Apply…");
  await admin.getByLabel("Override the policy").check();
  await override(admin, "Apply", "a hotfix");
  await reaches("shop", "applied", ({ applied_generation, waits }) => applied_generation === 2 && !waits);
});

test("a freeze refuses a restart, which an admin overrides with a reason and a team's admin cannot", async (t) => {
  await make("till", {}, { labels: { under: "launch", team: "pay" } });
  await policy("launch", { freeze });
  const team = await visit(t, "team", "till");
  await see(team, "The policy launch thaws on");
  await see(team, "A rollback to a template that its VMs have run needs no override");
  await shows(team, () => offered(team), ["Pause", "Scale", "Reconcile", "Edit spec"]);

  const page = await visit(t, "admin", "till");
  await press(page, "Restart VMs");
  await see(dialog(page), "See the policy launch");
  await unsaid(dialog(page), /force and a reason|2100-01-01T/);
  await absent(submits(page));
  await page.getByLabel("Override the policy").check();
  await see(dialog(page), "Restarts up to 1 VM");
  await inspect(page, "override");
  await override(page, "Restart VMs", "a leak");
  const [restart] = (await call("GET", "till", "/operations?kind=restart")).operations;
  assert.equal(restart.reason, "a leak");
  assert.ok(restart.warnings.some(({ detail }) => detail.includes("overrides the policy launch")));
});

test("under a freeze, the end of a scale is offered only if it removes no VM, or to whoever may override", async (t) => {
  for (const [name, size] of Object.entries({ grown: 3, shrunk: 1 })) {
    await make(name, { target_size: 2 }, { labels: { under: "sale" } });
    await call("POST", name, "/scale?wait=2m", { size, for: "2h" });
    await settles(name);
  }
  await policy("sale", { freeze });
  for (const [token, name, buttons] of [
    ["editor", "grown", 0],
    ["editor", "shrunk", 1],
    ["admin", "grown", 1],
  ]) {
    const page = await visit(t, token, name);
    await see(page, "The policy sale thaws on");
    await see(page, "Scaled to");
    await counted(page.getByRole("button", { name: "End the scale" }), buttons);
  }
});

test("what a policy may refuse is not offered before the policies have been read", async (t) => {
  await make("early");
  const page = await as(t, "editor", "/nowhere");
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  await page.route("**/v1/policies", (route) => answered.then(() => route.continue()));
  await go(page, `/groups/${keyOf("early")}`);
  await eventually(async () => assert.deepEqual(await offered(page), ["Pause", "Scale", "Reconcile", "Edit spec"]));
  answer();
  await page.getByRole("button", { name: "Restart VMs" }).waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a rollout says that it will wait, and an admin frees it, or overrides at its start", async (t) => {
  await Promise.all(["one", "two"].map((app) => make(app, { template: templateOf("app-v1") }, { labels: { app, under: "quiet" } })));
  await policy("quiet", { window: daily(12) });
  const page = await as(t, "admin", "/rollouts/new?selector=app=one&image=app-v2&bake=1h");
  await press(page, "Show plan");
  await press(page, "Start…");
  await see(dialog(page), "It waits for a window or a freeze in 1 group");
  await confirm(page, "Start rollout");
  await see(page, "The rollout waits until");
  await press(page, "Override the policy");
  await override(page, "Override the policy", "a patch");
  await see(page, "must stay healthy for");

  await go(page, "/rollouts/new?selector=app=two&image=app-v2&bake=1h");
  await press(page, "Show plan");
  await press(page, "Start…");
  await page.getByLabel("Override the policy").check();
  await override(page, "Start rollout", "a patch");
  await see(page, "must stay healthy for");
});

test("what a policy refuses has no button, and leads to the policy", async (t) => {
  await Promise.all([make("small", {}, { labels: { under: "budget" } }), make("audited", {}, { labels: { under: "audit" } })]);
  await policy("budget", { admit: { expression: "max_vms <= 5", message: "Five VMs at most." } });
  await policy("audit", { require_rollout: {} });
  const page = await visit(t, "admin", "audited", "/edit");
  await plan(page, "web-v1", "web-v2");
  await see(page, "See the policy audit, or start a rollout");
  await absent(page.getByRole("button", { name: "Apply…" }));

  await go(page, `/groups/${keyOf("small")}`);
  await press(page, "Scale");
  await page.getByLabel("Size").fill("6");
  await see(dialog(page), "Five VMs at most");
  await absent(dialog(page).locator("[type=checkbox], [type=submit]"));
  await follow(dialog(page), "budget");
  await see(region(page, "budget"), "A write must meet max_vms <= 5");
});

test("policies are listed as they come, and what one has done names it", async (t) => {
  await make("dev", {}, { labels: { under: "nights" } });
  const page = await as(t, "editor", "/policies");
  await policy("nights", { description: "No VMs while we sleep.", park: daily(23) });
  await policy("patches", { follow_images: { family: "family/app-stable", min_age: "48h" } });
  const card = region(page, "nights");
  for (const text of [
    "The groups are parked for 3h, on the schedule",
    "It is time for its groups to be parked",
    "Unparks on",
    "1 group in my-project",
  ])
    await see(card, text);
  await see(region(page, "patches"), "once it is 48h old");
  await inspect(page, "policies");

  await follow(card, "What it has sent");
  await see(page, "by the policy nights");
  await see(page, "1–1 of 1 operation");
  await go(page, `/groups/${keyOf("dev")}`);
  await see(page, "Parked by the policy nights of token:admin");
});

test("Activity filters by selector, and by whom a portal acted for", async (t) => {
  await make("portal", {}, { labels: { made: "portal" } });
  await api("POST", `${pathOf(keyOf("portal"))}/pause`, undefined, { From: "ada@example.com" });
  const page = await as(t, "admin", "/activity");
  await page.getByLabel("Label selector").fill("made=portal");
  await page.keyboard.press("Enter");
  await see(page, "1–2 of 2 operations");
  await page.getByLabel("On behalf of").fill("ada@example.com");
  await page.keyboard.press("Enter");
  await see(page, "1–1 of 1 operation");
  await see(page, "by token:admin for ada@example.com");
});

test("a grant with a selector is offered its own groups and rollouts, and nothing of the whole project", async (t) => {
  const labelled = {
    ours: { team: "maps" },
    theirs: { team: "find" },
    old: { team: "maps", legacy: "yes" },
    gold: { team: "pay", tier: "gold" },
  };
  await Promise.all(Object.entries(labelled).map(([app, labels]) => make(app, {}, { labels: { app, ...labels } })));
  const page = await as(t, "team", "/");
  await page.getByRole("link", { name: "New group" }).waitFor();
  await shows(page, () => offered(page), ["Roll out", "New group"]);
  await follow(page, "Projects");
  await see(page, "1–1 of 1 project");
  await absent(page.locator("main .button"));
  for (const name of Object.keys(labelled)) {
    await go(page, `/groups/${keyOf(name)}/spec`);
    await see(page, `app: ${name}`);
    await shows(page, async () => [name, (await offered(page)).includes("Delete group")], [name, name === "ours"]);
  }

  const strategy = { steps: [{ target_size: { percent: 100 }, approval: true }] };
  const start = (app) => api("POST", "rollouts?wait=2m", { selector: `app=${app}`, change: { instance_template: "web-v2" }, strategy });
  const [ours, theirs] = await Promise.all([start("ours"), start("theirs")]);
  await policy("later", { selector: "app=ours", freeze });
  await go(page, `/rollouts/${ours.id}`);
  await press(page, "Promote");
  await see(dialog(page), "The next step waits for the policy later");
  await asked(page, "Promote");
  await press(page, "Cancel");
  await go(page, `/rollouts/${theirs.id}`);
  await see(page, "app=theirs");
  await shows(page, () => offered(page), []);
});

test("a viewer is told which field a manifest's last step changes, and not its metadata", async (t) => {
  await make("vault", { target_size: 2, all_instances_config: { metadata: { key: "an old secret" } } });
  const { project_id, location, name, spec } = await call("GET", "vault", "");
  const next = { ...spec, instance_template: "web-v2", all_instances_config: { metadata: { key: "a new secret" } } };
  const steps = [{ target_size: { fixed: 1 }, approval: true }, { target_size: { percent: 100 } }];
  const { id } = await api("POST", "rollouts?wait=2m", { manifests: [{ project_id, location, name, spec: next }], strategy: { steps } });
  const page = await as(t, "team", `/rollouts/${id}`);
  await see(page.getByRole("row", { name: /all_instances_config/ }), "(hidden)");
  assert.match(JSON.stringify(await api("GET", `rollouts/${id}`)), /a new secret/);
  assert.doesNotMatch(JSON.stringify(await api("GET", `rollouts/${id}`, undefined, bearer("team"))), /a new secret/);
});
