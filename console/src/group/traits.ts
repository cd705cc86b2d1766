import type { Group } from "../api/types";
import { reword } from "../api/wording";

export const pausedWords = { group: "Paused", project: "Its project was paused", everything: "All of migd was paused" };

/** Such a policy makes every VM hold state, where `stateful_config` names only some. */
export const hasStatefulPolicy = ({ spec }: Group) =>
  [spec.stateful_disks, spec.stateful_internal_ips, spec.stateful_external_ips].some((entries) => Object.keys(entries ?? {}).length > 0);

export const isStateful = (group: Group) => hasStatefulPolicy(group) || Object.keys(group.spec.stateful_config ?? {}).length > 0;

export const isAutoscaled = ({ spec }: Group) => !!spec.autoscaler_config && spec.autoscaler_config.mode !== "OFF";

/** No rollback restores the labels or the management settings. */
export const staysInRollback = (field: string) => /^(labels|management)\b/.test(field);

/** The reasons whose message goes on to quote the VMs' errors, which the console shows apart. */
const vmFailures: Record<string, string> = {
  quota_exceeded: "the project is out of quota",
  stockout: "the zone is out of capacity",
  vm_errors: "Compute cannot make the others",
};

/** The status in one sentence. */
export function summaryOf({ status }: Group): string {
  const { phase, reason, instances, group_manager } = status;
  const cause = phase === "degraded" && vmFailures[reason];
  if (!cause || !group_manager || !instances?.errors.length) return reword(status.message);
  const wanted = group_manager.target_size;
  return `${Math.min(instances.ready, wanted)} of ${wanted} VMs are ready; ${cause}.`;
}
