import { useQuery } from "@tanstack/preact-query";
import { Lock } from "lucide-preact";
import { useState } from "preact/hooks";
import { groupQuery } from "../api/reads";
import { useMay } from "../api/rights";
import type { Group, Key } from "../api/types";
import { trailOf, written } from "../group/page";
import { groupHref } from "../route";
import { Field, formats, Option } from "../ui/field";
import { Head } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";
import { examples } from "./examples";
import { Workbench } from "./workbench";

export const NeedsEditor = () => (
  <Empty icon={Lock} title="This needs the role editor">
    Ask whoever runs migd for a grant.
  </Empty>
);

/** Without its uid, the edit would count as a manifest that has caught up with a rollout, and the real one could then undo that. */
const editable = (group: Group) => `uid: ${group.uid} # keep this line, unless you paste your manifest\n${written(group)}`;

export function EditPage({ path }: { path: Key }) {
  const query = useQuery(groupQuery(path));
  const may = useMay();
  return (
    <>
      <Head
        title={`Edit ${path.name}`}
        trail={[...trailOf(path), [path.name, groupHref({ ...path, project_id: path.project })]]}
        note="Nothing changes until you have seen the plan and applied it."
      />
      {may("editor") ? (
        <Loaded query={query}>
          {({ body, etag }) =>
            may("editor", body) ? (
              <Workbench name={JSON.stringify(path)} path={path} group={body} stored={{ text: editable(body), etag }} />
            ) : (
              <NeedsEditor />
            )
          }
        </Loaded>
      ) : (
        <NeedsEditor />
      )}
    </>
  );
}

export function NewGroupPage() {
  const [path, setPath] = useState<Key>({ project: "", location: "", name: "" });
  const [example, setExample] = useState<(typeof examples)[number]>(examples[0]);
  const field = (part: keyof Key, label: string, placeholder: string) => (
    <Field
      label={label}
      placeholder={placeholder}
      required
      {...formats[part]}
      value={path[part]}
      set={(value) => setPath((before) => ({ ...before, [part]: value.trim() }))}
    />
  );
  return (
    <>
      <Head title="New group" trail={[["Fleet", "#/"]]} note="Nothing is made until you have seen the plan and applied it." />
      {useMay()("editor") ? (
        <Workbench name={example.name} path={path} stored={{ text: example.text, etag: null }}>
          <div class="examples" role="radiogroup" aria-label="Start from">
            {examples.map((choice) => (
              <Option key={choice.name} name="example" label={choice.name} chosen={choice === example} choose={() => setExample(choice)}>
                {choice.about}
              </Option>
            ))}
          </div>
          <div class="fields pad">
            {field("project", "Project", "my-project")}
            {field("location", "Zone or region", "europe-west1-b")}
            {field("name", "Name", "web")}
          </div>
        </Workbench>
      ) : (
        <NeedsEditor />
      )}
    </>
  );
}
