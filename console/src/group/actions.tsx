import { useQuery } from "@tanstack/preact-query";
import { Ellipsis, Pencil } from "lucide-preact";
import { useId, useRef } from "preact/hooks";
import { api, body, groupPath, type Refusal } from "../api/client";
import { policiesQuery } from "../api/reads";
import { useMay, useMayOverride } from "../api/rights";
import { type Group, keyOf } from "../api/types";
import { useHolders } from "../policy/hold";
import { groupHref } from "../route";
import { staysInRollback } from "./traits";
import { type Meaning, type Place, type Verb, verbs } from "./verbs";

/** The page owns the dialog, which must outlast its button: the group may change while it is open. */
export type Offer = { group: Group; choose: (verb: Verb, instances?: string[]) => void };

/** The verbs of a place that fit the group, that the caller may use, and that no policy is bound to refuse. */
export function useVerbs(group: Group, place: Place) {
  const may = useMay();
  const mayOverride = useMayOverride([group]);
  const held = useHolders(group).length > 0;
  // Until the policies have come, any group may be held. If they cannot be read, that is left to the preview.
  const known = useQuery(policiesQuery).isFetched;
  const barred = (held || !known) && !mayOverride;
  const mayUnscale = useUnscaleGoes(group, barred && verbs.unscale.places.some((at) => at === place) && may(verbs.unscale.role, group));
  const neverChanged = useSpecNeverChanged(group, place === "bar" && may(verbs.rollback.role, group));
  const idle: Partial<Record<Verb, boolean>> = { unscale: !mayUnscale, rollback: neverChanged };
  const rows = Object.entries(verbs) as [Verb, Meaning][];
  if (group.status.phase === "deleting") return [];
  return rows.filter(([verb, { places, fits, role, disturbs }]) => {
    const allowed = may(role, verb === "adopt" ? group.project_id : group) && !(disturbs && barred);
    return allowed && !idle[verb] && places.includes(place) && fits(group);
  });
}

/** A policy refuses the end of a scale only if that removes VMs. Only the server knows the size that the group goes back to. */
function useUnscaleGoes(group: Group, barred: boolean) {
  const path = keyOf(group);
  const refused = useQuery({
    queryKey: ["group", path, "unscale", group.generation, group.status.scaled],
    queryFn: () =>
      body(api.POST(`${groupPath}/unscale/plan`, { params: { path } })).then(
        ({ error }) => !!error?.policy,
        ({ policy }: Refusal) => !!policy,
      ),
    enabled: barred,
  });
  return !barred || refused.data === false;
}

const mostDiffs = 20;

/** In any doubt this is false, since a rollback must never be out of reach when it is needed. */
function useSpecNeverChanged(group: Group, enabled: boolean) {
  const path = keyOf(group);
  const askServer = async () => {
    for (let to = group.generation; to > 1; to--) {
      const { changes } = await body(api.GET(`${groupPath}/diff`, { params: { path, query: { to } } }));
      // A generation without changes has taken a newer image from its family.
      if (changes.length === 0 || !changes.every(({ field }) => staysInRollback(field))) return false;
    }
    return true;
  };
  const queryKey = ["spec never changed", group.uid, group.generation];
  return useQuery({ queryKey, queryFn: askServer, enabled: enabled && group.generation <= mostDiffs }).data === true;
}

export function VerbButtons({ group, choose, place, disabled }: Offer & { place: Place; disabled?: boolean }) {
  return (
    <div class="buttons">
      {useVerbs(group, place).map(([verb, { name, icon: Icon }]) => (
        <button
          key={verb}
          type="button"
          class={verb === "delete" ? "button fault" : "button"}
          disabled={disabled}
          onClick={() => choose(verb)}
        >
          <Icon /> {name}
        </button>
      ))}
    </div>
  );
}

export function Actions({ group, choose }: Offer) {
  const mayEdit = useMay()("editor", group);
  return (
    <>
      <VerbButtons group={group} choose={choose} place="bar" />
      <Menu group={group} choose={choose} />
      {mayEdit && group.status.phase !== "deleting" && (
        <a class="button primary" href={groupHref(group, "/edit")}>
          <Pencil /> Edit spec
        </a>
      )}
    </>
  );
}

function Menu({ group, choose }: Offer) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const place = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    const { bottom, right } = currentTarget.getBoundingClientRect();
    menu.current?.style.setProperty("inset", `${bottom + scrollY + 4}px auto auto clamp(8px, ${right - 190}px, 100% - 198px)`);
  };
  const hideAndChoose = (verb: Verb) => {
    menu.current?.hidePopover();
    choose(verb);
  };
  if (useVerbs(group, "menu").length === 0) return null;
  return (
    <>
      <button type="button" class="button" aria-label="More actions" popovertarget={id} onClick={place}>
        <Ellipsis />
      </button>
      <div ref={menu} id={id} popover="auto" class="menu">
        <VerbButtons group={group} choose={hideAndChoose} place="menu" />
      </div>
    </>
  );
}
