import {
  ArrowUpFromLine,
  Check,
  Import,
  LogOut,
  type LucideIcon,
  MoonStar,
  Pause,
  Play,
  Plug,
  RefreshCw,
  Replace,
  RotateCw,
  Scaling,
  Shrink,
  Sunrise,
  Trash2,
  Undo2,
  Unplug,
} from "lucide-preact";
import type { Group, Role } from "../api/types";
import type { Command } from "./ask";
import { hasStatefulPolicy, isStateful } from "./traits";

/** Where a verb's button is: at the top of the group's page, in its menu, beside its drift, its scale or its drain, or under its VMs. */
export type Place = "bar" | "menu" | "drift" | "scale" | "drain" | "vms";

export type Meaning = Pick<Command, "done" | "idle" | "anyway" | "noDiff"> & {
  name: string;
  icon: LucideIcon;
  role: Role;
  places: Place[];
  /** Whether it makes sense for the group as it stands. */
  fits: (group: Group) => boolean;
  /** What it is for. What it does to the VMs is for the server's preview to say. */
  purpose: string;
  /** What the server's `force` can do for it: overrule a refusal, or override a window or a freeze. */
  takes?: ("force" | "override")[];
  /** A window that is closed, or a freeze, refuses it whatever its plan. */
  disturbs?: true;
};

const isMissing = ({ status }: Group) => status.reason === "group_missing";
const isRunning = (group: Group) => !group.status.paused && !group.status.parked && !isMissing(group);
const hasVMs = (group: Group) => isRunning(group) && !!group.status.instances?.total;
const isBalanced = ({ spec, status }: Group) => !!spec.backends?.length || status.instances?.serving !== undefined;
const maySize = (group: Group) => isRunning(group) && group.status.autoscaler?.owned !== false;
/** Parking lies over these fields, so no spec can keep a change to them. */
const parkedFields = /^spec\.(target_(stopped_|suspended_)?size|autoscaler_config\.mode|update_policy\.max_(surge|unavailable))\b/;
const hasAcceptableDrift = ({ status }: Group) => status.drift.some(({ field }) => !status.parked || !parkedFields.test(field));
const disturbing = { disturbs: true, takes: ["override"] } satisfies Partial<Meaning>;
const onCall = { role: "operator", takes: ["force", "override"] } satisfies Partial<Meaning>;
const noActions: Command["idle"] = (plan) => plan.actions.length === 0 && !plan.error;
const inBatches = "They go in batches, and each batch must be healthy before the next one starts.";

/** A row gives a verb its button, its preview and its confirmation. The key is the last part of its route. */
export const verbs = {
  pause: {
    name: "Pause",
    icon: Pause,
    role: "operator",
    places: ["bar"],
    fits: ({ status }) => status.paused?.scope !== "group",
    purpose: "migd stops writing to this group, and goes on watching it. Edits wait until it is resumed.",
    done: "Paused",
  },
  resume: {
    name: "Resume",
    icon: Play,
    role: "operator",
    places: ["bar"],
    fits: ({ status }) => status.paused?.scope === "group",
    purpose: "migd applies the edits and repairs that have been waiting.",
    done: "The group's pause has ended",
    anyway: "Resume anyway",
  },
  rollback: {
    name: "Roll back",
    icon: Undo2,
    role: "operator",
    places: ["bar"],
    fits: ({ generation }) => generation > 1,
    purpose: "The group gets the templates that it had at an earlier generation.",
    done: "Rolling back",
    idle: (plan) => plan.changes.length + plan.actions.length === 0 && !plan.error,
  },
  restart: {
    ...disturbing,
    name: "Restart VMs",
    icon: RotateCw,
    role: "operator",
    places: ["bar"],
    fits: hasVMs,
    purpose: `The VMs are restarted. ${inBatches}`,
    done: "Restarting the VMs",
    idle: noActions,
  },
  park: {
    ...disturbing,
    name: "Park",
    icon: MoonStar,
    role: "operator",
    places: ["bar"],
    fits: (group) => maySize(group) && !group.status.scaled && !isStateful(group),
    purpose: "The group is kept at zero VMs until it is unparked. The spec stays as it is.",
    done: "Parking",
  },
  unpark: {
    name: "Unpark",
    icon: Sunrise,
    role: "operator",
    places: ["bar"],
    fits: ({ status }) => !status.paused && !!status.parked,
    purpose: "The group gets its VMs back, and then its autoscaler.",
    done: "Unparking",
  },
  scale: {
    ...onCall,
    name: "Scale",
    icon: Scaling,
    places: ["bar"],
    fits: (group) => maySize(group) && !hasStatefulPolicy(group),
    purpose: "The group gets another size for a while, whatever is applied meanwhile. The spec stays as it is.",
    done: "Scaling",
  },
  unscale: {
    ...onCall,
    name: "End the scale",
    icon: Shrink,
    places: ["scale"],
    fits: ({ status }) => !status.paused && !!status.scaled,
    purpose: "The group goes back to the size, or the autoscaler's limits, that it would have had.",
    done: "Ending the scale",
  },
  drain: {
    ...onCall,
    name: "Drain",
    icon: Unplug,
    places: ["menu"],
    fits: (group) => hasVMs(group) && isBalanced(group) && !group.status.drained && !group.spec.target_pools?.length,
    purpose: "The group's load balancers send it no traffic until it is undrained. The VMs keep running.",
    done: "Draining",
    idle: noActions,
  },
  undrain: {
    ...onCall,
    name: "Undrain",
    icon: Plug,
    places: ["drain"],
    fits: ({ status }) => !status.paused && !!status.drained,
    purpose: "The group's load balancers send it traffic again.",
    done: "Undraining",
  },
  "delete-instances": {
    ...onCall,
    disturbs: true,
    name: "Delete VMs",
    icon: Trash2,
    places: ["vms"],
    fits: hasVMs,
    purpose: "These VMs are deleted at once, and the group makes up for them.",
    done: "Deleting the VMs",
  },
  "abandon-instances": {
    ...onCall,
    disturbs: true,
    name: "Abandon VMs",
    icon: LogOut,
    places: ["vms"],
    fits: hasVMs,
    purpose: "These VMs leave the group, which makes up for them. They go on running and costing until you delete them in Compute.",
    done: "Abandoning the VMs",
  },
  adopt: {
    name: "Adopt",
    icon: Import,
    role: "editor",
    places: ["bar"],
    fits: ({ status }) => status.reason === "conflict",
    purpose: "migd writes a spec for the group as it is in Compute, and from then on reports its drift. Nothing changes in Compute.",
    done: "Adopted",
  },
  "accept-drift": {
    name: "Accept drift",
    icon: Check,
    role: "editor",
    places: ["drift"],
    fits: (group) => !!group.status.group_manager && hasAcceptableDrift(group),
    purpose: "What is in Compute is written into the spec. Nothing changes in Compute.",
    done: "The spec has what was seen",
    idle: (plan, group) => plan.changes.length === 0 && !group?.status.drift.length,
  },
  reconcile: {
    name: "Reconcile",
    icon: RefreshCw,
    role: "operator",
    places: ["menu", "drift"],
    fits: ({ status }) => !status.paused,
    purpose: "migd checks the group now, and sets back whatever differs from the spec.",
    done: "Reconciling",
    takes: ["override"],
    // A group that has failed is tried again, even if that takes no call.
    idle: (plan, group) => noActions(plan) && plan.changes.length === 0 && group?.status.phase !== "failed",
  },
  "apply-updates": {
    ...disturbing,
    name: "Apply updates",
    icon: ArrowUpFromLine,
    role: "operator",
    places: ["menu"],
    fits: (group) => hasVMs(group) && !group.status.instances?.up_to_date,
    purpose: `Each VM gets the least that brings it up to date. ${inBatches}`,
    done: "Updating the VMs",
    idle: noActions,
  },
  replace: {
    ...disturbing,
    name: "Replace VMs",
    icon: Replace,
    role: "operator",
    places: ["menu"],
    fits: hasVMs,
    purpose: `The VMs are deleted and made anew. ${inBatches}`,
    done: "Replacing the VMs",
    idle: noActions,
  },
  delete: {
    ...disturbing,
    name: "Delete group",
    icon: Trash2,
    role: "editor",
    places: ["menu"],
    fits: ({ management, status }) => !management.deletion_protection && !status.paused,
    purpose: "The group is deleted with its VMs. This cannot be undone.",
    done: "Deleting",
    noDiff: () => true,
  },
} satisfies Record<string, Meaning>;

export type Verb = keyof typeof verbs;
