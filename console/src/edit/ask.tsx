import { api, body, groupPath, tagged } from "../api/client";
import type { GroupBody, Key } from "../api/types";
import { forcing, type Given, type Question } from "../confirm/question";
import { askAbout } from "../group/ask";
import { groupHref } from "../route";
import { Notice } from "../ui/notice";

/** The text goes as it was typed, so that only the server decides what it means. */
const asTyped = (text: string) => ({ body: {} as GroupBody, bodySerializer: () => text, headers: { "Content-Type": "application/yaml" } });

export type Edit = { path: Key; text: string; isNew: boolean };

/** The ETag is that of the group that the plan was made for. A new group has none, nor has a question without a plan. */
type Planned = Question & { etag: string | null };

export async function askToApply({ path, text, isNew }: Edit, given: Given, applied: () => void): Promise<Planned> {
  const { allow_data_loss } = given;
  const forced = forcing(given);
  let etag: string | null = null;
  const question = await askAbout({
    path,
    done: "The spec is stored, and migd is applying it",
    anyway: "Store it anyway",
    waits: { forPause: true, forUnpark: true },
    // The same spec again is a way to retry a write that has failed, and to override what an earlier one waits for.
    idle: (plan, group) => plan.changes.length === 0 && group?.status.phase !== "failed" && !group?.status.waits,
    noDiff: (group) => !group,
    async preview() {
      const plan = await tagged(
        api.POST(`${groupPath}/plan`, { params: { path, query: { ...forced, allow_data_loss } }, ...asTyped(text) }),
      );
      etag = plan.etag;
      return plan.body;
    },
    previewForced: () =>
      body(api.POST(`${groupPath}/plan`, { params: { path, query: { ...forcing({ force: true }), allow_data_loss } }, ...asTyped(text) })),
    async write(order) {
      const params = { path, query: { ...order, force: forced.force, allow_data_loss }, header: isNew ? { "If-None-Match": "*" } : {} };
      const operation = await body(api.PUT(groupPath, { params, ...asTyped(text) }));
      applied();
      location.assign(groupHref(operation));
      return operation;
    },
  });
  if (!isNew || !etag) return { ...question, etag };
  const view = (
    <Notice tone="bad" title="A group of this name exists" role="alert">
      <p>
        Choose another name, or <a href={groupHref({ ...path, project_id: path.project }, "/edit")}>edit that group</a>.
      </p>
    </Notice>
  );
  return { view, gist: ["A group of this name exists"], events: question.events, etag };
}
