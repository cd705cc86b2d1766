// A plan in sentences. Every figure is the server's.
import type { Disruption, Loss, Plan } from "../api/types";
import { reword } from "../api/wording";
import { count, lastPart } from "../words";

const harms: [Disruption, (vms: string) => string][] = [
  ["remove", (vms) => `Removes ${vms}`],
  ["replace", (vms) => `Replaces up to ${vms}`],
  ["restart", (vms) => `Restarts up to ${vms}`],
  ["refresh", (vms) => `Refreshes up to ${vms} while running`],
];

/** What one call does. A removal may have other VMs replaced after it. */
export function reachOf({ disruption, vms, replaces = 0 }: Plan["actions"][number]): { disruption: Disruption; vms: number }[] {
  const own = { disruption, vms: vms - replaces };
  return replaces > 0 ? [own, { disruption: "replace", vms: replaces }] : [own];
}

/** The worst first. There is one for each kind of harm, so that the worst does not hide a wider one. */
export function harmsOf({ actions, down_at_once, unserved = [], relies_on_peers = [] }: Plan): string[] {
  const reached = harms.flatMap(([kind, say]) => {
    const counts = actions.flatMap(reachOf).flatMap(({ disruption, vms }) => (disruption === kind ? [vms] : []));
    // The token allows each kind its sum.
    const vms = counts.reduce((sum, vms) => sum + vms, 0);
    return counts.length > 0 ? [say(count(vms, "VM"))] : [];
  });
  return [
    ...(reached.length > 0 ? reached : ["No running VM is disturbed"]),
    ...(down_at_once ? [`Up to ${count(down_at_once, "VM")} may be down at once`] : []),
    ...unserved.map((service) => `The backend service ${lastPart(service)} may be left with no VM that serves`),
    ...relies_on_peers.map((service) => `Only its other backends may keep the backend service ${lastPart(service)} serving`),
  ];
}

const kinds: Record<Loss["kind"], string> = {
  disk: "disk",
  internal_ip: "internal address",
  external_ip: "external address",
  name: "name",
};
const fates: Record<Loss["fate"], string> = {
  deleted: "is deleted",
  unprotected: "is no longer kept, so an update or a repair may delete it",
  detached: "is detached, and stays in the project",
};

export function lossesOf({ loses = [] }: Plan): string[] {
  return loses.map(({ kind, name, vm, resource, fate }) => {
    if (kind === "name") return `The VM name ${name} is no longer kept`;
    return `The ${kinds[kind] ?? kind} ${name}${resource ? ` (${lastPart(resource)})` : ""} of ${vm ?? "each VM"} ${fates[fate] ?? fate}`;
  });
}

export const losesData = ({ loses = [] }: Plan) => loses.some(({ kind, fate }) => kind !== "name" && fate !== "detached");

export const isHarmful = (plan: Plan) => plan.disruption !== "none" || losesData(plan) || !!plan.unserved?.length;

const written = (value: unknown) => (value === undefined ? "not set" : typeof value === "string" ? value : JSON.stringify(value));

export const gistOf = (plan: Plan): string[] => [
  ...lossesOf(plan),
  ...harmsOf(plan),
  ...(plan.rollback_to ? [`Goes back to generation ${plan.rollback_to}`] : []),
  ...plan.changes.map(({ field, from, to }) => `${field}: ${written(from)} → ${written(to)}`),
  ...(plan.error ? [`Fails: ${reword(plan.error.message)}`] : []),
];
