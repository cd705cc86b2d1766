import { useQuery } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { api, body, groupPath } from "../api/client";
import { useMay } from "../api/rights";
import { type Group, type Key, keyOf, type Plan } from "../api/types";
import { Confirm } from "../confirm/dialog";
import type { Given, Question } from "../confirm/question";
import { Check, Option } from "../ui/field";
import { Notice } from "../ui/notice";
import { Loaded } from "../ui/states";
import { Moment } from "../ui/time";
import { actorOf, placeOf } from "../words";
import { askAbout } from "./ask";
import { staysInRollback } from "./traits";
import { verbs } from "./verbs";
import { runs } from "./versions";

const offered = 100;

/** A page of large specs ends early. */
async function listRevisions(path: Key) {
  const read = (page_size: number, page_token?: string) =>
    body(api.GET(`${groupPath}/revisions`, { params: { path, query: { page_size, page_token } } }));
  let page = await read(offered);
  const revisions = [...page.revisions];
  while (page.next_page_token && revisions.length < offered) {
    page = await read(offered - revisions.length, page.next_page_token);
    revisions.push(...page.revisions);
  }
  return revisions;
}

const force = {
  label: "Force it, and update the running VMs",
  hint: "They are restarted or replaced in batches, even if that leaves a service with none.",
};

/** The server chooses the generation unless the user does. */
export function Rollback({ group, close }: { group: Group; close: () => void }) {
  const path = keyOf(group);
  const may = useMay();
  // A team cannot end the pause of a project that it shares.
  const mayPass = group.status.paused?.scope !== "project" || may("operator", group.project_id);
  const [generation, choose] = useState<number>();
  const [whole, setWhole] = useState(false);
  // On a phone, the choices would push the plan out of sight.
  const [unfolded, setUnfolded] = useState(innerWidth >= 600);
  const revisions = useQuery({
    queryKey: ["group", path, "revisions"],
    queryFn: () => listRevisions(path),
    select: (list) => list.slice(1),
  });
  const ask = async ({ allow_data_loss, force, through_pause }: Given): Promise<Question> => {
    const options = { generation, whole_spec: whole, force, through_pause };
    const question = await askAbout({
      ...verbs.rollback,
      path,
      waits: { forPause: !through_pause, forUnpark: true },
      blindly: "Roll back anyway",
      preview: () => body(api.POST(`${groupPath}/rollback/plan`, { params: { path, query: { allow_data_loss } }, body: options })),
      write: (order) => body(api.POST(`${groupPath}/rollback`, { params: { path, query: { ...order, allow_data_loss } }, body: options })),
      more: (plan) => describe(path, plan, whole),
    });
    const updatesItself = group.spec.update_policy?.type === "PROACTIVE";
    return updatesItself ? question : { ...question, offers: [...(question.offers ?? []), "force"] };
  };
  return (
    <Confirm
      title={`Roll back: ${group.name}`}
      note={placeOf(group)}
      verb="Roll back"
      ask={ask}
      options={[generation, whole]}
      takes={{ consents: ["allow_data_loss", "force", ...(mayPass ? (["through_pause"] as const) : [])], on: [group], words: { force } }}
      close={close}
    >
      <details class="fold" open={unfolded} onToggle={(event) => setUnfolded(event.currentTarget.open)}>
        <summary>Go back to {generation ? `generation ${generation}` : "the version before this one"}</summary>
        <Loaded query={revisions}>
          {(earlier) => (
            <div class="options" role="radiogroup" aria-label="Go back to">
              <Option name="generation" chosen={!generation} choose={() => choose(undefined)} label="The version before this one">
                migd chooses the newest that was applied and differs.
              </Option>
              {earlier.map((revision) => (
                <Option
                  key={revision.generation}
                  name="generation"
                  chosen={generation === revision.generation}
                  choose={() => choose(revision.generation)}
                  label={`Generation ${revision.generation}: ${runs(revision)}${revision.applied ? "" : " (never applied)"}`}
                >
                  <Moment time={revision.create_time} />, by {actorOf(revision)} {revision.reason && <q>{revision.reason}</q>}
                </Option>
              ))}
            </div>
          )}
        </Loaded>
      </details>
      {may("editor", group) && (
        <Check label="Restore the whole spec" hint="Its size too. Labels and management settings stay." value={whole} set={setWhole} />
      )}
    </Confirm>
  );
}

/** Names the generation, and what has changed since then that no rollback restores. */
async function describe(path: Key, { rollback_to: from }: Plan, whole: boolean) {
  const since = whole ? (await body(api.GET(`${groupPath}/diff`, { params: { path, query: { from } } }))).changes : [];
  const staying = since.map(({ field }) => field).filter(staysInRollback);
  return (
    <Notice tone="idle" title={`Restores ${whole ? "the whole spec" : "only the templates"} of generation ${from}`}>
      {staying.length > 0 && <p>These have changed since, and stay as they are now: {staying.join(", ")}.</p>}
    </Notice>
  );
}
