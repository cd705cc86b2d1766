openapi: 3.0.3
info:
  title: migd
  version: "1"
  description: |
    migd keeps Compute Engine managed instance groups as their specs describe. PUT a spec; a background reconciler
    applies it, keeps it so, and records every operation.

    - Request bodies are JSON or YAML, whatever their `Content-Type`. `null` means absent; `0` and `false` are values.
    - Every write to a group answers with an operation: 202 while it runs, 200 once it has succeeded.
    - Each write has a preview, whose `plan_token` binds the write to what was shown.
    - Errors are RFC 9457 problems with a stable `code`. A bad body lists every fault at once, and nothing is stored.
    - Responses may gain fields, and their enums may gain values.
    - `x-role` is the least role that may call an operation, on the project in its path. Without one, `x-role-on` says
      where: on `everything`, on `any-project`, or on `each-item` that it touches or lists.
    - A grant with a `selector` gives its role only on the groups whose labels match.
    - Callers below `editor` see `(hidden)` in place of metadata values.

    ## Signing in

    A server without `--auth-config`, such as the demo, asks for no token and treats every caller as an admin. Any other takes a static
    token, or an ID token from an issuer that it trusts. Add `-H "Authorization: Bearer $TOKEN"` to each example. Behind
    Identity-Aware Proxy, send whatever the proxy takes. `GET /v1/whoami` shows your name and your grants.

    A grant gives you a role on some projects. The roles are `viewer`, `planner`, `operator`, `editor` and `admin`, and each includes
    those before it.
# A server without --auth-config asks for nothing.
security: [{bearer: []}, {}]
tags:
  - name: Groups
    description: What each managed instance group should be, and what it is.
  - name: Moving
    description: Take over groups that exist, and let go of them, without touching a VM.
  - name: Day two
    description: Roll back, roll the VMs, park, and settle drift.
  - name: Rollouts
    description: Ship one change to many groups, in waves and canary steps, and take it back if it fails.
  - name: Policies
    description: Standing rules for many groups. Each refuses commands, or sends those that a person could.
  - name: Operations
    description: The history of every group. It outlives the group.
  - name: Safety
    description: Stop migd from writing to Compute, and let it go on.
  - name: Portals
    description: Follow changes as they happen, and show the groups in Backstage.
  - name: Server
    description: Health, metrics and this document.

paths:
  /v1/groups:
    get:
      operationId: listGroups
      x-role: viewer
      x-role-on: each-item
      tags: [Groups]
      summary: List groups
      description: Ordered by project, location and name, unless `order` says otherwise.
      parameters:
        - $ref: "#/components/parameters/ProjectFilter"
        - $ref: "#/components/parameters/LocationFilter"
        - &selector
          name: selector
          in: query
          description: A label selector in Kubernetes' syntax, such as `team=maps,env in (dev,test),!legacy`.
          schema: {type: string, maxLength: 2000}
        - &search
          name: search
          in: query
          description: Words, in any case. Each must be part of `PROJECT/LOCATION/NAME`, or of a label as `KEY=VALUE`.
          schema: {type: string, maxLength: 200}
        - name: order
          in: query
          description: "`attention` goes by phase first: failed, degraded, drifted, paused, deleting, reconciling, pending, parked, ready."
          schema: {type: string, enum: [key, attention], default: key}
        - name: phase
          in: query
          schema: {$ref: "#/components/schemas/Phase"}
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/PageToken"
      responses:
        "200":
          description: A page of groups.
          content: {application/json: {schema: {$ref: "#/components/schemas/GroupList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/group-counts:
    get:
      operationId: countGroups
      x-role: viewer
      x-role-on: each-item
      tags: [Groups]
      summary: Count groups by phase, project and location
      parameters:
        - $ref: "#/components/parameters/ProjectFilter"
        - $ref: "#/components/parameters/LocationFilter"
        - *selector
        - *search
      responses:
        "200":
          description: The counts of what the list of groups holds, with the same filters.
          content: {application/json: {schema: {$ref: "#/components/schemas/GroupCounts"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/images:
    get:
      operationId: listImages
      x-role: viewer
      x-role-on: each-item
      tags: [Groups]
      summary: Say which images the groups run
      description: >-
        VMs are counted by the template that they run, as each group's status has it. Images and families are read from Compute, once
        each. What cannot be read is listed as `unknown`, and fails nothing.
      parameters:
        - $ref: "#/components/parameters/ProjectFilter"
        - $ref: "#/components/parameters/LocationFilter"
        - *selector
      responses:
        "200":
          description: The images of the groups that the list of groups holds, with the same filters.
          content: {application/json: {schema: {$ref: "#/components/schemas/ImageList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/locations/{location}/groups/{name}:
    parameters: &group
      - $ref: "#/components/parameters/Project"
      - $ref: "#/components/parameters/Location"
      - $ref: "#/components/parameters/Name"
    get:
      operationId: getGroup
      x-role: viewer
      tags: [Groups]
      summary: Get a group
      description: The answer can be edited and PUT back.
      parameters:
        - name: own_spec
          in: query
          description: While a rollout moves the group's VMs, give `spec` without what the rollout has put into it.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: The group.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Group"}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putGroup
      x-role: editor
      tags: [Groups]
      summary: Create or replace a group
      description: |
        Writing what is already stored makes no generation and answers with the current operation; if that one failed,
        a new one tries again. The write is accepted whether or not Compute can be reached.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/AllowDataLoss"
      requestBody:
        required: true
        content: &groupBody
          application/json:
            schema: {$ref: "#/components/schemas/GroupBody"}
            example:
              labels: {app: web, team: maps}
              spec: {instance_template: web-v1, target_size: 2, wait_for_instances: {enabled: true}}
          application/yaml:
            schema: {$ref: "#/components/schemas/GroupBody"}
      responses: &written
        "200": {$ref: "#/components/responses/Succeeded"}
        "202": {$ref: "#/components/responses/Accepted"}
        "424": {$ref: "#/components/responses/NotCarriedOut"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: patchGroup
      x-role: editor
      tags: [Groups]
      summary: Change part of a group
      description: "A JSON merge patch of `labels`, `spec` and `management`: `null` removes, and a list is replaced whole."
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/AllowDataLoss"
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {type: object, additionalProperties: true}
            example:
              spec: {target_size: 3}
      responses: *written
    delete:
      operationId: deleteGroup
      x-role: editor
      tags: [Groups]
      summary: Delete a group and its VMs
      description: |
        Deletes the autoscaler, the group and the health check that migd made, in that order. The record stays until
        Compute has confirmed. Answers 409 under `deletion_protection`, and while migd is paused.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Override"
        - $ref: "#/components/parameters/AllowDataLoss"
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/plan:
    parameters: *group
    post:
      operationId: planGroup
      x-role: planner
      tags: [Groups]
      summary: Preview a change
      description: Plans the body against live Compute, and changes nothing. With no body, plans the stored spec.
      parameters:
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/AllowDataLoss"
      requestBody:
        content: *groupBody
      responses: &planned
        "200":
          description: What the write would do. Nothing has been stored. To do just that, give the write this `plan_token`.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/locations/{location}/groups/{name}/delete/plan:
    parameters: *group
    post:
      operationId: planDelete
      x-role: planner
      tags: [Groups]
      summary: Preview a DELETE
      parameters: &disturbingPreview
        - $ref: "#/components/parameters/Override"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/AllowDataLoss"
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/reconcile:
    parameters: *group
    post:
      operationId: reconcileGroup
      x-role: operator
      tags: [Groups]
      summary: Check and repair a group now
      description: |
        Repairs drift whatever the drift mode, also in a group that says `repair_held` or `database_behind`. If a user's operation is under way,
        hurries that one and answers with it.
      parameters: &disturbingAct
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Override"
        - $ref: "#/components/parameters/AllowDataLoss"
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/reconcile/plan:
    parameters: *group
    post:
      operationId: planReconcile
      x-role: operator
      tags: [Groups]
      summary: Preview reconcile
      parameters: *disturbingPreview
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/adopt:
    parameters: *group
    post:
      operationId: adoptGroup
      x-role: editor
      tags: [Moving]
      summary: Take over a group that exists
      description: |
        Reads the live group, with its autoscaler, health check, per-instance configs and load balancers, and writes the
        spec for it, in drift mode `report`. Writes nothing to Compute. The operation's warnings list what a spec cannot
        express, which is left alone. Also settles a record that is in conflict. Answers 409 `already_managed` if there is
        nothing to take over, and 409 `cannot_adopt` for a group that GKE owns.
      parameters: &act
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/AllowDataLoss"
      requestBody: &adoptBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AdoptBody"}
            example: {labels: {app: web, team: maps}}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/adopt/plan:
    parameters: *group
    post:
      operationId: planAdopt
      x-role: editor
      tags: [Moving]
      summary: Preview adopt
      parameters: &preview
        - $ref: "#/components/parameters/AllowDataLoss"
      requestBody: *adoptBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/release:
    parameters: *group
    post:
      operationId: releaseGroup
      x-role: editor
      tags: [Moving]
      summary: Forget a group, and leave Compute alone
      description: |
        The record and its revisions go at once, even while it is being deleted. Its operations stay. Answers 409
        `unfinished` for a group that is parked, half made or in the middle of a rollout's step.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
        - &forceRelease
          name: force
          in: query
          description: Release it as it is. The operation's warnings name what is left.
          schema: {type: boolean, default: false}
      requestBody: &releaseBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: back to Terraform}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/release/plan:
    parameters: *group
    post:
      operationId: planRelease
      x-role: editor
      tags: [Moving]
      summary: Preview release
      parameters:
        - *forceRelease
        - $ref: "#/components/parameters/Reason"
      requestBody: *releaseBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/accept-drift:
    parameters: *group
    post:
      operationId: acceptDrift
      x-role: editor
      tags: [Day two]
      summary: Write what is live into the spec
      description: |
        Changes only the fields that have drifted, and writes nothing to Compute. An autoscaler that someone else attached
        becomes migd's. What parking has changed is not drift.
      parameters: *act
      requestBody: &acceptDriftBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: keep the larger size}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/accept-drift/plan:
    parameters: *group
    post:
      operationId: planAcceptDrift
      x-role: editor
      tags: [Day two]
      summary: Preview accept-drift
      parameters: *preview
      requestBody: *acceptDriftBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/pause:
    parameters: *group
    post:
      operationId: pauseGroup
      x-role: operator
      tags: [Safety]
      summary: Pause writes to one group
      description: |
        The group is still observed. A PUT or a rollback is stored and waits; what would act on VMs now answers 409.
      parameters: *act
      requestBody: &pauseBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: incident 4711}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/pause/plan:
    parameters: *group
    post:
      operationId: planPause
      x-role: operator
      tags: [Safety]
      summary: Preview pause
      parameters: *preview
      requestBody: *pauseBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/resume:
    parameters: *group
    post:
      operationId: resumeGroup
      x-role: operator
      tags: [Safety]
      summary: Resume writes to one group
      description: |
        A pause of its project, or of everything, stays in force.
      parameters: *act
      requestBody: &resumeBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: the incident is over}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/resume/plan:
    parameters: *group
    post:
      operationId: planResume
      x-role: operator
      tags: [Safety]
      summary: Preview resume
      parameters: *preview
      requestBody: *resumeBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/rollback:
    parameters: *group
    post:
      operationId: rollbackGroup
      x-role: operator
      tags: [Day two]
      summary: Go back to an earlier revision
      description: |
        Makes a new generation with the earlier one's templates and versions, and the very images that they had. It takes
        over from whatever is running. `whole_spec` needs the role `editor`.
      parameters: *act
      requestBody: &rollbackBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RollbackBody"}
            example: {generation: 1, force: true}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/rollback/plan:
    parameters: *group
    post:
      operationId: planRollback
      x-role: operator
      tags: [Day two]
      summary: Preview rollback
      parameters: *preview
      requestBody: *rollbackBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/park:
    parameters: *group
    post:
      operationId: parkGroup
      x-role: operator
      tags: [Day two]
      summary: Take a group to zero VMs
      description: |
        Saves the size, turns the autoscaler off and deletes every VM. The spec is unchanged, and no edit unparks it.
        Answers 409 `cannot_park` for a stateful group.
      parameters: *disturbingAct
      requestBody: &parkBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: weekend}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/park/plan:
    parameters: *group
    post:
      operationId: planPark
      x-role: operator
      tags: [Day two]
      summary: Preview park
      parameters: *disturbingPreview
      requestBody: *parkBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/unpark:
    parameters: *group
    post:
      operationId: unparkGroup
      x-role: operator
      tags: [Day two]
      summary: Bring a parked group back
      description: |
        Restores its size, and then its autoscaler.
      parameters: *act
      requestBody: &unparkBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: Monday}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/unpark/plan:
    parameters: *group
    post:
      operationId: planUnpark
      x-role: operator
      tags: [Day two]
      summary: Preview unpark
      parameters: *preview
      requestBody: *unparkBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/scale:
    parameters: *group
    post:
      operationId: scaleGroup
      x-role: operator
      tags: [Day two]
      summary: Give a group another size for a while
      description: |
        Holds until its time is up or `unscale`, whatever is applied meanwhile. The spec is unchanged. For an autoscaled group
        `size` is the minimum. Answers 409 `cannot_scale` for a group with a stateful policy or someone else's autoscaler.
      parameters: &forcedAct
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/AllowDataLoss"
        - &forceOutage
          name: force
          in: query
          description: Go ahead although no VM may be left to serve (`would_stop_serving`). With a reason, an admin also overrides windows and freezes.
          schema: {type: boolean, default: false}
      requestBody: &scaleBody
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ScaleBody"}
            example: {size: 12, for: 2h, reason: sale}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/scale/plan:
    parameters: *group
    post:
      operationId: planScale
      x-role: operator
      tags: [Day two]
      summary: Preview scale
      parameters: &forcedPreview
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/AllowDataLoss"
        - *forceOutage
      requestBody: *scaleBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/unscale:
    parameters: *group
    post:
      operationId: unscaleGroup
      x-role: operator
      tags: [Day two]
      summary: End a scale now
      description: |
        Brings back the size, or the autoscaler's limits, that the group would have had.
      parameters: *forcedAct
      requestBody: &unscaleBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: sale is over}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/unscale/plan:
    parameters: *group
    post:
      operationId: planUnscale
      x-role: operator
      tags: [Day two]
      summary: Preview unscale
      parameters: *forcedPreview
      requestBody: *unscaleBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/drain:
    parameters: *group
    post:
      operationId: drainGroup
      x-role: operator
      tags: [Day two]
      summary: Take a group out of its load balancers' traffic
      description: |
        Sets its capacity scaler to 0 in every backend service, whether or not the spec names that. Where Compute allows no 0, the
        group leaves the service. The VMs keep running, the spec is unchanged, and only `undrain` ends it.
      parameters: *forcedAct
      requestBody: &drainBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: zone is slow}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/drain/plan:
    parameters: *group
    post:
      operationId: planDrain
      x-role: operator
      tags: [Day two]
      summary: Preview drain
      parameters: *forcedPreview
      requestBody: *drainBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/undrain:
    parameters: *group
    post:
      operationId: undrainGroup
      x-role: operator
      tags: [Day two]
      summary: Send traffic to a drained group again
      description: |
        Restores the group's entry in each backend service.
      parameters: *forcedAct
      requestBody: &undrainBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: zone is well}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/undrain/plan:
    parameters: *group
    post:
      operationId: planUndrain
      x-role: operator
      tags: [Day two]
      summary: Preview undrain
      parameters: *forcedPreview
      requestBody: *undrainBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/delete-instances:
    parameters: *group
    post:
      operationId: deleteInstances
      x-role: operator
      tags: [Day two]
      summary: Delete some VMs, and make up for them
      description: |
        Deletes the VMs at once, and brings the size back. Answers 409 `no_such_instance` if one is not a running VM of the group.
      parameters: *forcedAct
      requestBody: &deleteInstancesBody
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/InstancesBody"}
            example: {instances: [web-x7k2]}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/delete-instances/plan:
    parameters: *group
    post:
      operationId: planDeleteInstances
      x-role: operator
      tags: [Day two]
      summary: Preview delete-instances
      parameters: *forcedPreview
      requestBody: *deleteInstancesBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/abandon-instances:
    parameters: *group
    post:
      operationId: abandonInstances
      x-role: operator
      tags: [Day two]
      summary: Take some VMs out of the group, and make up for them
      description: |
        As `delete-instances`, but the VMs go on running and costing, outside the load balancers. migd never deletes them.
      parameters: *forcedAct
      requestBody: &abandonInstancesBody
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/InstancesBody"}
            example: {instances: [web-x7k2], reason: keep for study}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/abandon-instances/plan:
    parameters: *group
    post:
      operationId: planAbandonInstances
      x-role: operator
      tags: [Day two]
      summary: Preview abandon-instances
      parameters: *forcedPreview
      requestBody: *abandonInstancesBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/restart:
    parameters: *group
    post:
      operationId: restartInstances
      x-role: operator
      tags: [Day two]
      summary: Restart the VMs
      description: |
        Goes in batches of `max_unavailable`, at least one, and waits for each batch to be healthy. A VM that has an update
        pending takes it up; if that needs a replacement, the operation fails instead. An edit of the spec ends the roll.
      parameters: *disturbingAct
      requestBody: &restartBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RollBody"}
            example: {instances: [web-x7k2]}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/restart/plan:
    parameters: *group
    post:
      operationId: planRestart
      x-role: operator
      tags: [Day two]
      summary: Preview restart
      parameters: *disturbingPreview
      requestBody: *restartBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/replace:
    parameters: *group
    post:
      operationId: replaceInstances
      x-role: operator
      tags: [Day two]
      summary: Replace the VMs
      description: |
        Goes in batches, as `restart` does. The new VMs are what the spec says.
      parameters: *disturbingAct
      requestBody: &replaceBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RollBody"}
            example: {instances: [web-x7k2]}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/replace/plan:
    parameters: *group
    post:
      operationId: planReplace
      x-role: operator
      tags: [Day two]
      summary: Preview replace
      parameters: *disturbingPreview
      requestBody: *replaceBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/apply-updates:
    parameters: *group
    post:
      operationId: applyUpdates
      x-role: operator
      tags: [Day two]
      summary: Bring the VMs up to date
      description: |
        For an `OPPORTUNISTIC` group. Goes in batches, as `restart` does, and does the least that each VM needs.
      parameters: *disturbingAct
      requestBody: &applyUpdatesBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ApplyUpdatesBody"}
            example: {most_disruptive_action: REPLACE}
      responses: *written

  /v1/projects/{project}/locations/{location}/groups/{name}/apply-updates/plan:
    parameters: *group
    post:
      operationId: planApplyUpdates
      x-role: operator
      tags: [Day two]
      summary: Preview apply-updates
      parameters: *disturbingPreview
      requestBody: *applyUpdatesBody
      responses: *planned

  /v1/projects/{project}/locations/{location}/groups/{name}/revisions:
    parameters: *group
    get:
      operationId: listRevisions
      x-role: viewer
      tags: [Operations]
      summary: List a group's revisions
      description: One for each generation, newest first.
      parameters:
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/PageToken"
      responses:
        "200":
          description: A page of revisions.
          content: {application/json: {schema: {$ref: "#/components/schemas/RevisionList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/locations/{location}/groups/{name}/revisions/{generation}:
    parameters: *group
    get:
      operationId: getRevision
      x-role: viewer
      tags: [Operations]
      summary: Get a revision
      parameters:
        - {name: generation, in: path, required: true, schema: {$ref: "#/components/schemas/Generation"}}
      responses:
        "200":
          description: The revision.
          content: {application/json: {schema: {$ref: "#/components/schemas/Revision"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/locations/{location}/groups/{name}/diff:
    parameters: *group
    get:
      operationId: diffRevisions
      x-role: viewer
      tags: [Operations]
      summary: Compare two revisions
      parameters:
        - {name: from, in: query, description: By default the generation before `to`., schema: {$ref: "#/components/schemas/Generation"}}
        - {name: to, in: query, description: By default the newest generation., schema: {$ref: "#/components/schemas/Generation"}}
      responses:
        "200":
          description: The fields that differ.
          content: {application/json: {schema: {$ref: "#/components/schemas/RevisionDiff"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/locations/{location}/groups/{name}/instances:
    parameters: *group
    get:
      operationId: listInstances
      x-role: viewer
      tags: [Groups]
      summary: List a group's VMs
      description: Ordered by name. The first page is read from Compute at the time of the call, and later ones may come from the same list, for up to a minute.
      parameters:
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/PageToken"
      responses:
        "200":
          description: A page of VMs.
          content: {application/json: {schema: {$ref: "#/components/schemas/InstanceList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/locations/{location}/groups/{name}/templates:
    parameters: *group
    get:
      operationId: getLiveTemplates
      x-role: viewer
      tags: [Groups]
      summary: Write out a group's instance templates
      description: Read from Compute at the time of the call. A spec that has one in place of its reference moves no VM.
      responses:
        "200":
          description: The templates that the group has in Compute.
          content: {application/json: {schema: {$ref: "#/components/schemas/LiveTemplates"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/locations/{location}/groups/{name}/operations:
    parameters: *group
    get:
      operationId: listGroupOperations
      x-role: viewer
      tags: [Operations]
      summary: List a group's history
      description: Newest first. Includes deleted groups of the same name.
      parameters:
        - $ref: "#/components/parameters/KindFilter"
        - $ref: "#/components/parameters/StateFilter"
        - $ref: "#/components/parameters/ActorFilter"
        - $ref: "#/components/parameters/OnBehalfOfFilter"
        - $ref: "#/components/parameters/PolicyFilter"
        - $ref: "#/components/parameters/HistorySelector"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/PageToken"
      responses: &operations
        "200":
          description: A page of operations.
          content: {application/json: {schema: {$ref: "#/components/schemas/OperationList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/operations:
    get:
      operationId: listOperations
      x-role: viewer
      x-role-on: each-item
      tags: [Operations]
      summary: List operations
      description: Newest first.
      parameters:
        - $ref: "#/components/parameters/ProjectFilter"
        - $ref: "#/components/parameters/LocationFilter"
        - name: name
          in: query
          description: The group's name.
          schema: {$ref: "#/components/schemas/ResourceName"}
        - $ref: "#/components/parameters/KindFilter"
        - $ref: "#/components/parameters/StateFilter"
        - $ref: "#/components/parameters/ActorFilter"
        - $ref: "#/components/parameters/OnBehalfOfFilter"
        - $ref: "#/components/parameters/PolicyFilter"
        - $ref: "#/components/parameters/HistorySelector"
        - $ref: "#/components/parameters/Since"
        - $ref: "#/components/parameters/Until"
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/PageToken"
      responses: *operations

  /v1/operations/{id}:
    get:
      operationId: getOperation
      x-role: viewer
      x-role-on: each-item
      tags: [Operations]
      summary: Get an operation
      description: Answers 200 whatever the operation's state.
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
            pattern: "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
            x-pattern-hint: an operation's id, which is a UUID
            example: 01a2ae1c-a8da-7332-bc7f-29ea0269007d
        - $ref: "#/components/parameters/Wait"
      responses:
        "200":
          description: The operation.
          content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/pause:
    get:
      operationId: getPause
      x-role: viewer
      x-role-on: any-project
      tags: [Safety]
      summary: See whether migd is paused
      responses: &pauseState
        "200":
          description: Whether migd is paused now.
          content: {application/json: {schema: {$ref: "#/components/schemas/PauseState"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: pause
      x-role: admin
      x-role-on: everything
      tags: [Safety]
      summary: Pause every write to Compute
      description: Groups are still observed. A PUT is stored and waits; a DELETE answers 409. A repeat changes nothing.
      parameters: &why
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: &whyBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: incident 4711}
      responses: *pauseState

  /v1/resume:
    post:
      operationId: resume
      x-role: admin
      x-role-on: everything
      tags: [Safety]
      summary: Resume writes to Compute
      description: Pauses of projects and groups stay in force. A repeat changes nothing.
      parameters: *why
      requestBody: *whyBody
      responses: *pauseState

  /v1/projects/{project}/pause:
    parameters: &project
      - $ref: "#/components/parameters/Project"
    get:
      operationId: getProjectPause
      x-role: viewer
      tags: [Safety]
      summary: See whether a project is paused
      responses: *pauseState
    post:
      operationId: pauseProject
      x-role: operator
      tags: [Safety]
      summary: Pause writes to a project's groups
      description: It holds for groups that are made later, too. A repeat changes nothing.
      parameters: *why
      requestBody: *whyBody
      responses: *pauseState

  /v1/projects/{project}/resume:
    parameters: *project
    post:
      operationId: resumeProject
      x-role: operator
      tags: [Safety]
      summary: Resume writes to a project's groups
      description: |
        Pauses of single groups, or of everything, stay in force. A repeat changes nothing.
        With a `plan_token`, each group that the preview had a plan for is limited to that plan, and gets a `resume` in its history.
      parameters:
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/PlanToken"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: *whyBody
      responses: *pauseState

  /v1/projects/{project}/resume/plan:
    parameters: *project
    post:
      operationId: planProjectResume
      x-role: operator
      tags: [Safety]
      summary: Preview a project's resume
      description: |
        Plans up to 200 groups against Compute, first those that are known to have work waiting. It leaves out the groups that have a
        pause of their own.
      requestBody: *whyBody
      responses:
        "200":
          description: What the resume would set going.
          content: {application/json: {schema: {$ref: "#/components/schemas/ProjectResumePlan"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/unmanaged-groups:
    parameters: *project
    get:
      operationId: listUnmanagedGroups
      x-role: viewer
      tags: [Moving]
      summary: List the groups that could be adopted
      description: Read from Compute at the time of the call, ordered by location and name.
      parameters:
        - $ref: "#/components/parameters/LocationFilter"
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/PageToken"
      responses:
        "200":
          description: A page of groups that are not migd's.
          content: {application/json: {schema: {$ref: "#/components/schemas/UnmanagedGroupList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/diagnosis:
    parameters: *project
    get:
      operationId: diagnoseProject
      x-role: editor
      tags: [Server]
      summary: Check whether migd can work in a project
      description: |
        Checks the credentials, the Compute API, the role's permissions, the quotas, the database and each Prometheus source,
        as this replica sees them. It writes nothing. What is wrong is in the answer, whose status is 200 all the same.
      responses:
        "200":
          description: What each check found.
          content: {application/json: {schema: {$ref: "#/components/schemas/Diagnosis"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/projects/{project}/approve-repairs:
    post:
      operationId: approveRepairs
      x-role: admin
      tags: [Safety]
      summary: Approve the repairs that the brake holds
      description: |
        When an unusual share of a project's groups need repairs that would remove or restart VMs, migd holds them.
        This lets them go ahead, each as a `reconcile` operation in the caller's name. A repeat changes nothing.
      parameters:
        - $ref: "#/components/parameters/Project"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/Override"
      responses:
        "200":
          description: One operation for each group whose repair was held.
          content: {application/json: {schema: {$ref: "#/components/schemas/OperationList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/rollouts:
    get:
      operationId: listRollouts
      x-role: viewer
      x-role-on: each-item
      tags: [Rollouts]
      summary: List rollouts
      description: Newest first, without their `groups` and `history`. A caller sees those whose every project they may view.
      parameters:
        - $ref: "#/components/parameters/ProjectFilter"
        - {name: state, in: query, schema: {$ref: "#/components/schemas/RolloutState"}}
        - $ref: "#/components/parameters/PageSize"
        - $ref: "#/components/parameters/PageToken"
      responses:
        "200":
          description: A page of rollouts.
          content: {application/json: {schema: {$ref: "#/components/schemas/RolloutList"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: startRollout
      x-max-body-bytes: 33554432
      x-role: editor
      x-role-on: each-item
      tags: [Rollouts]
      summary: Start a rollout
      description: |
        Fixes the groups, and resolves an image family once for all of them. The caller needs `editor` on every group.
        Answers 409 `cannot_roll_out` if no group matches or one has an obstacle; `errors` lists each.

        With `manifests`, whatever would refuse a PUT of one of them refuses the start. The same manifests again answer with their
        open rollout, and others get 409 `in_rollout` until it has ended. Those that it took back get 409 `rolled_back`.
      parameters: &steer
        - $ref: "#/components/parameters/RolloutWait"
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/PlanToken"
        - name: Idempotency-Key
          in: header
          description: A repeat with the same key does nothing more, and answers with the rollout.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody: &rolloutBody
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RolloutBody"}
            example:
              project: my-project
              selector: app=web
              change: {instance_template: web-v2}
              strategy:
                waves: [{count: 1}, {by: region}]
                steps: [{target_size: {fixed: 1}, bake: 2s, approval: true}, {target_size: {percent: 100}}]
          application/yaml:
            schema: {$ref: "#/components/schemas/RolloutBody"}
      responses:
        "200":
          description: The rollout has succeeded.
          content: &rolloutContent {application/json: {schema: {$ref: "#/components/schemas/Rollout"}}}
        "202":
          description: The rollout has started, and has not ended.
          headers: {Location: {description: Where to read the rollout., required: true, schema: {type: string}}}
          content: *rolloutContent
        "424":
          description: The rollout has ended without succeeding. `Location` says where to read it.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
              example: {type: "about:blank", title: Failed Dependency, status: 424, code: rollout_rolled_back, detail: rollout 01a2ae1c-b6cd-7188-be70-07b359a34476 did not succeed.}
        default: {$ref: "#/components/responses/Problem"}

  /v1/rollouts/plan:
    post:
      operationId: planRollout
      x-max-body-bytes: 33554432
      x-role: planner
      x-role-on: each-item
      tags: [Rollouts]
      summary: Preview a rollout
      description: Shows the groups, their waves and their obstacles, and changes nothing.
      requestBody: *rolloutBody
      responses:
        "200":
          description: What starting this rollout would do.
          content: {application/json: {schema: {$ref: "#/components/schemas/RolloutPlan"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/rollouts/{id}:
    parameters: &rollout
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
          x-pattern-hint: a rollout's id, which is a UUID
          example: 01a2ae1c-b6cd-7188-be70-07b359a34476
    get:
      operationId: getRollout
      x-role: viewer
      x-role-on: each-item
      tags: [Rollouts]
      summary: Get a rollout
      parameters:
        - {name: summary, in: query, description: "Leave `groups` out, which may be thousands.", schema: {type: boolean, default: false}}
        - $ref: "#/components/parameters/RolloutWait"
      responses: &steered
        "200":
          description: The rollout, whatever its state.
          content: *rolloutContent
        default: {$ref: "#/components/responses/Problem"}

  /v1/rollouts/{id}/pause:
    parameters: *rollout
    post:
      operationId: pauseRollout
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Pause a rollout
      description: |
        No step starts and none is judged. Compute finishes the steps that it has been given.
      parameters: *steer
      requestBody: &rolloutPauseBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: latency is up}
      responses: *steered

  /v1/rollouts/{id}/pause/plan:
    parameters: *rollout
    post:
      operationId: planRolloutPause
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Preview pause
      requestBody: *rolloutPauseBody
      responses: &steeringPlanned
        "200":
          description: What the command would do to each group. Nothing has been stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/SteeringPlan"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/rollouts/{id}/resume:
    parameters: *rollout
    post:
      operationId: resumeRollout
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Resume a rollout
      description: |
        Deadlines start again. With `force`, it also frees a rollout that a window or a freeze holds.
      parameters: *steer
      requestBody: &rolloutResumeBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RolloutResumeBody"}
            example: {reason: it was the database}
      responses: *steered

  /v1/rollouts/{id}/resume/plan:
    parameters: *rollout
    post:
      operationId: planRolloutResume
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Preview resume
      requestBody: *rolloutResumeBody
      responses: *steeringPlanned

  /v1/rollouts/{id}/promote:
    parameters: *rollout
    post:
      operationId: promoteRollout
      x-role: viewer
      x-role-on: each-item
      tags: [Rollouts]
      summary: Approve a rollout, or hurry it
      description: |
        Gives the approval that it waits for or, if it waits for none, ends the bakes under way. VMs must still be
        healthy, and checks must still pass. Answers 409 `nothing_to_promote` if it waits for neither.
        The caller needs `editor`, or a grant with `approve`, on every project of the rollout. `full` needs `editor`.
      parameters: *steer
      requestBody: &rolloutPromoteBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PromoteBody"}
            example: {reason: the canary looks good}
      responses: *steered

  /v1/rollouts/{id}/promote/plan:
    parameters: *rollout
    post:
      operationId: planRolloutPromote
      x-role: viewer
      x-role-on: each-item
      tags: [Rollouts]
      summary: Preview promote
      requestBody: *rolloutPromoteBody
      responses: *steeringPlanned

  /v1/rollouts/{id}/abort:
    parameters: *rollout
    post:
      operationId: abortRollout
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Stop a rollout where it is
      description: |
        Groups that are part of the way go back. Those that are updated stay so, until a `rollback`. Answers 409
        `cannot_roll_back` if what they had is gone.
      parameters: *steer
      requestBody: &rolloutAbortBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReasonBody"}
            example: {reason: wrong week}
      responses: *steered

  /v1/rollouts/{id}/abort/plan:
    parameters: *rollout
    post:
      operationId: planRolloutAbort
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Preview abort
      requestBody: *rolloutAbortBody
      responses: *steeringPlanned

  /v1/rollouts/{id}/rollback:
    parameters: *rollout
    post:
      operationId: rollbackRollout
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Take a rollout back
      description: |
        Restores what it changed, in every group that it touched, also after it has ended. A group that has been given
        another template since is left alone. Answers 409 `in_rollout` while one of its groups is in a later rollout, and
        `nothing_to_roll_back` or `cannot_roll_back` if no group can go back.
      parameters: *steer
      requestBody: &rolloutRollbackBody
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RolloutRollbackBody"}
            example: {reason: memory leak}
      responses: *steered

  /v1/rollouts/{id}/rollback/plan:
    parameters: *rollout
    post:
      operationId: planRolloutRollback
      x-role: operator
      x-role-on: each-item
      tags: [Rollouts]
      summary: Preview rollback
      requestBody: *rolloutRollbackBody
      responses: *steeringPlanned

  /v1/policies:
    get:
      operationId: listPolicies
      x-role: viewer
      x-role-on: each-item
      tags: [Policies]
      summary: List policies
      description: Ordered by name. A caller sees those that may reach a project which they may view.
      responses:
        "200":
          description: All the policies.
          content: {application/json: {schema: {$ref: "#/components/schemas/PolicyList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/policies/{name}:
    parameters: &policy
      - $ref: "#/components/parameters/Name"
    get:
      operationId: getPolicy
      x-role: viewer
      x-role-on: each-item
      tags: [Policies]
      summary: Get a policy
      description: The answer can be edited and PUT back.
      responses: &policyShown
        "200":
          description: The policy.
          headers: {ETag: {description: "Follows what users write, not its `status`.", schema: {type: string}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putPolicy
      x-role: editor
      x-role-on: each-item
      tags: [Policies]
      summary: Create or replace a policy
      description: A policy that refuses needs `admin` on its projects, and one that acts needs `editor`. So does the one that it replaces.
      parameters:
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/PlanToken"
      requestBody: &policyBody
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PolicyBody"}
            example:
              projects: [my-project]
              selector: env=prod
              window: {cron: 0 9 * * 1-5, duration: 8h, time_zone: Europe/Berlin}
          application/yaml:
            schema: {$ref: "#/components/schemas/PolicyBody"}
      responses: *policyShown
    delete:
      operationId: deletePolicy
      x-role: editor
      x-role-on: each-item
      tags: [Policies]
      summary: Delete a policy
      description: It needs the role that writing it did, and answers with the policy as it was.
      parameters:
        - $ref: "#/components/parameters/Reason"
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/IfMatch"
      responses: *policyShown

  /v1/policies/{name}/plan:
    parameters: *policy
    post:
      operationId: planPolicy
      x-role: planner
      x-role-on: each-item
      tags: [Policies]
      summary: Preview a policy
      description: Shows the groups that it selects and its next times, and changes nothing.
      requestBody: *policyBody
      responses:
        "200":
          description: What a PUT of this body would do.
          content: {application/json: {schema: {$ref: "#/components/schemas/PolicyPlan"}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/events:
    get:
      operationId: streamEvents
      x-role: viewer
      x-role-on: each-item
      tags: [Portals]
      summary: Follow changes as server-sent events
      description: |
        Each message's `data` is an `Event` about what the caller may view. A message with only an `id` comes first and
        then every 15 seconds, and is as good to resume from. Open the stream before listing what it should keep fresh.

        The stream ends when the replica stops, the token expires or the grants change. Open it again, on any replica,
        with the last id, and nothing is missed. Answers 410 `events_gone` if that id is no longer kept.
      parameters:
        - $ref: "#/components/parameters/ProjectFilter"
        - name: types
          in: query
          description: Only these types, such as `group.*,operation.failed`.
          schema: {type: string, maxLength: 1000}
        - name: Last-Event-ID
          in: header
          description: Begin after this id. By default the stream begins now.
          schema: {type: string, maxLength: 100}
        - name: after
          in: query
          description: The same, for a client that cannot set that header. The header wins.
          schema: {type: string, maxLength: 100}
      responses:
        "200":
          description: The stream. The schema is that of each message's `data`.
          content:
            text/event-stream:
              schema: {$ref: "#/components/schemas/Event"}
        default: {$ref: "#/components/responses/Problem"}

  /v1/backstage/catalog-info.yaml:
    get:
      operationId: getBackstageCatalog
      x-role: viewer
      x-role-on: each-item
      tags: [Portals]
      summary: Get the groups as Backstage entities
      description: One `Resource` for each group that the caller may view. The labels `owner`, or else `team`, and `system` place it.
      parameters:
        - $ref: "#/components/parameters/ProjectFilter"
        - {name: selector, in: query, description: A label selector in Kubernetes' syntax., schema: {type: string, maxLength: 2000}}
      responses:
        "200":
          description: A YAML document for each entity, as Backstage's catalog reads from a location.
          content:
            application/yaml:
              schema: {type: object, additionalProperties: true}
              example:
                apiVersion: backstage.io/v1alpha1
                kind: Resource
                metadata: {name: web-573dc601d7befd08, title: web (my-project/europe-west1-b)}
                spec: {type: managed-instance-group, owner: maps}
        default: {$ref: "#/components/responses/Problem"}

  /v1/whoami:
    get:
      operationId: whoAmI
      x-role: signed-in
      tags: [Server]
      summary: See who you are and what you may do
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: getHealth
      x-role: public
      security: []
      tags: [Server]
      summary: See that the process is alive
      responses: &health
        "200":
          description: All is well.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      operationId: getReadiness
      x-role: public
      security: []
      tags: [Server]
      summary: See that the server can take requests
      description: Answers 503 while Postgres cannot be reached or is read-only, and while the server shuts down.
      responses: *health
  /health/live:
    get:
      operationId: getHealthLive
      x-role: public
      security: []
      tags: [Server]
      summary: See that the process is alive, on Cloud Run too
      description: The same as `/healthz`. Cloud Run keeps some paths that end in `z` for itself.
      responses: *health
  /health/ready:
    get:
      operationId: getHealthReady
      x-role: public
      security: []
      tags: [Server]
      summary: See that the server can take requests, on Cloud Run too
      description: The same as `/readyz`.
      responses: *health
  /metrics:
    get:
      operationId: getMetrics
      x-role: public
      security: []
      tags: [Server]
      summary: Get Prometheus metrics
      responses:
        "200":
          description: Metrics in Prometheus' text format.
          content: {text/plain: {schema: {type: string}, example: 'migd_groups{phase="ready"} 3'}}
        default: {$ref: "#/components/responses/Problem"}
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      x-role: public
      security: []
      tags: [Server]
      summary: Get this document
      responses:
        "200":
          description: The OpenAPI document.
          content: {application/yaml: {schema: {type: object}, example: {openapi: 3.0.3, info: {title: migd, version: "1"}, paths: {}}}}
        default: {$ref: "#/components/responses/Problem"}
  /docs:
    get:
      operationId: getDocs
      x-role: public
      security: []
      tags: [Server]
      summary: Browse this document
      responses:
        "200":
          description: A page that loads nothing from outside.
          content: {text/html: {example: <!doctype html><title>migd</title>}}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: An ID token from an issuer that `--auth-config` names, or a static token. Behind Identity-Aware Proxy, whatever the proxy takes.

  parameters:
    Project: {name: project, in: path, required: true, schema: {$ref: "#/components/schemas/ProjectID"}}
    Location: {name: location, in: path, required: true, schema: {$ref: "#/components/schemas/Location"}}
    Name: {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/ResourceName"}}
    ProjectFilter: {name: project, in: query, schema: {$ref: "#/components/schemas/ProjectID"}}
    LocationFilter: {name: location, in: query, schema: {$ref: "#/components/schemas/Location"}}
    KindFilter: {name: kind, in: query, schema: {$ref: "#/components/schemas/OperationKind"}}
    StateFilter: {name: state, in: query, schema: {$ref: "#/components/schemas/OperationState"}}
    ActorFilter: {name: actor, in: query, schema: {type: string, maxLength: 300}}
    OnBehalfOfFilter:
      name: on_behalf_of
      in: query
      description: Only what a portal did for this person.
      schema: {type: string, maxLength: 254}
    PolicyFilter:
      name: policy
      in: query
      description: Only what this policy sent.
      schema: {$ref: "#/components/schemas/ResourceName"}
    HistorySelector:
      name: selector
      in: query
      description: A label selector in Kubernetes' syntax, for each operation's `labels`. One that has no such field matches no selector.
      schema: {type: string, maxLength: 2000}
    Since:
      name: since
      in: query
      description: Only operations created at or after this time.
      schema: {type: string, format: date-time}
    Until:
      name: until
      in: query
      description: Only operations created before this time.
      schema: {type: string, format: date-time}
    PageSize:
      name: page_size
      in: query
      description: The most items. A page of groups, operations, revisions or rollouts also ends after 2 MiB, so go by `next_page_token`.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    PageToken:
      name: page_token
      in: query
      description: The `next_page_token` of the page before, with the same filters.
      allowEmptyValue: true
      schema: {type: string, maxLength: 1000}
    Wait:
      name: wait
      in: query
      description: Hold the answer until the operation ends, for this long at most. Up to `1h`. A replica that is short of memory answers sooner.
      schema:
        type: string
        pattern: '^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$'
        x-pattern-hint: a duration with its unit, of which h is the largest, such as 30s, 5m or 48h
    RolloutWait:
      name: wait
      in: query
      description: Hold the answer until the rollout ends or waits for a person, for this long at most. Up to `1h`.
      schema: {$ref: "#/components/schemas/Duration"}
    Force:
      name: force
      in: query
      description: |
        Write the body as it is: although it stops VMs from serving (`would_stop_serving`), although its template was rolled
        back (`rolled_back`), over a rollout's template, which takes the group out of that rollout, and over what an
        adoption found and the body leaves out. From an admin who gives a `reason`, it also overrides windows and freezes.
      schema: {type: boolean, default: false}
    Override:
      name: force
      in: query
      description: Go ahead outside a window or in a freeze. It counts only from an admin of the project who gives a `reason`.
      schema: {type: boolean, default: false}
    AllowDataLoss:
      name: allow_data_loss
      in: query
      description: Go ahead although disks or addresses would be deleted or no longer kept, as the plan's `loses` says. Needs `editor`.
      schema: {type: boolean, default: false}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: A repeat with the same key does nothing and gets the first answer, even if the group has been made anew since.
      schema: {type: string, minLength: 1, maxLength: 255}
    PlanToken:
      name: plan_token
      in: query
      description: |
        From the write's preview. The write answers 412 `plan_changed` if it would now do something else, and its operation
        stops before it would disturb more VMs. A repeat with the same token gets the first answer.
      schema: {type: string, minLength: 1, maxLength: 1000}
    Reason:
      name: reason
      in: query
      description: Why. It goes into the history.
      allowEmptyValue: true
      schema: {type: string, maxLength: 1000}
    From:
      name: From
      in: header
      description: |
        The person that the caller acts for, recorded as `on_behalf_of`. A caller whose grant does not allow this gets 403.
        On a server where nobody signs in, the actor is `unverified:` followed by this value; without it, `anonymous`.
      schema: {type: string, maxLength: 254}
    IfMatch:
      name: If-Match
      in: header
      description: Write only if the group or the policy still has this `ETag`; otherwise 412.
      schema: {type: string}
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: "`*`: write only if the group or the policy does not exist; otherwise 412."
      schema: {type: string}

  headers:
    ETag:
      description: Follows the group's `uid` and what users write, not its `status`.
      schema: {type: string}
    Location:
      description: Where to read the operation.
      required: true
      schema: {type: string}

  responses:
    Succeeded:
      description: The operation has succeeded.
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}
    Accepted:
      description: The write is stored, and its operation has not ended.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
        Location: {$ref: "#/components/headers/Location"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Operation"}
          example: {
            id: 01a2ae1c-a8da-7332-bc7f-29ea0269007d, kind: update, project_id: my-project, location: europe-west1-b, name: web, state: pending,
            group_uid: a818ba2d-57e3-45a9-915e-f2a58ae6bdae, generation: 2, actor: "token:portal", reason: more traffic,
            changes: [{field: spec.target_size, from: 2, to: 3}], warnings: [], steps: [], create_time: "2026-03-02T09:30:00Z"}
    NotCarriedOut:
      description: The write is stored, but its operation failed or was superseded. The problem carries it.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example: {type: "about:blank", title: Failed Dependency, status: 424, code: operation_failed, detail: "The resource 'projects/my-project/global/instanceTemplates/web-v9' was not found"}
    Problem:
      description: The request was refused, or could not be served.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    ProjectID:
      type: string
      description: A project's id. Its number is refused, since it would be a second name for the same groups.
      pattern: '^([a-z][-a-z0-9.]{0,61}[a-z0-9]:)?[a-z]([-a-z0-9]{0,61}[a-z0-9])?$'
      x-pattern-hint: a project's id in lower case, such as my-project, not its number
      example: my-project
    Location:
      type: string
      description: A zone for a zonal group, or a region for a regional one.
      pattern: '^[a-z]{2,20}-[a-z]{2,20}[0-9]{1,2}(-[a-z][a-z0-9]{0,4})?$'
      x-pattern-hint: a zone such as europe-west1-b, or a region such as europe-west1
      example: europe-west1-b
    ResourceName:
      type: string
      pattern: '^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$'
      x-pattern-hint: 1 to 63 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen
      example: web
    Labels:
      type: object
      description: For selectors, in Kubernetes' syntax. They stay in migd; `spec.all_instances_config.labels` labels VMs.
      maxProperties: 64
      additionalProperties: {type: string}

    GroupBody:
      type: object
      description: What a PUT takes. `project_id`, `location` and `name` are optional, and must match the path.
      additionalProperties: false
      required: [spec]
      properties:
        project_id: {$ref: "#/components/schemas/ProjectID"}
        location: {$ref: "#/components/schemas/Location"}
        name: {$ref: "#/components/schemas/ResourceName"}
        labels: {$ref: "#/components/schemas/Labels"}
        spec: {$ref: "#/components/schemas/Spec"}
        management: {$ref: "#/components/schemas/Management"}
        uid: &ignored {readOnly: true, description: "Ignored, so that what a GET returns can be PUT back."}
        generation: *ignored
        status: *ignored
        create_time: *ignored
        update_time: *ignored
    Management:
      type: object
      description: How migd treats the group. A field that a PUT leaves out keeps its stored value.
      additionalProperties: false
      properties:
        drift:
          type: string
          description: |
            What to do about changes made outside migd. Under `safe` and `report`, an edit applies only the fields that it
            changes.
            - `repair`: undo them.
            - `safe`: undo those that can be undone without removing or restarting a VM, and report the rest.
            - `report`: show them in `status.drift`.
          enum: [repair, safe, report]
          default: repair
        deletion_protection: {type: boolean, default: false, description: "While true, DELETE answers 409."}
        expire_time:
          type: string
          description: When migd deletes the group, unless it is protected or stateful. A new time must lie ahead, and `never` ends an earlier one.
          pattern: '^(never|2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-](0\d|1[0-4]):[0-5]\d))$'
          x-pattern-hint: a time with its zone, such as 2027-01-31T18:00:00Z, or never
    Generation: {type: integer, format: int64, minimum: 1, example: 3}
    ReasonBody:
      type: object
      additionalProperties: false
      properties:
        reason: &reason {type: string, maxLength: 1000, description: "Why, in place of `?reason=`."}
    AdoptBody:
      type: object
      additionalProperties: false
      properties:
        labels: {$ref: "#/components/schemas/Labels"}
        reason: *reason
    RollbackBody:
      type: object
      additionalProperties: false
      properties:
        generation:
          allOf: [{$ref: "#/components/schemas/Generation"}]
          description: By default the newest one that was applied and differs from today's in what is restored. After a rollback it must be given.
        whole_spec: {type: boolean, default: false, description: "Restore the whole spec, its size too. Labels and `management` stay."}
        force: {type: boolean, default: false, description: "Then bring the VMs up to date, as `apply-updates` does. It overrules `would_stop_serving` too."}
        through_pause: &throughPause
          type: boolean
          default: false
          description: Go back although paused. The pause stays, and all else goes on waiting. Needs the role that could end the pause.
          x-go-type-skip-optional-pointer: true
        reason: *reason
    RolloutResumeBody:
      type: object
      additionalProperties: false
      properties:
        force: {type: boolean, description: "Override the windows and freezes that there are now, until the rollout ends. It needs `admin` and a `reason`.", x-go-type-skip-optional-pointer: true}
        reason: *reason

    RolloutRollbackBody:
      type: object
      additionalProperties: false
      properties:
        through_pause: *throughPause
        reason: *reason
    ScaleBody:
      type: object
      additionalProperties: false
      required: [size, for]
      properties:
        size: {type: integer, minimum: 0, maximum: 4000, description: "The number of VMs. For an autoscaled group, its minimum."}
        for:
          allOf: [{$ref: "#/components/schemas/Duration"}]
          description: How long it holds, from `1m` to `720h`.
        reason: *reason
    InstancesBody:
      type: object
      additionalProperties: false
      required: [instances]
      properties:
        instances:
          type: array
          description: The names of the VMs.
          minItems: 1
          maxItems: 1000
          items: {$ref: "#/components/schemas/ResourceName"}
        reason: *reason
    RollBody:
      type: object
      additionalProperties: false
      properties:
        instances: &instanceNames
          type: array
          description: The names of the VMs, in the order of their turns. Absent means all that are not stopped or suspended.
          minItems: 1
          maxItems: 4000
          items: {$ref: "#/components/schemas/ResourceName"}
        batch: &batch
          type: integer
          description: |
            How many VMs may be down at once. By default `max_unavailable`, if that is above Compute's default. If not, stateful
            VMs go one at a time, and no batch is the whole of a group of two or more.
          minimum: 1
          maximum: 4000
          x-go-type-skip-optional-pointer: true
        reason: *reason
    ApplyUpdatesBody:
      type: object
      description: The two actions are by default `NONE` and `REPLACE`. If more is needed than allowed, the operation fails.
      additionalProperties: false
      properties:
        instances: *instanceNames
        batch: *batch
        minimal_action: {$ref: "#/components/schemas/VMAction"}
        most_disruptive_action: {$ref: "#/components/schemas/VMAction"}
        reason: *reason

    Spec:
      type: object
      description: |
        The group as it should be, in the words of Cloud Foundation Fabric's `compute-mig` Terraform module. It reads
        back as written. Absent means removed, unless the field says otherwise. Give `instance_template` or `template`.
      x-at-least: instance_template or template
      additionalProperties: false
      properties:
        project_id: {$ref: "#/components/schemas/ProjectID"}
        location: {$ref: "#/components/schemas/Location"}
        name: {$ref: "#/components/schemas/ResourceName"}
        instance_template:
          type: string
          description: A global or regional template, as a URL, `projects/...`, `global/...`, `regions/...` or a bare name.
          x-go-type-skip-optional-pointer: true
        template: {$ref: "#/components/schemas/Template"}
        default_version_name:
          type: string
          description: The name of the version that `instance_template` makes. Under `PROACTIVE`, renaming it rolls the VMs.
          maxLength: 63
          default: default
        versions:
          type: object
          description: A canary, by name. Compute allows one beside the default version.
          additionalProperties: {$ref: "#/components/schemas/Version"}
        description:
          type: string
          description: Set on the group and its autoscaler.
          maxLength: 2048
          default: Managed by migd.
        base_instance_name:
          type: string
          description: The start of each VM's name; by default the group's name. Fixed at creation; absent leaves it.
          pattern: '^[a-z]([-a-z0-9]{0,57}|[-a-z0-9]{0,51}-#{1,10}(\[[0-9]{1,10}\])?)$'
          x-pattern-hint: "up to 58 lower-case letters, digits and hyphens, starting with a letter; it may end in -### for numbered VMs"
        target_size:
          type: integer
          description: |
            The number of running VMs, named ones included. Beside an autoscaler that is not `OFF` it is only the
            starting size. Absent leaves the size alone; a new group then starts at the autoscaler's minimum, the number
            of named VMs, or 0.
          minimum: 0
          maximum: 4000
        target_size_policy:
          type: string
          description: "`BULK` makes all the VMs together or none. A new group is `INDIVIDUAL`. Fixed at creation; absent leaves it."
          enum: [INDIVIDUAL, BULK]
        workload_policy:
          type: string
          description: A resource policy in the group's region, or empty for none. It changes only while there are no VMs. Absent leaves it.
        named_ports:
          type: object
          description: Port numbers by name, for load balancers.
          additionalProperties: {type: integer, minimum: 1, maximum: 65535}
        target_pools:
          type: array
          description: Target pools in the group's region that the VMs join.
          items: {type: string}
        backends:
          type: array
          description: Backend services that the group is a backend of. Their other backends are left as they are.
          maxItems: 50
          items: {$ref: "#/components/schemas/Backend"}
        all_instances_config: {$ref: "#/components/schemas/AllInstancesConfig"}
        distribution_policy: {$ref: "#/components/schemas/DistributionPolicy"}
        update_policy: {$ref: "#/components/schemas/UpdatePolicy"}
        auto_healing_policies: {$ref: "#/components/schemas/AutoHealing"}
        health_check_config: {$ref: "#/components/schemas/HealthCheck"}
        autoscaler_config: {$ref: "#/components/schemas/Autoscaler"}
        stateful_disks:
          type: object
          description: Disks that outlive a VM's repair or update, by device name. `true` deletes the disk with its VM; `false` keeps it, and so does `null` in a PUT.
          additionalProperties: &deleteWithVM {type: boolean, x-null-means: false}
        stateful_internal_ips:
          type: object
          description: Internal addresses to preserve, by interface name, with values as in `stateful_disks`.
          additionalProperties: *deleteWithVM
        stateful_external_ips:
          type: object
          description: External addresses to preserve, by interface name, with values as in `stateful_disks`.
          additionalProperties: *deleteWithVM
        stateful_config:
          type: object
          description: Named VMs, created if missing. Removing an entry keeps the VM.
          additionalProperties: {$ref: "#/components/schemas/InstanceConfig"}
        instance_lifecycle_policy: {$ref: "#/components/schemas/LifecyclePolicy"}
        instance_flexibility_policy_selections:
          type: object
          description: Machine types to choose from, by a name of your own. Regional groups only.
          additionalProperties: {$ref: "#/components/schemas/InstanceSelection"}
        standby_policy: {$ref: "#/components/schemas/StandbyPolicy"}
        target_stopped_size: {type: integer, minimum: 0, maximum: 4000, default: 0, description: "Stopped VMs to keep, beyond `target_size`."}
        target_suspended_size: {type: integer, minimum: 0, maximum: 4000, default: 0, description: "Suspended VMs to keep, beyond `target_size`."}
        list_managed_instances_results:
          type: string
          description: "`PAGINATED` doubles the size limit of 1,000 VMs in a zone or 2,000 in a region."
          enum: [PAGELESS, PAGINATED]
          default: PAGELESS
        wait_for_instances: {$ref: "#/components/schemas/WaitForInstances"}
    Size:
      type: object
      description: A number of VMs. Give one of the two fields.
      additionalProperties: false
      properties:
        fixed: {type: integer, minimum: 0, maximum: 2147483647}
        percent: {type: integer, minimum: 0, maximum: 100}
    Version:
      type: object
      additionalProperties: false
      description: Give `instance_template` or `template`.
      required: [target_size]
      properties:
        instance_template: {type: string, description: In the same forms as the spec's own., x-go-type-skip-optional-pointer: true}
        template: {$ref: "#/components/schemas/Template"}
        target_size: {$ref: "#/components/schemas/Size"}
    Template:
      type: object
      description: |
        What a VM is: its machine type, disks, networks and metadata. migd makes an instance template of it, named by a hash
        of its content, keeps the last few that the group has left, and deletes older ones once they are unused.
        It needs `machine_type`, `boot_disk` and `network_interfaces`, unless `properties` has them or it is a copy.
      additionalProperties: false
      properties:
        properties: {$ref: "#/components/schemas/InstanceProperties"}
        from:
          type: string
          description: An instance template to copy. Only `image` may stand beside it.
          minLength: 1
          x-go-type-skip-optional-pointer: true
        image:
          type: string
          description: The copy's boot image, or a family.
          minLength: 1
          x-go-type-skip-optional-pointer: true
        machine_type: {type: string, pattern: "^[a-z][-a-z0-9]{1,62}$", x-pattern-hint: a machine type's name such as e2-small, example: e2-small, x-go-type-skip-optional-pointer: true}
        boot_disk:
          allOf: [{$ref: "#/components/schemas/BootDisk"}]
          x-go-type-skip-optional-pointer: true
          x-omitzero: true
          x-omitempty: false
        attached_disks: {type: array, maxItems: 127, items: {$ref: "#/components/schemas/AttachedDisk"}}
        network_interfaces: {type: array, minItems: 1, maxItems: 10, items: {$ref: "#/components/schemas/NetworkInterface"}}
        tags: {type: array, description: Network tags., maxItems: 64, items: {$ref: "#/components/schemas/ResourceName"}}
        labels: {type: object, maxProperties: 64, additionalProperties: {type: string}}
        metadata: {type: object, description: "Values arrive byte for byte, such as a cloud-config in `user-data`.", additionalProperties: {type: string}}
        service_account:
          type: string
          description: The account that the VMs act as, or `default` for the project's. Absent means none.
          pattern: '^(default|[-a-z0-9._]+@[-a-z0-9.]+)$'
          x-pattern-hint: a service account's e-mail address in lower case, or default
        service_account_scopes:
          type: array
          description: As URLs, their last part, or gcloud's aliases such as `storage-rw`. By default `cloud-platform`, which leaves it to the account's roles.
          items: {type: string, pattern: '^(https://www\.googleapis\.com/auth/)?[a-z][-a-z0-9._]*$', x-pattern-hint: a scope such as cloud-platform or https://www.googleapis.com/auth/logging.write}
        options: {$ref: "#/components/schemas/TemplateOptions"}
        shielded_config: {$ref: "#/components/schemas/ShieldedConfig"}
        guest_accelerators: {type: array, items: {$ref: "#/components/schemas/Accelerator"}}
    BootDisk:
      type: object
      description: Its device name is `persistent-disk-0`.
      additionalProperties: false
      properties:
        image:
          type: string
          x-go-type-skip-optional-pointer: true
          x-omitempty: false
          description: |
            An image, or a family as `projects/P/global/images/family/F`. A family is resolved whenever the template
            changes, and not in between.
          example: projects/cos-cloud/global/images/family/cos-stable
        type: &diskType {type: string, pattern: "^[a-z][-a-z0-9]{1,62}$", x-pattern-hint: a disk type's name such as pd-balanced, description: By default Compute's choice for the machine type.}
        size: {type: integer, minimum: 1, maximum: 65536, description: In GB. By default the image's.}
    AttachedDisk:
      type: object
      description: A new disk for each VM, with `size` or the type `local-ssd`, or an existing one that all VMs read, with `source`.
      additionalProperties: false
      required: [name]
      properties:
        name:
          allOf: [{$ref: "#/components/schemas/ResourceName"}]
          description: The device name, which `stateful_disks` refers to.
        size: {type: integer, minimum: 1, maximum: 65536, description: In GB.}
        source: {type: string, description: "A disk in the group's zone, by name, or a regional one as `regions/R/disks/NAME`."}
        source_type: {type: string, enum: [attach], description: What `source` means anyway.}
        options: {$ref: "#/components/schemas/DiskOptions"}
    DiskOptions:
      type: object
      additionalProperties: false
      properties:
        mode: {type: string, enum: [READ_WRITE, READ_ONLY], description: "`READ_WRITE` for a new disk, and `READ_ONLY` for an existing one."}
        type: *diskType
    NetworkInterface:
      type: object
      description: With neither `network` nor `subnetwork`, the network `default`.
      additionalProperties: false
      properties:
        network: {type: string}
        subnetwork: {type: string, description: In the group's region.}
        nat: {type: boolean, default: false, description: Give each VM an external address.}
    TemplateOptions:
      type: object
      additionalProperties: false
      properties:
        spot: {type: boolean, default: false, description: "Spot VMs, which Compute may stop at any time."}
    ShieldedConfig:
      type: object
      additionalProperties: false
      properties:
        enable_secure_boot: {type: boolean, default: false}
        enable_vtpm: {type: boolean, default: true}
        enable_integrity_monitoring: {type: boolean, default: true}
    Accelerator:
      type: object
      additionalProperties: false
      required: [type, count]
      properties:
        type: {type: string, pattern: "^[a-z][-a-z0-9]{1,62}$", x-pattern-hint: an accelerator type's name such as nvidia-tesla-t4}
        count: {type: integer, minimum: 1, maximum: 16}
    Backend:
      type: object
      additionalProperties: false
      required: [service]
      properties:
        service: {type: string, description: "An existing backend service: a global one by name, or `regions/R/backendServices/NAME`."}
        balancing_mode:
          type: string
          description: By default `CONNECTION` for a passthrough load balancer, which takes no scaler and no limit, and otherwise `UTILIZATION`.
          enum: [UTILIZATION, RATE, CONNECTION, IN_FLIGHT, CUSTOM_METRICS]
        capacity_scaler: {type: number, format: double, minimum: 0, maximum: 1, default: 1, description: "0 drains the group; otherwise at least 0.1."}
        max_utilization: {type: number, format: double, minimum: 0, maximum: 1, description: For `UTILIZATION`. By default 0.8.}
        max_rate: {type: integer, minimum: 0, maximum: 2147483647, description: Requests a second for the group.}
        max_rate_per_instance: {type: number, format: double, minimum: 0, maximum: 1000000000}
        max_connections: {type: integer, minimum: 0, maximum: 2147483647}
        max_connections_per_instance: {type: integer, minimum: 0, maximum: 2147483647}
        max_in_flight_requests: &inFlight
          type: integer
          description: Absent leaves it, unless the mode changes or the other in-flight limit is given.
          minimum: 0
          maximum: 2147483647
        max_in_flight_requests_per_instance: *inFlight
        custom_metrics:
          type: array
          description: What the VMs report of their load, for `CUSTOM_METRICS`. Absent leaves them, and an empty list removes them.
          items: {$ref: "#/components/schemas/BackendMetric"}
          x-go-type-skip-optional-pointer: false
        traffic_duration: {type: string, enum: [SHORT, LONG], description: How long requests take. Absent leaves it.}
        preference: {type: string, enum: [DEFAULT, PREFERRED], description: "`PREFERRED` backends are filled before the others. Absent leaves it."}
        failover: {type: boolean, description: Makes the group a failover backend of a passthrough load balancer. Absent leaves it.}
        description: {type: string, maxLength: 2048, description: Absent leaves it.}
    BackendMetric:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name:
          type: string
          pattern: '^[a-z]([-_.a-z0-9]{0,62}[a-z0-9])?$'
          x-pattern-hint: "up to 64 lower-case letters, digits, hyphens, underscores and dots, such as orca.named_metrics.queue"
        max_utilization: {type: number, format: double, minimum: 0, maximum: 1}
        dry_run: {type: boolean, default: false, description: "Report the metric, and do not balance by it."}
    AllInstancesConfig:
      type: object
      description: Set on every VM, over what its template says.
      additionalProperties: false
      properties:
        labels: {type: object, additionalProperties: {type: string}}
        metadata: {type: object, additionalProperties: {type: string}}
        expose_host_topology: {type: boolean, description: Show each VM a hash of its physical host's id. Absent leaves it.}
    DistributionPolicy:
      type: object
      description: Regional groups only.
      additionalProperties: false
      properties:
        target_shape: {type: string, enum: [EVEN, BALANCED, ANY, ANY_SINGLE_ZONE], default: EVEN}
        zones:
          type: array
          description: Fixed at creation. Absent lets Compute choose, and leaves what it chose.
          items: {type: string}
    VMAction:
      type: string
      description: What may be done to a VM to bring it up to date, from least to most disruptive.
      enum: [NONE, REFRESH, RESTART, REPLACE]
    UpdatePolicy:
      type: object
      description: How running VMs take up a change. Absent means `OPPORTUNISTIC`, with Compute's defaults.
      additionalProperties: false
      required: [type, minimal_action]
      properties:
        type:
          type: string
          description: "`PROACTIVE` rolls the VMs at once. `OPPORTUNISTIC` leaves running VMs alone."
          enum: [OPPORTUNISTIC, PROACTIVE]
        minimal_action: {$ref: "#/components/schemas/VMAction"}
        most_disruptive_action: &mostDisruptive
          allOf: [{$ref: "#/components/schemas/VMAction"}]
          description: The most that may be done to a VM. Also accepted as `most_disruptive_allowed_action`.
          x-aliases: [most_disruptive_allowed_action]
        max_surge: {$ref: "#/components/schemas/Size"}
        max_unavailable: {$ref: "#/components/schemas/Size"}
        min_ready_sec: {type: integer, minimum: 0, maximum: 3600, default: 0, description: How long a new VM must be up before the rollout goes on.}
        replacement_method:
          type: string
          description: By default `SUBSTITUTE`, or `RECREATE` for a stateful group that states no surge. `RECREATE` keeps VM names and has no surge.
          enum: [SUBSTITUTE, RECREATE]
        regional_redistribution_type:
          type: string
          description: By default `PROACTIVE`, or `NONE` where state or the target shape needs it.
          enum: [PROACTIVE, NONE]
    AutoHealing:
      type: object
      description: Recreate VMs that fail a health check.
      additionalProperties: false
      required: [initial_delay_sec]
      properties:
        initial_delay_sec: {type: integer, minimum: 0, maximum: 3600, description: How long a new VM may take to become healthy.}
        health_check: {type: string, description: An existing health check. Absent uses the one from `health_check_config`.}
    HealthCheck:
      type: object
      description: A global health check that migd makes and owns. Give exactly one protocol.
      additionalProperties: false
      properties:
        name:
          allOf: [{$ref: "#/components/schemas/ResourceName"}]
          description: By default the group's name and location. Absent leaves the name that the check has.
        description: {type: string, maxLength: 2048}
        enable_logging: {type: boolean, default: false}
        check_interval_sec: {type: integer, minimum: 1, maximum: 300, default: 5}
        timeout_sec: {type: integer, minimum: 1, maximum: 300, default: 5, description: At most `check_interval_sec`.}
        healthy_threshold: {type: integer, minimum: 1, maximum: 10, default: 2}
        unhealthy_threshold: {type: integer, minimum: 1, maximum: 10, default: 2}
        http: {$ref: "#/components/schemas/HTTPProbe"}
        https: {$ref: "#/components/schemas/HTTPProbe"}
        http2: {$ref: "#/components/schemas/HTTPProbe"}
        tcp: {$ref: "#/components/schemas/TCPProbe"}
        ssl: {$ref: "#/components/schemas/TCPProbe"}
        grpc: {$ref: "#/components/schemas/GRPCProbe"}
        grpc_tls: {$ref: "#/components/schemas/GRPCTLSProbe"}
        source_regions:
          type: array
          description: Three regions to probe from, or none. Neither autohealing nor a backend service can use such a check. Absent leaves them.
          items: {$ref: "#/components/schemas/ResourceName"}
          x-go-type-skip-optional-pointer: false
    HTTPProbe:
      type: object
      additionalProperties: false
      properties:
        host: {type: string}
        port: &port {type: integer, minimum: 1, maximum: 65535, description: "By default 80 for `http` and `tcp`, and 443 for `https`, `http2` and `ssl`."}
        port_name: &portName {type: string}
        port_specification: &portSpecification {type: string, enum: [USE_FIXED_PORT, USE_NAMED_PORT, USE_SERVING_PORT]}
        proxy_header: &proxyHeader {type: string, enum: [NONE, PROXY_V1], default: NONE}
        request_path: {type: string, default: /, pattern: "^/", x-pattern-hint: "a path that starts with /, such as /healthz"}
        response: {type: string, description: Text that the start of the answer must contain.}
    TCPProbe:
      type: object
      additionalProperties: false
      properties:
        port: *port
        port_name: *portName
        port_specification: *portSpecification
        proxy_header: *proxyHeader
        request: {type: string, description: Text to send once connected.}
        response: {type: string, description: Text that the answer must start with.}
    GRPCProbe:
      type: object
      additionalProperties: false
      properties:
        port: {type: integer, minimum: 1, maximum: 65535}
        port_name: *portName
        port_specification: *portSpecification
        service_name: {type: string}
    GRPCTLSProbe:
      type: object
      additionalProperties: false
      properties:
        port: {type: integer, minimum: 1, maximum: 65535}
        port_specification: {type: string, enum: [USE_FIXED_PORT, USE_SERVING_PORT]}
        service_name: {type: string}
    Autoscaler:
      type: object
      description: An autoscaler that migd makes and owns. With no signal it scales on CPU at 0.6.
      additionalProperties: false
      required: [min_replicas, max_replicas]
      properties:
        min_replicas: &count {type: integer, minimum: 0, maximum: 2147483647}
        max_replicas: *count
        description: {type: string, maxLength: 2048, description: By default the group's.}
        cooldown_period: {type: integer, minimum: 0, maximum: 2147483647, default: 60, description: Seconds before a new VM's load counts.}
        stabilization_period_sec:
          type: integer
          description: How long the load must stay low before the group shrinks. A new autoscaler has 600. Absent leaves it.
          minimum: 0
          maximum: 3600
        mode:
          type: string
          description: "`ONLY_UP` is another spelling of `ONLY_SCALE_OUT`."
          enum: ["ON", "OFF", ONLY_SCALE_OUT, ONLY_UP]
          default: "ON"
        scaling_control: {$ref: "#/components/schemas/ScalingControl"}
        scaling_signals: {$ref: "#/components/schemas/ScalingSignals"}
    ScalingControl:
      type: object
      description: Limits how fast the group shrinks. `down` is the older name of `in`.
      additionalProperties: false
      properties:
        in: {$ref: "#/components/schemas/ScaleLimit"}
        down: {$ref: "#/components/schemas/ScaleLimit"}
    ScaleLimit:
      type: object
      description: At most this many VMs, or this share of them, go within the window.
      additionalProperties: false
      properties:
        max_replicas_fixed: *count
        max_replicas_percent: {type: integer, minimum: 0, maximum: 100}
        time_window_sec: {type: integer, minimum: 60, maximum: 3600}
    ScalingSignals:
      type: object
      additionalProperties: false
      properties:
        cpu_utilization: {$ref: "#/components/schemas/CPUSignal"}
        load_balancing_utilization: {$ref: "#/components/schemas/LoadBalancingSignal"}
        metrics: {type: array, items: {$ref: "#/components/schemas/MetricSignal"}}
        schedules: {type: array, maxItems: 128, items: {$ref: "#/components/schemas/Schedule"}}
    CPUSignal:
      type: object
      additionalProperties: false
      required: [target]
      properties:
        target: {type: number, format: double, minimum: 0, exclusiveMinimum: true, maximum: 1, description: "A fraction: 0.65 is 65%."}
        optimize_availability: {type: boolean, default: false, description: Scale out ahead of predicted load.}
    LoadBalancingSignal:
      type: object
      additionalProperties: false
      required: [target]
      properties:
        target: {type: number, format: double, minimum: 0, exclusiveMinimum: true, description: A fraction of the backend's capacity.}
    MetricSignal:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, minLength: 1, description: A Cloud Monitoring metric.}
        type: {type: string, enum: [GAUGE, DELTA_PER_SECOND, DELTA_PER_MINUTE]}
        target_value: {type: number, format: double, minimum: 0, exclusiveMinimum: true}
        single_instance_assignment: {type: number, format: double, minimum: 0, exclusiveMinimum: true, description: The work that one VM can take.}
        time_series_filter: {type: string, description: "`resource.type = gce_instance` is the same as none."}
    Schedule:
      type: object
      additionalProperties: false
      required: [name, cron_schedule, duration_sec, min_required_replicas]
      properties:
        name: {$ref: "#/components/schemas/ResourceName"}
        cron_schedule: {type: string, description: "Five cron fields, and optionally a year."}
        duration_sec: {type: integer, minimum: 300, maximum: 2147483647}
        min_required_replicas: *count
        timezone: {type: string, default: UTC, description: "An IANA name, such as `Europe/Paris`."}
        description: {type: string, maxLength: 2048}
        disabled: {type: boolean, default: false}
    InstanceConfig:
      type: object
      description: |
        A named VM. The two actions, by default `NONE` and `REPLACE`, govern how a change of its state is applied. If
        more is needed than allowed, the operation fails; migd never escalates.
      additionalProperties: false
      properties:
        minimal_action: {$ref: "#/components/schemas/VMAction"}
        most_disruptive_action: *mostDisruptive
        remove_state_on_destroy:
          type: boolean
          default: false
          description: When this entry is removed, take the state off the VM at once. Otherwise it goes at the VM's next update.
        preserved_state: {$ref: "#/components/schemas/PreservedState"}
    PreservedState:
      type: object
      additionalProperties: false
      properties:
        metadata: {type: object, additionalProperties: {type: string}}
        disks: {type: object, description: By device name., additionalProperties: {$ref: "#/components/schemas/PreservedDisk"}}
        internal_ips: &preservedIPs {type: object, description: By interface name., additionalProperties: {$ref: "#/components/schemas/PreservedIP"}}
        external_ips: *preservedIPs
    PreservedDisk:
      type: object
      additionalProperties: false
      required: [source]
      properties:
        source: {type: string, description: "An existing disk. A bare name means the group's zone, so a regional group needs `zones/ZONE/disks/NAME`."}
        read_only: {type: boolean, default: false}
        delete_on_instance_deletion: {type: boolean, default: false}
    PreservedIP:
      type: object
      description: Give `address` or `literal`.
      additionalProperties: false
      properties:
        address: {type: string, description: A reserved address in the group's region.}
        literal: {type: string, description: An IP address.}
        delete_on_instance_deletion: {type: boolean, default: false}
    LifecyclePolicy:
      type: object
      description: What happens to a VM that fails.
      additionalProperties: false
      properties:
        default_action_on_failure: {type: string, enum: [REPAIR, DO_NOTHING], default: REPAIR}
        on_failed_health_check: {type: string, enum: [DEFAULT_ACTION, REPAIR, DO_NOTHING], default: DEFAULT_ACTION}
        on_repair: {$ref: "#/components/schemas/OnRepair"}
    OnRepair:
      type: object
      additionalProperties: false
      properties:
        force_update: {type: string, enum: ["YES", "NO"], default: "NO", description: Bring a VM up to date when it is repaired.}
        allow_changing_zone: {type: string, enum: ["YES", "NO"], default: "NO", description: "`YES` is for regional groups only."}
    InstanceSelection:
      type: object
      additionalProperties: false
      required: [rank, machine_types]
      properties:
        rank: {type: integer, minimum: 0, maximum: 2147483647, description: Lower is preferred.}
        machine_types: {type: array, minItems: 1, items: {type: string, minLength: 1}}
        min_cpu_platform: {type: string, description: "Such as `Intel Ice Lake`, or empty for none. Absent leaves it."}
    StandbyPolicy:
      type: object
      description: How stopped and suspended VMs are used.
      additionalProperties: false
      properties:
        mode: {type: string, enum: [MANUAL, SCALE_OUT_POOL], default: MANUAL}
        initial_delay_sec: {type: integer, minimum: 0, maximum: 3600, default: 0, description: How long a new VM runs before it is stopped or suspended.}
    WaitForInstances:
      type: object
      description: Makes an operation wait for the VMs. Without it, the operation succeeds once Compute has taken every change.
      additionalProperties: false
      required: [enabled]
      properties:
        enabled: {type: boolean}
        status:
          type: string
          description: "`STABLE`: every VM is up and healthy. `UPDATED`: and runs what the spec says."
          enum: [STABLE, UPDATED]
          default: STABLE
        timeout_sec: {type: integer, minimum: 1, maximum: 86400, default: 900, description: "After this long the operation fails, with the VMs' errors."}

    Group:
      type: object
      required: [project_id, location, name, uid, generation, labels, spec, management, status, create_time, update_time]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        uid: {type: string, format: uuid, description: Tells this group from earlier ones of the same name.}
        generation: {type: integer, format: int64, description: Rises with each write that changes something.}
        labels: {$ref: "#/components/schemas/Labels"}
        spec: {$ref: "#/components/schemas/Spec"}
        management: {$ref: "#/components/schemas/Management"}
        status: {$ref: "#/components/schemas/Status"}
        create_time: {type: string, format: date-time}
        update_time: {type: string, format: date-time}
      example: &aGroup {
        project_id: my-project, location: europe-west1-b, name: web, uid: a818ba2d-57e3-45a9-915e-f2a58ae6bdae, generation: 2,
        labels: {team: maps}, spec: {instance_template: web-v1, target_size: 3}, management: {drift: repair, deletion_protection: false},
        status: {phase: ready, reason: ready, message: 3 of 3 VMs are ready., observed_generation: 2, applied_generation: 2, drift: []},
        create_time: "2026-03-02T09:00:00Z", update_time: "2026-03-02T09:30:00Z"}
    GroupList:
      type: object
      required: [groups, next_page_token]
      properties:
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
        next_page_token: &nextPageToken {type: string, description: Empty on the last page.}
      example: {groups: [*aGroup], next_page_token: ""}
    GroupCounts:
      type: object
      description: A count of 0 is left out.
      required: [total, phases, projects, locations]
      properties:
        total: {type: integer}
        phases: {type: object, additionalProperties: {type: integer}}
        projects: {type: object, additionalProperties: {type: integer}}
        locations: {type: object, additionalProperties: {type: integer}}
      example: {total: 3, phases: {ready: 2, drifted: 1}, projects: {my-project: 3}, locations: {europe-west1-b: 3}}
    Phase:
      type: string
      description: |
        - `pending`: stored, and not yet looked at.
        - `reconciling`: Compute is being changed, or VMs are on their way.
        - `ready`: Compute matches the spec, and the VMs are up.
        - `degraded`: Compute matches the spec, but VMs or the autoscaler have errors.
        - `drifted`: Compute differs from the spec, and migd is leaving it so.
        - `failed`: the spec could not be applied. migd tries again slowly.
        - `paused`: the group itself is paused, or writes to it wait for a wider pause to end.
        - `parked`: the group is kept at zero VMs.
        - `deleting`: the record stays until Compute has confirmed.
      enum: [pending, reconciling, ready, degraded, drifted, failed, paused, parked, deleting]
    Status:
      type: object
      description: Is my change live, and if not, why?
      required: [phase, reason, message, observed_generation, applied_generation, drift]
      properties:
        phase: {$ref: "#/components/schemas/Phase"}
        reason: {type: string, description: "A stable word for programs, such as `quota_exceeded`."}
        message: {type: string, description: A sentence for people.}
        observed_generation: {type: integer, format: int64, description: The last generation that the reconciler has looked at.}
        applied_generation: {type: integer, format: int64, description: The last generation that Compute has taken whole.}
        observe_time: {type: string, format: date-time, description: When Compute was last seen to be as this status says.}
        sweep_error: {type: string, description: "Why the project could not be checked for drift, if its last sweep failed."}
        paused: {$ref: "#/components/schemas/Pause"}
        parked: {$ref: "#/components/schemas/Park"}
        waits: {$ref: "#/components/schemas/Hold"}
        scaled: {$ref: "#/components/schemas/Scale"}
        drained: {$ref: "#/components/schemas/Drain"}
        expiry: {$ref: "#/components/schemas/Expiry"}
        rollout: {type: string, format: uuid, description: The rollout that the group is in.}
        drift: {type: array, items: {$ref: "#/components/schemas/Drift"}}
        templates: {type: array, description: What each `template` in the spec has become., items: {$ref: "#/components/schemas/TemplateStatus"}}
        instances: {$ref: "#/components/schemas/InstanceSummary"}
        group_manager: {$ref: "#/components/schemas/GroupManagerStatus"}
        autoscaler: {$ref: "#/components/schemas/AutoscalerStatus"}
        health_check: {$ref: "#/components/schemas/HealthCheckStatus"}
    Drift:
      type: object
      description: A field that was changed outside migd and is not yet repaired. A side that is absent is left out.
      required: [field]
      properties:
        field: {type: string, example: spec.target_size}
        wanted: {}
        seen: {}
        changed_by:
          type: string
          description: The account that changed it. Absent unless Compute's operations point to one account.
          x-go-type-skip-optional-pointer: true
        change_time: {type: string, format: date-time, description: "When, by Compute's clock. Absent unless they point to one operation."}
    TemplateStatus:
      type: object
      required: [version, instance_template, image]
      properties:
        version: {type: string, description: The version's name in the spec.}
        instance_template: {type: string}
        image: {type: string, description: The very image. Never a family.}
        flaw:
          type: string
          description: What is wrong with an instance template that an earlier migd made. The group's next template corrects it.
          x-go-type-skip-optional-pointer: true
    ImageList:
      type: object
      required: [images, vms, group_count, omitted_vms, truncated]
      properties:
        images: {type: array, description: "At most 500, those with the most VMs first.", items: {$ref: "#/components/schemas/ImageUse"}}
        vms: {type: integer, description: All VMs of the groups.}
        group_count: {type: integer}
        truncated: {type: boolean, description: The groups have more images than are listed. Narrow the filters to see the others.}
        omitted_vms: {type: integer, description: The VMs on those.}
      example: {vms: 3, group_count: 1, truncated: false, omitted_vms: 0, images: [{image: projects/my-project/global/images/app-v1,
        state: active, create_time: "2026-03-02T09:30:00Z", family: projects/my-project/global/images/family/app, behind: true,
        newest: projects/my-project/global/images/app-v2, vms: 3, group_count: 1, projects: {my-project: 3}, locations: {europe-west1-b: 3},
        groups: [{project_id: my-project, location: europe-west1-b, name: web, vms: 3}]}]}
    ImageUse:
      type: object
      required: [image, state, behind, vms, group_count, projects, locations, groups]
      properties:
        image: {type: string, description: "The image, or the family that a template names. Empty where it is not known, and `detail` says why."}
        state: {$ref: "#/components/schemas/ImageState"}
        detail: {type: string, description: "What could not be learnt, and why.", x-go-type-skip-optional-pointer: true}
        create_time: {type: string, format: date-time}
        replacement: {type: string, description: What its publisher advises in its place., x-go-type-skip-optional-pointer: true}
        family: {type: string, x-go-type-skip-optional-pointer: true}
        newest: {type: string, description: The image that the family gives now., x-go-type-skip-optional-pointer: true}
        behind: {type: boolean, description: The family is known to give a later image.}
        vms: {type: integer, description: "0 if only a template has it, as in a parked group."}
        group_count: {type: integer}
        projects: {type: object, description: "VMs by project, for the first 100 projects.", additionalProperties: {type: integer}}
        locations: {type: object, description: VMs by their group's zone or region., additionalProperties: {type: integer}}
        groups: {type: array, description: The 20 groups with the most VMs on it., items: {$ref: "#/components/schemas/ImageGroup"}}
    ImageState:
      type: string
      description: >-
        `deleted` is also an image that Compute no longer has. With `unpinned` the template names a family, so each VM has what that gave
        when the VM was made. With `unknown`, the image or the template could not be read.
      enum: [active, deprecated, obsolete, deleted, unpinned, unknown]
    ImageGroup:
      type: object
      required: [project_id, location, name, vms]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        vms: {type: integer}
    LiveTemplates:
      type: object
      required: [templates]
      properties:
        templates: {type: array, items: {$ref: "#/components/schemas/LiveTemplate"}}
      example: {templates: [{instance_template: projects/my-project/global/instanceTemplates/web-v1,
        template: {machine_type: e2-small, boot_disk: {image: app-v1}, network_interfaces: [{network: default}]}}]}
    LiveTemplate:
      type: object
      required: [instance_template]
      properties:
        instance_template: {type: string}
        template: {$ref: "#/components/schemas/Template"}
        obstacle:
          type: string
          description: Why there is no `template`, such as a field that this migd does not know.
          x-go-type-skip-optional-pointer: true
    InstanceSummary:
      type: object
      required: [total, ready, stable, up_to_date, actions, templates, errors]
      properties:
        total: {type: integer}
        ready: {type: integer, description: "Running with nothing left to do, and healthy if there is a check."}
        serving: {type: integer, description: "Ready, and healthy in each of the group's backend services. Absent for a group that is in none."}
        stable: {type: boolean, description: Compute has no VM action running or scheduled.}
        up_to_date: {type: boolean, description: Every VM runs what the spec says.}
        actions: {type: object, description: "VMs by what Compute is doing to them, such as `creating`. While the reason is `vms_unhealthy`, those that autohealing recreates or verifies are under `repairing`.", additionalProperties: {type: integer}}
        templates:
          type: array
          description: Every template that the group or one of its VMs uses. One that is not listed is safe to delete, as far as this group goes.
          items: {type: string}
        by_template:
          type: array
          description: The VMs by the template that they run. Present when they were listed, as they always are while a rollout moves them.
          items: {$ref: "#/components/schemas/TemplateCount"}
        errors: {type: array, items: {$ref: "#/components/schemas/InstanceError"}}
    TemplateCount:
      type: object
      required: [instance_template, total, ready, unhealthy]
      properties:
        instance_template: {type: string}
        total: {type: integer}
        ready: {type: integer, description: "Behind a load balancer, only those that it finds healthy."}
        unhealthy: {type: integer, description: "Failing their health check, or that of a load balancer."}
    InstanceError:
      type: object
      required: [code, message, count]
      properties:
        code: {type: string, example: QUOTA_EXCEEDED}
        message: {type: string, description: Compute's words for one of the VMs.}
        count: {type: integer, description: How many VMs have this error.}
    GroupManagerStatus:
      type: object
      required: [name, id, self_link, instance_group, target_size, base_instance_name]
      properties:
        name: {type: string}
        id: {type: string}
        self_link: {type: string}
        instance_group: {type: string, description: What a backend service refers to.}
        target_size: {type: integer}
        base_instance_name: {type: string}
        zones: {type: array, items: {type: string}}
    AutoscalerStatus:
      type: object
      required: [name, id, self_link, owned, state, details]
      properties:
        name: {type: string}
        id: {type: string}
        self_link: {type: string}
        owned: {type: boolean, description: False if someone else attached it. migd then leaves it alone.}
        state: {type: string, description: "Compute's word: `PENDING`, `ACTIVE`, `ERROR` or `DELETING`."}
        details: {type: array, items: {$ref: "#/components/schemas/Error"}}
    HealthCheckStatus:
      type: object
      required: [name, id, self_link]
      properties:
        name: {type: string}
        id: {type: string}
        self_link: {type: string}
    Instance:
      type: object
      required: [name, zone, status, current_action, version, instance_template, named, errors]
      properties:
        name: {type: string}
        zone: {type: string}
        id: {type: string}
        self_link: {type: string}
        status: {type: string, description: "Compute's word, such as `RUNNING`. Empty while the VM does not exist."}
        current_action: {type: string, description: "Compute's word, such as `NONE` or `CREATING`."}
        health: {type: string, description: "Compute's word, such as `HEALTHY`. Absent without autohealing."}
        version: {type: string}
        instance_template: {type: string}
        named: {type: boolean, description: Whether `stateful_config` names it.}
        disks: {type: array, description: Its stateful disks., items: {$ref: "#/components/schemas/Kept"}}
        addresses: {type: array, description: Its stateful addresses., items: {$ref: "#/components/schemas/Kept"}}
        errors: {type: array, items: {$ref: "#/components/schemas/Error"}}
    InstanceList:
      type: object
      required: [instances, next_page_token]
      properties:
        instances: {type: array, items: {$ref: "#/components/schemas/Instance"}}
        next_page_token: *nextPageToken
      example: {
        instances: [{name: web-x7k2, zone: europe-west1-b, status: RUNNING, current_action: NONE, version: default,
          instance_template: projects/my-project/global/instanceTemplates/web-v1, named: false, errors: []}],
        next_page_token: ""}

    OperationKind:
      type: string
      description: migd starts a `repair` by itself, a `cleanup` of old templates, and the `unscale` of a scale whose time is up. Callers start the others.
      enum: [create, update, delete, reconcile, repair, cleanup, adopt, release, accept_drift, pause, resume, rollback, park, unpark, restart, replace, apply_updates, rollout,
        scale, unscale, drain, undrain, delete_instances, abandon_instances]
    OperationState:
      type: string
      enum: [pending, running, succeeded, failed, superseded]
    Operation:
      type: object
      description: One entry in a group's history. Once ended, it never changes.
      required: [id, kind, state, project_id, location, name, group_uid, generation, actor, reason, changes, warnings, steps, create_time]
      properties:
        id: {type: string, format: uuid}
        kind: {$ref: "#/components/schemas/OperationKind"}
        state: {$ref: "#/components/schemas/OperationState"}
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        group_uid: {type: string, format: uuid}
        generation: {type: integer, format: int64}
        labels: &operationLabels
          type: object
          description: The group's labels, as the command left them. Absent if an earlier release wrote the operation.
          additionalProperties: {type: string}
          x-omitempty: false
          x-omitzero: true
        actor: {type: string}
        on_behalf_of: &onBehalfOf {type: string, description: The person that a trusted portal acted for., x-go-type-skip-optional-pointer: true}
        reason: {type: string}
        policy: &byPolicy {type: string, description: The policy that sent the command., x-go-type-skip-optional-pointer: true}
        held_by: {type: string, description: The last window or freeze that it has had to wait for., x-go-type-skip-optional-pointer: true}
        request_id: {type: string, description: "The `X-Request-Id` of the request that started it, as in the logs.", x-go-type-skip-optional-pointer: true}
        traceparent: {type: string, description: "That request's place in a trace, in W3C's form.", x-go-type-skip-optional-pointer: true}
        changes:
          type: array
          description: What the caller changed or, in a repair, what was seen and what it was set back to.
          items: {$ref: "#/components/schemas/Change"}
        drift:
          type: array
          description: In a repair or a reconcile, those of the changes of which it is known who made them.
          items: {$ref: "#/components/schemas/Drift"}
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        error: {$ref: "#/components/schemas/Error"}
        create_time: {type: string, format: date-time}
        end_time: {type: string, format: date-time}
      example: &anOperation {
        id: 01a2ae1c-a8da-7332-bc7f-29ea0269007d, kind: update, project_id: my-project, location: europe-west1-b, name: web, state: succeeded,
        group_uid: a818ba2d-57e3-45a9-915e-f2a58ae6bdae, generation: 2, actor: "token:portal", reason: more traffic,
        changes: [{field: spec.target_size, from: 2, to: 3}], warnings: [], create_time: "2026-03-02T09:30:00Z", end_time: "2026-03-02T09:30:03Z",
        steps: [{call: instanceGroupManagers.resize, resource: projects/my-project/zones/europe-west1-b/instanceGroupManagers/web,
          reason: "size is 2, spec wants 3", state: succeeded, attempts: 1, request_id: dae165e4-5040-4406-90c9-83716444c4c6,
          start_time: "2026-03-02T09:30:00Z", end_time: "2026-03-02T09:30:03Z"}]}
    OperationList:
      type: object
      required: [operations, next_page_token]
      properties:
        operations: {type: array, items: {$ref: "#/components/schemas/Operation"}}
        next_page_token: *nextPageToken
      example: {operations: [*anOperation], next_page_token: ""}
    Revision:
      type: object
      description: What users had written of a group at one generation.
      required: [generation, kind, applied, labels, spec, management, actor, reason, operation_id, create_time]
      properties:
        generation: {type: integer, format: int64}
        labels: {$ref: "#/components/schemas/Labels"}
        spec: {$ref: "#/components/schemas/Spec"}
        management: {$ref: "#/components/schemas/Management"}
        kind: {$ref: "#/components/schemas/OperationKind"}
        applied: {type: boolean, description: "Whether Compute has had the whole of it. One that failed, or was superseded early, has not."}
        images: {type: array, description: The images that its families were resolved to., items: {type: string}}
        actor: {type: string}
        on_behalf_of: *onBehalfOf
        reason: {type: string}
        operation_id: {type: string, format: uuid}
        create_time: {type: string, format: date-time}
      example: &aRevision {
        generation: 2, kind: update, applied: true, labels: {team: maps}, spec: {instance_template: web-v1, target_size: 3}, management: {drift: repair},
        actor: "token:portal", reason: more traffic, operation_id: 01a2ae1c-a8da-7332-bc7f-29ea0269007d, create_time: "2026-03-02T09:30:00Z"}
    RevisionList:
      type: object
      required: [revisions, next_page_token]
      properties:
        revisions: {type: array, items: {$ref: "#/components/schemas/Revision"}}
        next_page_token: *nextPageToken
      example: {revisions: [*aRevision], next_page_token: ""}
    RevisionDiff:
      type: object
      required: [from, to, changes]
      properties:
        from: {type: integer, format: int64, description: 0 stands for the time before the group.}
        to: {type: integer, format: int64}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
      example: {from: 1, to: 2, changes: [{field: spec.target_size, from: 2, to: 3}]}
    UnmanagedGroup:
      type: object
      required: [project_id, location, name, id, instance_template, target_size, autoscaled]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        id: {type: string}
        instance_template: {type: string}
        target_size: {type: integer}
        autoscaled: {type: boolean}
        obstacle: {type: string, description: "Why `adopt` will refuse it, as far as a list can tell."}
    UnmanagedGroupList:
      type: object
      required: [groups, next_page_token]
      properties:
        groups: {type: array, items: {$ref: "#/components/schemas/UnmanagedGroup"}}
        unreachable: {type: array, description: Zones and regions that Compute's list left out., items: {type: string}}
        next_page_token: *nextPageToken
      example: {
        groups: [{project_id: my-project, location: europe-west1-b, name: web, id: "8288065088631931893",
          instance_template: projects/my-project/global/instanceTemplates/web-v1, target_size: 2, autoscaled: false}],
        next_page_token: ""}
    Change:
      type: object
      description: A side that is absent is left out.
      required: [field]
      properties:
        field: {type: string, example: spec.target_size}
        from: {}
        to: {}
    StepState:
      type: string
      description: "`unknown`: no outcome was learnt, so migd went by what Compute shows. `handed_over`: the next operation followed this call to its end."
      enum: [running, succeeded, failed, unknown, handed_over]
    Step:
      type: object
      description: One write to Compute. Repeats raise `attempts`.
      required: [call, resource, reason, state, attempts, request_id, start_time]
      properties:
        call: {type: string, example: instanceGroupManagers.patch}
        resource: {type: string}
        reason: {type: string}
        state: {$ref: "#/components/schemas/StepState"}
        attempts: {type: integer}
        request_id: {type: string}
        gce_operation: {type: string, description: The name of Compute's own operation.}
        error: {$ref: "#/components/schemas/Error"}
        start_time: {type: string, format: date-time}
        end_time: {type: string, format: date-time}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        policy: {type: string, description: "The policy that refuses, if one does.", x-go-type-skip-optional-pointer: true}

    Disruption:
      type: string
      description: The worst that happens to a VM, from least to most.
      enum: [none, refresh, restart, replace, remove]
    Plan:
      type: object
      required: [changes, actions, disruption, warnings, plan_token]
      properties:
        plan_token: &planToken {type: string, description: "For the write's `?plan_token=`. It serves one write."}
        changes: {type: array, description: "From the stored group to the body. The field `image` is a family's move to another image.", items: {$ref: "#/components/schemas/Change"}}
        actions: {type: array, description: "The writes to Compute, in order.", items: {$ref: "#/components/schemas/Action"}}
        disruption: {$ref: "#/components/schemas/Disruption"}
        down_at_once:
          type: integer
          description: The most VMs that may be out of service at the same moment, those that are removed included. Absent is none.
          x-go-type-skip-optional-pointer: true
        unserved: {type: array, description: The backend services that may be left with no VM that serves., items: {type: string}}
        relies_on_peers: {type: array, description: The backend services that only their other backends may keep serving., items: {type: string}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        waits: {$ref: "#/components/schemas/Hold"}
        rollback_to: {type: integer, format: int64, description: The generation that a rollback would restore.}
        drift: {type: array, description: What the drift mode leaves as it is., items: {$ref: "#/components/schemas/Drift"}}
        loses: {type: array, description: "The disks, addresses and names that go or stop being kept.", items: {$ref: "#/components/schemas/Loss"}}
        error:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: Why the operation would fail after these actions, such as a conflict with a resource that is not migd's.
      example: {
        changes: [{field: spec.target_size, from: 2, to: 3}], disruption: none, warnings: [], plan_token: eyJpZCI6IjAxYTJhZTFjIn0,
        actions: [{call: instanceGroupManagers.resize, resource: projects/my-project/zones/europe-west1-b/instanceGroupManagers/web,
          reason: "size is 2, spec wants 3", changes: [{field: spec.target_size, from: 2, to: 3}], disruption: none, vms: 0}]}
    Loss:
      type: object
      required: [kind, name, fate]
      properties:
        kind: {$ref: "#/components/schemas/StateKind"}
        vm: {type: string, description: "Absent if the VMs could not be listed, and it concerns each.", x-go-type-skip-optional-pointer: true}
        name: &stateName {type: string, description: "The disk's device, the address's interface, or the VM's name."}
        resource: &stateResource {type: string, description: "The disk or address itself, where that is known.", x-go-type-skip-optional-pointer: true}
        fate:
          type: string
          description: |
            The first two need `allow_data_loss`, unless it is a name.
            - `deleted`: it goes with its VM.
            - `unprotected`: it is no longer kept, so the VM's next update, repair or deletion may take it.
            - `detached`: it stays in the project, without a VM.
          enum: [deleted, unprotected, detached]
    StateKind:
      type: string
      enum: [disk, internal_ip, external_ip, name]
    Kept:
      type: object
      description: A disk or an address that outlives its VM's repair or update.
      required: [kind, name, deleted_with_vm]
      properties:
        kind: {$ref: "#/components/schemas/StateKind"}
        name: *stateName
        resource: *stateResource
        read_only: {type: boolean, x-go-type-skip-optional-pointer: true}
        deleted_with_vm: {type: boolean}
    Action:
      type: object
      required: [call, resource, reason, changes, disruption, vms]
      properties:
        call: {type: string, example: instanceGroupManagers.resize}
        resource: {type: string}
        reason: {type: string}
        changes: {type: array, description: From live Compute to the body., items: {$ref: "#/components/schemas/Change"}}
        disruption: {$ref: "#/components/schemas/Disruption"}
        vms: {type: integer, description: "How many VMs the disruption reaches, at most."}
        replaces:
          type: integer
          description: In a removal, how many of those are not removed, but may be replaced afterwards to even out zones or versions.
          x-go-type-skip-optional-pointer: true

    Duration:
      type: string
      maxLength: 30
      pattern: '^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$'
      x-pattern-hint: a duration with its unit, of which h is the largest, such as 30s, 5m or 48h
      example: 5m
    RolloutBody:
      type: object
      description: |
        Give `manifests`, or else a `change` with `selector`, `project` or both. Those choose among the groups that the caller may
        view, 10,000 at most.
      additionalProperties: false
      properties:
        selector: &rolloutSelector {type: string, maxLength: 2000, description: A label selector in Kubernetes' syntax., x-go-type-skip-optional-pointer: true}
        project: {$ref: "#/components/schemas/ProjectID"}
        location: {$ref: "#/components/schemas/Location"}
        groups:
          type: array
          description: Only the groups that have one of these uids. It may stand in for `selector` and `project`.
          minItems: 1
          maxItems: 10000
          items: {type: string, format: uuid, pattern: "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", x-pattern-hint: "a group's uid"}
        change: {$ref: "#/components/schemas/RolloutChange", x-omitzero: true}
        manifests:
          type: array
          description: Each is the body of a PUT, with `project_id`, `location` and `name`. As JSON, the request may have 32 MiB.
          maxItems: 10000
          items: {$ref: "#/components/schemas/GroupBody"}
        force: {type: boolean, description: "From an admin who gives a `reason`, it overrides windows and freezes. With `manifests`: as for a PUT, and ships again what was rolled back. It passes no gate and no open rollout.", x-go-type-skip-optional-pointer: true}
        allow_data_loss: {type: boolean, description: "With `manifests`: as for a PUT.", x-go-type-skip-optional-pointer: true}
        strategy: {$ref: "#/components/schemas/RolloutStrategy"}
        skip_blocked: {type: boolean, default: false, description: "Leave out the groups that have an obstacle, instead of refusing to start."}
        reason: *reason
    RolloutChange:
      type: object
      description: Give one of the four. A bare name is looked for in each group's own project. A rollout of manifests has none.
      x-go-type-skip-optional-pointer: true
      additionalProperties: false
      properties:
        image: {type: string, minLength: 1, description: "An image or a family. A group that has `instance_template` gets a copy of that with this image.", x-go-type-skip-optional-pointer: true}
        instance_template: {type: string, minLength: 1, x-go-type-skip-optional-pointer: true}
        template: {$ref: "#/components/schemas/Template"}
        template_patch:
          type: object
          description: A JSON merge patch for each group's own `template`. A null removes a field.
          additionalProperties: true
          x-keeps-nulls: true
    RolloutStrategy:
      type: object
      additionalProperties: false
      properties:
        waves:
          type: array
          description: |
            Each takes from the groups that earlier ones left, and starts when those have ended. The rest make a last wave,
            and groups without VMs come after that. By default one group, and then each region in turn.
          maxItems: 50
          items: {$ref: "#/components/schemas/WaveRule"}
        max_parallel: {type: integer, minimum: 1, maximum: 100, default: 10, description: How many groups move at once.}
        steps:
          type: array
          description: What each group goes through. By default 1 VM, 25% and 100%, each with a bake of `2m`. A last step of 100% is added if missing.
          maxItems: 20
          items: {$ref: "#/components/schemas/RolloutStep"}
        deadline:
          allOf: [{$ref: "#/components/schemas/Duration"}]
          description: A step fails after this long without one more new VM becoming ready. By default `15m`.
        failure_budget: {type: integer, minimum: 0, maximum: 2000, default: 0, description: How many groups may fail and go back alone. One more takes every group back.}
        checks: {type: array, maxItems: 10, items: {$ref: "#/components/schemas/RolloutCheck"}}
        second_person:
          type: boolean
          description: Whoever starts the rollout gets 403 `second_person` for `promote`. It needs sign-in, and a wave or a step with `approval`.
          x-go-type-skip-optional-pointer: true
    WaveRule:
      type: object
      additionalProperties: false
      properties:
        location:
          allOf: [{$ref: "#/components/schemas/Location"}]
          description: Only groups here. A region includes its zones.
        selector: *rolloutSelector
        count: {type: integer, minimum: 1, maximum: 2000, description: At most this many groups.}
        by:
          type: string
          description: Make a wave for each `location`, `region` or `project`, or for each value of a label, as `label:KEY`.
          pattern: "^(location|region|project|label:[-./_a-zA-Z0-9]{1,317})$"
          x-pattern-hint: location, region, project or label:KEY
          x-go-type-skip-optional-pointer: true
        order:
          type: array
          description: "With `by`: the values, first to last. Others follow, in the usual order of stages, with production last."
          maxItems: 200
          items: {type: string, minLength: 1, maxLength: 100}
        approval: {type: boolean, description: Wait for `promote` before each wave that this makes., x-go-type-skip-optional-pointer: true}
    RolloutStep:
      type: object
      description: "`target_size` is how many of a group's VMs run the change. A percentage is rounded up."
      additionalProperties: false
      required: [target_size]
      properties:
        target_size: {$ref: "#/components/schemas/Size"}
        bake:
          allOf: [{$ref: "#/components/schemas/Duration"}]
          description: How long the new VMs must stay healthy. By default no time.
        approval: {type: boolean, description: "Wait for `promote` after this step, once for the whole rollout.", x-go-type-skip-optional-pointer: true}
    RolloutCheck:
      type: object
      description: |
        A Prometheus query, run during each bake and at its end. A value below `min` or above `max` is a bad reading. No value,
        or an incomplete answer, holds the step up until its deadline.
      additionalProperties: false
      required: [source, query]
      properties:
        source: {type: string, minLength: 1, maxLength: 63, description: A name that the server's `--prometheus` gives.}
        query:
          type: string
          description: "`${project}`, `${location}`, `${group}` and `${instance_template}` stand for the group's, and its new template's name."
          minLength: 1
          maxLength: 4000
          example: 'sum(rate(http_errors_total{group="${group}"}[2m]))'
        min: {type: number, format: double}
        max: {type: number, format: double}
        bad_readings: {type: integer, minimum: 1, maximum: 100, default: 1, description: How many bad readings in one step fail it.}
    SteeringPlan:
      type: object
      required: [message, groups, plan_token]
      properties:
        message: {type: string, description: "What the rollout's history would record, such as the approval that is given."}
        groups: {type: array, description: In the order of their turns., items: {$ref: "#/components/schemas/SteeredGroup"}}
        plan_token: *planToken
      example: {
        message: Rolling back., plan_token: eyJpZCI6IjAxYTJhZTFjIn0,
        groups: [{project_id: my-project, location: europe-west1-b, name: web, uid: a818ba2d-57e3-45a9-915e-f2a58ae6bdae,
          effect: goes_back, message: Every VM runs the change., vms: 3, to: projects/my-project/global/instanceTemplates/web-v1}]}
    SteeredGroup:
      type: object
      required: [project_id, location, name, uid, effect, message, vms]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        uid: {type: string, format: uuid}
        effect: {$ref: "#/components/schemas/SteeringEffect"}
        message: {type: string, description: Where the group stands.}
        vms: {type: integer, description: "How many of its VMs would be replaced, at most, at the size that it was last seen to have."}
        to: {type: string, description: The image or instance template that it would move to., x-go-type-skip-optional-pointer: true}
        warnings: {type: array, description: "What its way back may cost, such as a backend service with no VM that serves.", items: {type: string}, x-go-type-skip-optional-pointer: true}
    SteeringEffect:
      type: string
      description: "`goes_on` with its steps, as far as any later gate, `goes_back` to what it had, `stays` as it is, or `leaves` the rollout, since it has changed meanwhile or cannot go back."
      enum: [goes_on, goes_back, stays, leaves]
    PromoteBody:
      type: object
      additionalProperties: false
      properties:
        full: {type: boolean, default: false, description: Also pass over every later bake and approval.}
        reason: *reason
    RolloutState:
      type: string
      description: |
        The last four are ends.
        - `running`, `awaiting_approval`, `paused`: on its way, or waiting for a person.
        - `rolling_back`, `aborting`: groups are going back.
        - `succeeded`: every group is updated, but for those skipped, dropped or within the failure budget.
        - `rolled_back`: every group that it touched is back.
        - `aborted`: stopped, with the updated groups left so, or ended with no group updated.
        - `failed`: a group did not get back. `rollback` tries again.
      enum: [running, awaiting_approval, paused, rolling_back, aborting, succeeded, rolled_back, aborted, failed]
    RolloutGroupState:
      type: string
      description: |
        - `pending`: not touched. Once the rollout has ended, never reached.
        - `updating`, `baking`, `awaiting_approval`: in a step.
        - `updated`: every VM runs the change.
        - `rolling_back`, `rolled_back`: on its way back, or there.
        - `stuck`: its VMs did not get back in time, or what they had is gone. Its message says how far it came.
        - `skipped`: it has the change already, or an obstacle.
        - `dropped`: it was deleted or released, or someone else gave it a template.
      enum: [pending, updating, baking, awaiting_approval, updated, rolling_back, rolled_back, stuck, skipped, dropped]
    Rollout:
      type: object
      required: [id, state, message, projects, change, strategy, waves, wave, counts, warnings, actor, reason, create_time, update_time]
      properties:
        id: {type: string, format: uuid}
        state: {$ref: "#/components/schemas/RolloutState"}
        message: {type: string, description: A sentence for people.}
        error:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: The failure that turned it back. Its group has the VMs' errors.
        stalled:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: What holds it up for now, such as `quota_exceeded`, `stockout`, `paused` or `check_inconclusive`. migd keeps trying.
        waits:
          allOf: [{$ref: "#/components/schemas/Hold"}]
          description: Present while every group whose turn has come waits for a window or a freeze. It is the one that ends first.
        selector: *rolloutSelector
        manifests: {type: integer, description: How many manifests it was started with. Only those with a gated change are among its `groups`., x-go-type-skip-optional-pointer: true}
        projects: {type: array, description: The projects of its groups., items: {type: string}}
        change: {$ref: "#/components/schemas/RolloutChange"}
        strategy: {$ref: "#/components/schemas/RolloutStrategy"}
        waves: {type: array, items: {$ref: "#/components/schemas/Wave"}}
        wave: {type: integer, description: "The wave that it has reached, from 1."}
        counts: {type: object, description: Groups by their state., additionalProperties: {type: integer}}
        groups: {type: array, description: In the order of their turns., items: {$ref: "#/components/schemas/RolloutGroup"}}
        history: {type: array, description: Oldest first. Each step is in its group's operations., items: {$ref: "#/components/schemas/RolloutEntry"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        actor: {type: string}
        on_behalf_of: *onBehalfOf
        policy: *byPolicy
        reason: {type: string}
        create_time: {type: string, format: date-time}
        update_time: {type: string, format: date-time}
        end_time: {type: string, format: date-time}
      example: &aRollout {
        id: 01a2ae1c-b6cd-7188-be70-07b359a34476, state: running, message: "Wave 1 of 1 (1 group): 1 baking.", selector: app=web,
        projects: [my-project], change: {instance_template: web-v2}, strategy: {waves: [{count: 1}]},
        waves: [{name: 1 group, groups: 1, approval: false}], wave: 1, counts: {baking: 1}, warnings: [],
        actor: "token:portal", reason: release 2, create_time: "2026-03-02T09:40:00Z", update_time: "2026-03-02T09:41:00Z"}
    RolloutList:
      type: object
      required: [rollouts, next_page_token]
      properties:
        rollouts: {type: array, items: {$ref: "#/components/schemas/Rollout"}}
        next_page_token: *nextPageToken
      example: {rollouts: [*aRollout], next_page_token: ""}
    RolloutPlan:
      type: object
      required: [strategy, waves, groups, warnings, plan_token]
      properties:
        plan_token: *planToken
        strategy: {$ref: "#/components/schemas/RolloutStrategy"}
        waves: {type: array, items: {$ref: "#/components/schemas/Wave"}}
        groups: {type: array, items: {$ref: "#/components/schemas/RolloutGroup"}}
        manifests: {type: array, description: "What each of the request's does, in their order.", items: {$ref: "#/components/schemas/ManifestPlan"}}
        stopped_by: {type: string, format: uuid, description: "The rollout that an `error` of `in_rollout` or `rolled_back` names."}
        attaches_to: {type: string, format: uuid, description: "The open rollout of these very manifests. A start answers with it, and `manifests` is absent."}
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        error:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: Why it would not start.
      example: {
        strategy: {waves: [{count: 1}]}, waves: [{name: 1 group, groups: 1, approval: false}], warnings: [], plan_token: eyJpZCI6IjAxYTJhZTFjIn0,
        groups: [{project_id: my-project, location: europe-west1-b, name: web, uid: a818ba2d-57e3-45a9-915e-f2a58ae6bdae,
          state: pending, message: Waits for its turn., wave: 1, step: 0, vms: {total: 3, wanted: 0, ready: 0},
          from: projects/my-project/global/instanceTemplates/web-v1, to: projects/my-project/global/instanceTemplates/web-v2}]}
    Wave:
      type: object
      required: [name, groups, approval]
      properties:
        name: {type: string, example: europe-west1}
        groups: {type: integer}
        approval: {type: boolean, description: It waits for `promote` before it starts.}
    ManifestPlan:
      type: object
      required: [project_id, location, name, effect]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        effect: {$ref: "#/components/schemas/ManifestEffect"}
        canary: {type: array, description: "The changes to the template, which go through every step.", items: {$ref: "#/components/schemas/Change"}}
        last_step: {type: array, description: "The other changes to the spec. They reach the whole group at once, and are then baked and checked.", items: {$ref: "#/components/schemas/Change"}}
        ungated: {type: array, description: "The changes that are written at the start, and stay after a rollback.", items: {$ref: "#/components/schemas/Change"}}
        irreversible: {type: array, description: "What a rollback would not take back, in sentences.", items: {type: string}}
        plan:
          allOf: [{$ref: "#/components/schemas/Plan"}]
          description: The plan of a PUT of this manifest, with an empty `plan_token`. It is absent if nothing changes, or the PUT would be refused outright.
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        error:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: Why it is `blocked`.
    ManifestEffect:
      type: string
      description: |
        - `unchanged`: the group has it.
        - `created`, `ungated`: it is written at the start, since the group is new, or nothing changes in Compute.
        - `gated`: the group is one of the rollout's.
        - `blocked`: it stops the start, or is left out with `skip_blocked`.
      enum: [unchanged, created, ungated, gated, blocked]
    RolloutGroup:
      type: object
      required: [project_id, location, name, uid, state, message, wave, step, vms, from, to]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        uid: {type: string, format: uuid}
        state: {$ref: "#/components/schemas/RolloutGroupState"}
        message: {type: string}
        wave: {type: integer, description: From 1. A group that is skipped has 0.}
        step: {type: integer, description: From 1. It is 0 before the first.}
        vms: {$ref: "#/components/schemas/RolloutProgress"}
        from: {type: string, description: "The image or instance template that it had. Over a stuck update, that of its healthy VMs."}
        to: {type: string, description: The one that it gets. Never a family.}
        bake_end_time: {type: string, format: date-time}
        last_step:
          type: object
          description: >-
            The fields of the spec that its manifest changes in the last step, each with its whole new value. `null` removes one.
            Present while the group is in an earlier step.
          additionalProperties: true
        obstacles: {type: array, description: "Why it cannot take part, and how to fix that.", items: {type: string}}
        warnings: {type: array, items: {type: string}}
        error:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: "Why it failed: `vms_unhealthy`, `deadline_missed`, `check_failed` or `operation_failed`."
        vm_errors: {type: array, description: What Compute said of its VMs then., items: {$ref: "#/components/schemas/InstanceError"}}
    RolloutProgress:
      type: object
      description: A group's VMs, as last seen while it moved.
      required: [total, wanted, ready]
      properties:
        total: {type: integer}
        wanted: {type: integer, description: How many this step puts on the change.}
        ready: {type: integer, description: How many run the change and are healthy.}
    RolloutEntry:
      type: object
      required: [time, actor, message]
      properties:
        time: {type: string, format: date-time}
        actor: {type: string, description: "A caller, or `migd`."}
        on_behalf_of: *onBehalfOf
        message: {type: string}
        reason: {type: string, x-go-type-skip-optional-pointer: true}

    PolicyBody:
      type: object
      description: Give exactly one of the six rules. `name` is optional, and must match the path.
      additionalProperties: false
      required: [projects]
      properties:
        name: {$ref: "#/components/schemas/ResourceName"}
        description: &policyDescription {type: string, maxLength: 1000, description: "What it is for, in your own words.", x-go-type-skip-optional-pointer: true}
        projects: &policyProjects
          type: array
          description: The projects of its groups. `*` stands for any characters.
          minItems: 1
          maxItems: 100
          items: {type: string, pattern: '^[-a-z0-9.:*]{1,130}$', x-pattern-hint: "a project's id in lower case, or a pattern such as maps-*"}
        selector: &policySelector {type: string, maxLength: 2000, description: A label selector in Kubernetes' syntax. Absent means every group., x-go-type-skip-optional-pointer: true}
        window: {$ref: "#/components/schemas/Recurrence"}
        freeze: {$ref: "#/components/schemas/Freeze"}
        admit: {$ref: "#/components/schemas/AdmitRule"}
        require_rollout: {$ref: "#/components/schemas/RequireRollout"}
        follow_images: {$ref: "#/components/schemas/FollowImages"}
        park: {$ref: "#/components/schemas/Recurrence"}
        generation: *ignored
        status: *ignored
        actor: *ignored
        on_behalf_of: *ignored
        reason: *ignored
        create_time: *ignored
        update_time: *ignored
    Recurrence:
      type: object
      description: Times that come again and again. Under `window` they are when VMs may be disturbed, and under `park` when the groups have none.
      additionalProperties: false
      required: [cron, duration, time_zone]
      properties:
        cron: {type: string, maxLength: 200, description: "When each period starts, in cron's five fields, with one number for the minute.", example: 0 9 * * 1-5}
        duration:
          allOf: [{$ref: "#/components/schemas/Duration"}]
          description: How long it lasts on the wall clock, from `1m` to `744h`.
        time_zone: {type: string, minLength: 1, maxLength: 100, description: A name from the IANA database., example: Europe/Berlin}
    Freeze:
      type: object
      description: When VMs may not be disturbed.
      additionalProperties: false
      required: [from, until]
      properties:
        from: {type: string, format: date-time}
        until: {type: string, format: date-time}
    AdmitRule:
      type: object
      description: Refuses a write for which the expression is false.
      additionalProperties: false
      required: [expression, message]
      properties:
        expression: {type: string, minLength: 1, maxLength: 10000, description: "In CEL. It sees `group`, `max_vms` and `templates`.", example: max_vms <= 50}
        message: {type: string, minLength: 1, maxLength: 1000, description: What the refusal says.}
    RequireRollout:
      type: object
      description: A new template reaches these groups only through a rollout.
      additionalProperties: false
      properties:
        second_person: {type: boolean, description: That rollout must also wait for a second person's approval., x-go-type-skip-optional-pointer: true}
    FollowImages:
      type: object
      description: Ships each new image of a family, through a rollout.
      additionalProperties: false
      required: [family]
      properties:
        family: {type: string, minLength: 1, maxLength: 300, example: projects/my-project/global/images/family/web}
        min_age:
          allOf: [{$ref: "#/components/schemas/Duration"}]
          description: How old an image must be before it is shipped. By default it goes at once.
        strategy: {$ref: "#/components/schemas/RolloutStrategy"}
    Policy:
      type: object
      required: [name, projects, generation, status, actor, reason, create_time, update_time]
      properties:
        name: {type: string}
        description: *policyDescription
        projects: *policyProjects
        selector: *policySelector
        window: {$ref: "#/components/schemas/Recurrence"}
        freeze: {$ref: "#/components/schemas/Freeze"}
        admit: {$ref: "#/components/schemas/AdmitRule"}
        require_rollout: {$ref: "#/components/schemas/RequireRollout"}
        follow_images: {$ref: "#/components/schemas/FollowImages"}
        park: {$ref: "#/components/schemas/Recurrence"}
        generation: {type: integer, format: int64, description: Rises with each write that changes something.}
        status: {$ref: "#/components/schemas/PolicyStatus"}
        actor: {type: string, description: "Who wrote it last. A policy that acts does so in this name, and within these grants."}
        on_behalf_of: *onBehalfOf
        reason: {type: string}
        create_time: {type: string, format: date-time}
        update_time: {type: string, format: date-time}
      example: &aPolicy {
        name: office-hours, projects: [my-project], selector: env=prod, window: {cron: 0 9 * * 1-5, duration: 8h, time_zone: Europe/Berlin},
        generation: 1, actor: "token:platform", reason: "", create_time: "2026-03-02T07:00:00Z", update_time: "2026-03-02T07:00:00Z",
        status: {rule: window, message: The window is closed., next_times: [{time: "2026-03-02T09:00:00+01:00", event: opens}]}}
    PolicyStatus:
      type: object
      required: [rule, message, next_times]
      properties:
        rule: {$ref: "#/components/schemas/PolicyRule"}
        message: {type: string, description: A sentence for people.}
        next_times: &nextTimes {type: array, description: The soonest first., items: {$ref: "#/components/schemas/PolicyTime"}}
        error:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: What keeps a policy from acting, such as a writer who has lost access.
        image: {type: string, description: The image that `follow_images` brings its groups to., x-go-type-skip-optional-pointer: true}
        rollout: {type: string, format: uuid, description: Its rollout that has not ended.}
        groups: {type: array, description: "The first 100 groups that it leaves as they are, each with the reason.", items: {$ref: "#/components/schemas/PolicyGroup"}}
    PolicyRule:
      type: string
      enum: [window, freeze, admit, require_rollout, follow_images, park]
    Hold:
      type: object
      description: The window or freeze that keeps VMs from being disturbed. What waits for it goes ahead by itself.
      required: [policy, rule]
      properties:
        policy: {type: string}
        rule: {$ref: "#/components/schemas/PolicyRule"}
        until: {type: string, format: date-time, description: When no window or freeze holds the group any more. Absent if no such time is in sight.}

    PolicyTime:
      type: object
      required: [time, event]
      properties:
        time: {type: string, format: date-time, description: With the offset of the policy's time zone.}
        event: {type: string, description: "What happens then: `opens`, `closes`, `freezes`, `thaws`, `parks`, `unparks` or `ships`."}
    PolicyList:
      type: object
      required: [policies]
      properties:
        policies: {type: array, items: {$ref: "#/components/schemas/Policy"}}
      example: {policies: [*aPolicy]}
    PolicyPlan:
      type: object
      required: [changes, message, groups, total_groups, next_times, warnings, plan_token]
      properties:
        plan_token: *planToken
        changes: {type: array, description: From the stored policy to the body., items: {$ref: "#/components/schemas/Change"}}
        message: {type: string, description: What its status would say.}
        groups: {type: array, description: "Those that it selects, 1,000 at most. Those with a `note` come first.", items: {$ref: "#/components/schemas/PolicyGroup"}}
        total_groups: {type: integer}
        next_times: *nextTimes
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
      example: {
        changes: [{field: selector, to: env=prod}], message: The window is closed., warnings: [], plan_token: eyJpZCI6IjAxYTJhZTFjIn0,
        groups: [{project_id: my-project, location: europe-west1-b, name: web}], total_groups: 1,
        next_times: [{time: "2026-03-02T09:00:00+01:00", event: opens}]}
    PolicyGroup:
      type: object
      required: [project_id, location, name]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        note: {type: string, description: "What is special about it, such as that it breaks the rule today or would be parked at once.", x-go-type-skip-optional-pointer: true}

    EventType:
      type: string
      description: |
        - `group.updated`: it has a new generation. `group.status_changed`: its status changed, in more than `observe_time`.
        - `group.deleted`: its record has gone, after a delete or a release.
        - `group.expiring`: it is about to be deleted for its `management.expire_time`.
        - `policy.stopped`: it cannot act, and its `status.error` says why.
        - `operation.STATE`, `rollout.STATE`: it has reached that state.
        - `rollout.progressed`: it has moved on within its state.
        - `policy.updated`: it has a new generation.
      enum: [
        group.created, group.updated, group.status_changed, group.deleted, group.expiring, policy.stopped,
        operation.pending, operation.running, operation.succeeded, operation.failed, operation.superseded,
        policy.created, policy.updated, policy.deleted,
        rollout.running, rollout.awaiting_approval, rollout.paused, rollout.rolling_back, rollout.aborting,
        rollout.succeeded, rollout.rolled_back, rollout.aborted, rollout.failed, rollout.progressed]
    Event:
      type: object
      description: A message of the stream, and the body of a webhook. It has no spec and no sentences; a GET gives those.
      required: [id, type, timestamp, data]
      properties:
        id: {type: string, description: The number before the hyphen rises from each event to the next., example: 1042-64712f0b3c9a1}
        type: {$ref: "#/components/schemas/EventType"}
        timestamp: {type: string, format: date-time}
        data: {$ref: "#/components/schemas/EventData"}
      example: {
        id: 1042-64712f0b3c9a1, type: group.status_changed, timestamp: "2026-03-02T09:30:45Z",
        data: {group: {project_id: my-project, location: europe-west1-b, name: web, uid: a818ba2d-57e3-45a9-915e-f2a58ae6bdae,
          generation: 2, labels: {team: maps}, phase: ready, previous_phase: reconciling, reason: ready, applied_generation: 2, vms: 3, ready_vms: 3}}}
    EventData:
      type: object
      description: Has the one field that the type begins with.
      properties:
        group: {$ref: "#/components/schemas/GroupEvent"}
        operation: {$ref: "#/components/schemas/OperationEvent"}
        rollout: {$ref: "#/components/schemas/RolloutEvent"}
        policy: {$ref: "#/components/schemas/PolicyEvent"}
    PolicyEvent:
      type: object
      required: [name, rule, projects, generation, actor]
      properties:
        name: {type: string}
        rule: {type: string, description: "As in `status.rule`."}
        projects: {type: array, description: Its patterns from before the change and after it., items: {type: string}}
        generation: {type: integer, format: int64}
        actor: {type: string, description: Who wrote or deleted it.}
        error_code: {type: string, description: "In `policy.stopped`, as in `status.error.code`.", x-go-type-skip-optional-pointer: true}
        on_behalf_of: *onBehalfOf
    GroupEvent:
      type: object
      required: [project_id, location, name, uid, generation, labels, phase, reason, applied_generation, vms, ready_vms]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        uid: {type: string, format: uuid}
        generation: {type: integer, format: int64}
        labels: {$ref: "#/components/schemas/Labels"}
        phase: {$ref: "#/components/schemas/Phase"}
        previous_phase:
          allOf: [{$ref: "#/components/schemas/Phase"}]
          description: Present if the phase has changed.
        reason: {type: string, description: "As in `status.reason`."}
        applied_generation: {type: integer, format: int64}
        vms: {type: integer}
        ready_vms: {type: integer}
        delete_time: {type: string, format: date-time, description: In `group.expiring`.}
    OperationEvent:
      type: object
      required: [id, kind, state, project_id, location, name, group_uid, generation, actor]
      properties:
        id: {type: string, format: uuid}
        kind: {$ref: "#/components/schemas/OperationKind"}
        state: {$ref: "#/components/schemas/OperationState"}
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        group_uid: {type: string, format: uuid}
        generation: {type: integer, format: int64}
        actor: {type: string}
        on_behalf_of: *onBehalfOf
        policy: *byPolicy
        labels: *operationLabels
        error_code: &errorCode {type: string, description: "As in `error.code`.", x-go-type-skip-optional-pointer: true}
    RolloutEvent:
      type: object
      required: [id, state, projects, wave, counts]
      properties:
        id: {type: string, format: uuid}
        state: {$ref: "#/components/schemas/RolloutState"}
        projects: {type: array, items: {type: string}}
        wave: {type: integer}
        counts: {type: object, description: Groups by their state., additionalProperties: {type: integer}}
        policy: *byPolicy
        error_code: *errorCode

    Pause:
      type: object
      description: Who paused, when and why. Of several pauses, a group shows the narrowest.
      required: [scope, actor, reason, time]
      properties:
        scope: {type: string, enum: [group, project, everything]}
        actor: {type: string}
        on_behalf_of: *onBehalfOf
        reason: {type: string}
        time: {type: string, format: date-time}
    Park:
      type: object
      description: Who parked the group, when and why.
      required: [actor, reason, time]
      properties:
        actor: {type: string}
        on_behalf_of: *onBehalfOf
        reason: {type: string}
        time: {type: string, format: date-time}
        policy: *byPolicy
        size: {type: integer, description: The size that `unpark` brings back. Absent until the reconciler has saved it.}
    Scale:
      type: object
      description: Who scaled the group, when, why and until when.
      required: [actor, reason, time, size, end_time]
      properties:
        actor: {type: string}
        on_behalf_of: *onBehalfOf
        reason: {type: string}
        time: {type: string, format: date-time}
        size: {type: integer, description: "The number of VMs. For an autoscaled group, its minimum."}
        end_time: {type: string, format: date-time}
    Drain:
      type: object
      description: Who took the group out of its load balancers' traffic, when and why.
      required: [actor, reason, time]
      properties:
        actor: {type: string}
        on_behalf_of: *onBehalfOf
        reason: {type: string}
        time: {type: string, format: date-time}
    Expiry:
      type: object
      description: What comes of `management.expire_time`.
      required: [message]
      properties:
        message: {type: string, description: "When the group is deleted, or why it stays."}
        delete_time: {type: string, format: date-time, description: Present once `group.expiring` has announced it.}
    PauseState:
      type: object
      description: "`paused` is absent while migd runs."
      properties:
        paused: {$ref: "#/components/schemas/Pause"}
      example: {paused: {scope: everything, actor: "token:portal", reason: incident 4711, time: "2026-03-02T09:50:00Z"}}
    ProjectResumePlan:
      type: object
      description: "`paused` is the pause that would end. It is absent if the project has none of its own."
      required: [plan_token, groups, unplanned, rollouts, warnings]
      properties:
        plan_token: *planToken
        paused: {$ref: "#/components/schemas/Pause"}
        groups: {type: array, description: "Those that have work waiting, or that could not be planned.", items: {$ref: "#/components/schemas/WaitingGroup"}}
        unplanned: {type: integer, description: "How many groups are past the 200 that are planned. They are resumed too, and the token does not limit them."}
        rollouts:
          type: array
          description: The open rollouts that the pause holds. Their further steps are in no group's plan, and the token does not limit them.
          items: {type: string, format: uuid}
        warnings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
      example: {
        plan_token: eyJpZCI6IjAxYTJhZTFjIn0, unplanned: 0, rollouts: [], warnings: [],
        paused: {scope: project, actor: "token:portal", reason: incident 4711, time: "2026-03-02T09:50:00Z"},
        groups: [{project_id: my-project, location: europe-west1-b, name: web, plan: {
          changes: [], disruption: remove, down_at_once: 1, warnings: [], plan_token: "",
          actions: [{call: instanceGroupManagers.resize, resource: projects/my-project/zones/europe-west1-b/instanceGroupManagers/web,
            reason: "size is 3, spec wants 2", changes: [{field: spec.target_size, from: 3, to: 2}], disruption: remove, vms: 1}]}}]}
    WaitingGroup:
      type: object
      required: [project_id, location, name]
      properties:
        project_id: {type: string}
        location: {type: string}
        name: {type: string}
        plan:
          allOf: [{$ref: "#/components/schemas/Plan"}]
          description: What has been waiting, with an empty `plan_token`.
        error:
          allOf: [{$ref: "#/components/schemas/Error"}]
          description: Why there is no plan, such as `compute_unavailable`. The group is resumed too, and the token does not limit it.
    Identity:
      type: object
      required: [actor, signed_in, grants]
      properties:
        actor: {type: string, description: The caller's name in the history., example: "google:ada@example.com"}
        signed_in: {type: boolean, description: "False on a server without `--auth-config`, where every caller is an admin."}
        expire_time: {type: string, format: date-time, description: When the token expires.}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
      example: {actor: "token:portal", signed_in: true, grants: [{role: editor, projects: [maps-*]}]}
    Grant:
      type: object
      description: In each list, `*` stands for any characters.
      required: [role, projects]
      properties:
        role: {type: string, description: Each includes those before it., enum: [viewer, planner, operator, editor, admin]}
        projects: {type: array, items: {type: string}}
        selector:
          type: string
          description: If given, the grant holds only for the groups whose labels match, and for nothing that is about a whole project.
          x-go-type-skip-optional-pointer: true
        references: {type: array, description: The other projects that a spec may refer to., items: {type: string}}
        service_accounts: {type: array, description: The service accounts that a spec may name., items: {type: string}}
        on_behalf_of: {type: boolean, description: Whether the caller may send `From`.}
        approve: {type: boolean, description: "Whether the caller may promote rollouts, whatever its role."}
    Diagnosis:
      type: object
      required: [project_id, healthy, checks]
      properties:
        project_id: {type: string}
        healthy: {type: boolean, description: Whether no check has failed.}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
        missing_permissions: {type: array, description: Those of migd's role that its caller lacks on the project., items: {type: string}}
        quotas: {type: array, description: "Those that groups use up and that are in use, the fullest first.", items: {$ref: "#/components/schemas/Quota"}}
      example: {
        project_id: my-project, healthy: false,
        checks: [{name: compute_api, result: failed, detail: it is off in the project with the number 4711,
          advice: "Turn it on, and wait a few minutes.", commands: [gcloud services enable compute.googleapis.com --project 4711]}]}
    Check:
      type: object
      required: [name, result, detail]
      properties:
        name: {type: string, description: "`credentials`, `compute_api`, `permissions`, `quotas`, `database`, `pause` or `prometheus/NAME`."}
        result: {$ref: "#/components/schemas/CheckResult"}
        detail: {type: string, description: "What was found, for people."}
        advice: {type: string, description: How to mend it.}
        commands: {type: array, description: Lines for a shell that do so. A word in capitals may need filling in., items: {type: string}}
    CheckResult:
      type: string
      description: "`warning`: migd works for now, or the check could not tell. `skipped`: an earlier check stands in the way."
      enum: [ok, warning, failed, skipped]
    Quota:
      type: object
      required: [metric, region, usage, limit]
      properties:
        metric: {type: string, example: CPUS}
        region: {type: string, description: "A region, or `global`."}
        usage: {type: number, format: double}
        limit: {type: number, format: double}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, example: ok}
      example: {status: ok}
    Finding:
      type: object
      description: A fault or a warning.
      required: [pointer, detail]
      properties:
        pointer: {type: string, description: A JSON pointer into the body. Empty if the finding is not about one field., example: /spec/target_size}
        detail: {type: string, description: "What is wrong, and how to fix it."}
    Problem:
      type: object
      description: An RFC 9457 problem.
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        code: {type: string, description: "A stable word for programs, such as `invalid_spec`."}
        detail: {type: string}
        errors: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        operation: {$ref: "#/components/schemas/Operation"}
        policy: {type: string, description: The policy that refuses., x-go-type-skip-optional-pointer: true}
        plan_token:
          type: string
          description: From a preview that could not read Compute. It binds the write to the stored group, and sets no limit on VMs.
          x-go-type-skip-optional-pointer: true
      example: {
        type: "about:blank", title: Unprocessable Entity, status: 422, code: invalid_spec,
        detail: "/spec/target_size: must be at least 0 and at most 4000, not -1",
        errors: [{pointer: /spec/target_size, detail: "must be at least 0 and at most 4000, not -1"}]}

    # What follows is written by "go generate", from Google's discovery document.
    InstanceProperties:
      description: |
        Compute's own, of the beta API, as gcloud describes a template. Output-only fields are ignored. What a short field can
        say is stored there; a value or a list that both give is refused.
      x-go-type: map[string]any
      x-go-type-skip-optional-pointer: true
      type: object
      additionalProperties: false
      properties:
        advancedMachineFeatures:
          type: object
          additionalProperties: false
          properties:
            enableNestedVirtualization: {type: boolean}
            enableUefiNetworking: {type: boolean}
            performanceMonitoringUnit: {type: string, enum: ["ARCHITECTURAL", "ENHANCED", "PERFORMANCE_MONITORING_UNIT_UNSPECIFIED", "STANDARD"]}
            threadsPerCore: {type: integer, format: int32}
            turboMode: {type: string}
            visibleCoreCount: {type: integer, format: int32}
        canIpForward: {type: boolean}
        confidentialInstanceConfig:
          type: object
          additionalProperties: false
          properties:
            confidentialInstanceType: {type: string, enum: ["BMSAI", "CCA", "CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED", "SEV", "SEV_SNP", "TDX"]}
            enableConfidentialCompute: {type: boolean}
        description: {type: string}
        disks:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              architecture: {readOnly: true}
              autoDelete: {type: boolean}
              boot: {type: boolean}
              deviceName: {type: string}
              diskEncryptionKey:
                type: object
                additionalProperties: false
                properties:
                  kmsKeyName: {type: string}
                  kmsKeyServiceAccount: {type: string}
                  rawKey: {type: string}
                  rsaEncryptedKey: {type: string}
                  sha256: {readOnly: true}
              diskSizeGb: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
              forceAttach: {type: boolean}
              guestOsFeatures:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  properties:
                    type: {type: string, enum: ["BARE_METAL_LINUX_COMPATIBLE", "BMSAI_CAPABLE", "CCA_CAPABLE", "FEATURE_TYPE_UNSPECIFIED", "GVNIC", "IDPF", "MULTI_IP_SUBNET", "SECURE_BOOT", "SEV_CAPABLE", "SEV_LIVE_MIGRATABLE", "SEV_LIVE_MIGRATABLE_V2", "SEV_SNP_CAPABLE", "SNP_SVSM_CAPABLE", "SUSPEND_SAFE_FPR", "TDX_CAPABLE", "UEFI_COMPATIBLE", "VIRTIO_SCSI_MULTIQUEUE", "WINDOWS"]}
              index: {readOnly: true}
              initializeParams:
                type: object
                additionalProperties: false
                properties:
                  architecture: {type: string, enum: ["ARCHITECTURE_UNSPECIFIED", "ARM64", "X86_64"]}
                  description: {type: string}
                  diskName: {type: string}
                  diskSizeGb: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
                  diskType: {type: string}
                  enableConfidentialCompute: {type: boolean}
                  guestOsFeatures:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      properties:
                        type: {type: string, enum: ["BARE_METAL_LINUX_COMPATIBLE", "BMSAI_CAPABLE", "CCA_CAPABLE", "FEATURE_TYPE_UNSPECIFIED", "GVNIC", "IDPF", "MULTI_IP_SUBNET", "SECURE_BOOT", "SEV_CAPABLE", "SEV_LIVE_MIGRATABLE", "SEV_LIVE_MIGRATABLE_V2", "SEV_SNP_CAPABLE", "SNP_SVSM_CAPABLE", "SUSPEND_SAFE_FPR", "TDX_CAPABLE", "UEFI_COMPATIBLE", "VIRTIO_SCSI_MULTIQUEUE", "WINDOWS"]}
                  labels:
                    type: object
                    additionalProperties: {type: string}
                  licenses:
                    type: array
                    items: {type: string}
                  multiWriter: {type: boolean}
                  onUpdateAction: {type: string, enum: ["RECREATE_DISK", "RECREATE_DISK_IF_SOURCE_CHANGED", "USE_EXISTING_DISK"]}
                  provisionedIops: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
                  provisionedThroughput: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
                  replicaZones:
                    type: array
                    items: {type: string}
                  resourceManagerTags:
                    type: object
                    additionalProperties: {type: string}
                  resourcePolicies:
                    type: array
                    items: {type: string}
                  sourceImage: {type: string}
                  sourceImageEncryptionKey:
                    type: object
                    additionalProperties: false
                    properties:
                      kmsKeyName: {type: string}
                      kmsKeyServiceAccount: {type: string}
                      rawKey: {type: string}
                      rsaEncryptedKey: {type: string}
                      sha256: {readOnly: true}
                  sourceInstantSnapshot: {type: string}
                  sourceSnapshot: {type: string}
                  sourceSnapshotEncryptionKey:
                    type: object
                    additionalProperties: false
                    properties:
                      kmsKeyName: {type: string}
                      kmsKeyServiceAccount: {type: string}
                      rawKey: {type: string}
                      rsaEncryptedKey: {type: string}
                      sha256: {readOnly: true}
                  storagePool: {type: string}
              interface: {type: string, enum: ["NVME", "SCSI"]}
              kind: {readOnly: true}
              licenses: {readOnly: true}
              locked: {readOnly: true}
              mode: {type: string, enum: ["READ_ONLY", "READ_WRITE"]}
              savedState: {readOnly: true}
              shieldedInstanceInitialState: {readOnly: true}
              source: {type: string}
              type: {type: string, enum: ["PERSISTENT", "SCRATCH"]}
        displayDevice:
          type: object
          additionalProperties: false
          properties:
            enableDisplay: {type: boolean}
        guestAccelerators:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              acceleratorCount: {type: integer, format: int32}
              acceleratorType: {type: string}
        keyRevocationActionType: {type: string, enum: ["KEY_REVOCATION_ACTION_TYPE_UNSPECIFIED", "NONE", "STOP"]}
        labels:
          type: object
          additionalProperties: {type: string}
        localSsdEncryptionMode: {type: string, enum: ["CMEK_ENCRYPTION", "EPHEMERAL_KEY_ENCRYPTION", "LOCAL_SSD_ENCRYPTION_MODE_UNSPECIFIED", "STANDARD_ENCRYPTION"]}
        machineType: {type: string}
        metadata:
          type: object
          additionalProperties: false
          properties:
            fingerprint: {readOnly: true}
            items:
              type: array
              items:
                type: object
                additionalProperties: false
                properties:
                  key: {type: string}
                  value: {type: string}
            kind: {readOnly: true}
        minCpuPlatform: {type: string}
        networkInterfaces:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              accessConfigs:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  properties:
                    externalIpv6: {type: string}
                    externalIpv6PrefixLength: {type: integer, format: int32}
                    kind: {readOnly: true}
                    name: {type: string}
                    natIP: {type: string}
                    networkTier: {type: string, enum: ["FIXED_STANDARD", "PREMIUM", "STANDARD", "STANDARD_OVERRIDES_FIXED_STANDARD"]}
                    publicPtrDomainName: {type: string}
                    securityPolicy: {type: string}
                    setPublicPtr: {type: boolean}
                    type: {type: string, enum: ["DIRECT_IPV6", "ONE_TO_ONE_NAT"]}
              aliasIpRanges:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  properties:
                    candidateSubnetworkRangeNames:
                      type: array
                      items: {type: string}
                    effectiveSubnetworkRangeName: {readOnly: true}
                    ipCidrRange: {type: string}
                    subnetworkRangeName: {type: string}
              aliasIpv6Ranges:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  properties:
                    candidateSubnetworkRangeNames:
                      type: array
                      items: {type: string}
                    effectiveSubnetworkRangeName: {readOnly: true}
                    ipCidrRange: {type: string}
                    subnetworkRangeName: {type: string}
              enableVpcScopedDns: {type: boolean}
              fingerprint: {readOnly: true}
              igmpQuery: {type: string, enum: ["IGMP_QUERY_DISABLED", "IGMP_QUERY_V2"]}
              internalIpv6PrefixLength: {type: integer, format: int32}
              ipv6AccessConfigs:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  properties:
                    externalIpv6: {type: string}
                    externalIpv6PrefixLength: {type: integer, format: int32}
                    kind: {readOnly: true}
                    name: {type: string}
                    natIP: {type: string}
                    networkTier: {type: string, enum: ["FIXED_STANDARD", "PREMIUM", "STANDARD", "STANDARD_OVERRIDES_FIXED_STANDARD"]}
                    publicPtrDomainName: {type: string}
                    securityPolicy: {type: string}
                    setPublicPtr: {type: boolean}
                    type: {type: string, enum: ["DIRECT_IPV6", "ONE_TO_ONE_NAT"]}
              ipv6AccessType: {readOnly: true}
              ipv6Address: {type: string}
              kind: {readOnly: true}
              macAddress: {readOnly: true}
              name: {readOnly: true}
              network: {type: string}
              networkAttachment: {type: string}
              networkIP: {type: string}
              nicType: {type: string, enum: ["GVNIC", "IDPF", "IRDMA", "MRDMA", "UNSPECIFIED_NIC_TYPE", "VIRTIO_NET"]}
              parentNicName: {type: string}
              queueCount: {type: integer, format: int32}
              serviceClassId: {type: string}
              stackType: {type: string, enum: ["IPV4_IPV6", "IPV4_ONLY", "IPV6_ONLY"]}
              subnetwork: {type: string}
              vlan: {type: integer, format: int32}
        networkPerformanceConfig:
          type: object
          additionalProperties: false
          properties:
            totalEgressBandwidthTier: {type: string, enum: ["DEFAULT", "TIER_1"]}
        partnerMetadata:
          type: object
          additionalProperties:
            type: object
            additionalProperties: false
            properties:
              entries:
                type: object
                additionalProperties: {}
        postKeyRevocationActionType: {type: string, enum: ["NOOP", "POST_KEY_REVOCATION_ACTION_TYPE_UNSPECIFIED", "SHUTDOWN"]}
        privateIpv6GoogleAccess: {type: string, enum: ["ENABLE_BIDIRECTIONAL_ACCESS_TO_GOOGLE", "ENABLE_OUTBOUND_VM_ACCESS_TO_GOOGLE", "INHERIT_FROM_SUBNETWORK"]}
        reservationAffinity:
          type: object
          additionalProperties: false
          properties:
            consumeReservationType: {type: string, enum: ["ANY_RESERVATION", "ANY_RESERVATION_THEN_FAIL", "NO_RESERVATION", "SPECIFIC_RESERVATION", "SPECIFIC_THEN_ANY_RESERVATION", "SPECIFIC_THEN_NO_RESERVATION", "UNSPECIFIED"]}
            key: {type: string}
            values:
              type: array
              items: {type: string}
        resourceManagerTags:
          type: object
          additionalProperties: {type: string}
        resourcePolicies:
          type: array
          items: {type: string}
        scheduling:
          type: object
          additionalProperties: false
          properties:
            automaticRestart: {type: boolean}
            availabilityDomain: {type: integer, format: int32}
            exposeHostTopology: {type: boolean}
            gracefulShutdown:
              type: object
              additionalProperties: false
              properties:
                enabled: {type: boolean}
                maxDuration:
                  type: object
                  additionalProperties: false
                  properties:
                    nanos: {type: integer, format: int32}
                    seconds: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
            hostErrorTimeoutSeconds: {type: integer, format: int32}
            instanceTerminationAction: {type: string, enum: ["DELETE", "INSTANCE_TERMINATION_ACTION_UNSPECIFIED", "STOP"]}
            localSsdRecoveryTimeout:
              type: object
              additionalProperties: false
              properties:
                nanos: {type: integer, format: int32}
                seconds: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
            locationHint: {type: string}
            maintenanceFreezeDurationHours: {type: integer, format: int32}
            maintenanceInterval: {type: string, enum: ["AS_NEEDED", "PERIODIC", "RECURRENT"]}
            maxRunDuration:
              type: object
              additionalProperties: false
              properties:
                nanos: {type: integer, format: int32}
                seconds: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
            minNodeCpus: {type: integer, format: int32}
            nodeAffinities:
              type: array
              items:
                type: object
                additionalProperties: false
                properties:
                  key: {type: string}
                  operator: {type: string, enum: ["IN", "NOT_IN", "OPERATOR_UNSPECIFIED"]}
                  values:
                    type: array
                    items: {type: string}
            onHostMaintenance: {type: string, enum: ["MIGRATE", "TERMINATE"]}
            onInstanceStopAction:
              type: object
              additionalProperties: false
              properties:
                discardLocalSsd: {type: boolean}
            preemptible: {type: boolean}
            preemptionNoticeDuration:
              type: object
              additionalProperties: false
              properties:
                nanos: {type: integer, format: int32}
                seconds: {type: string, pattern: "^[0-9]{1,18}$", x-pattern-hint: a whole number}
            provisioningModel: {type: string, enum: ["FLEX_START", "RESERVATION_BOUND", "SPOT", "STANDARD"]}
            skipGuestOsShutdown: {type: boolean}
            terminationTime: {type: string}
        serviceAccounts:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              email: {type: string}
              scopes:
                type: array
                items: {type: string}
        shieldedInstanceConfig:
          type: object
          additionalProperties: false
          properties:
            enableIntegrityMonitoring: {type: boolean}
            enableSecureBoot: {type: boolean}
            enableVtpm: {type: boolean}
        shieldedVmConfig:
          type: object
          additionalProperties: false
          properties:
            enableIntegrityMonitoring: {type: boolean}
            enableSecureBoot: {type: boolean}
            enableVtpm: {type: boolean}
        tags:
          type: object
          additionalProperties: false
          properties:
            fingerprint: {readOnly: true}
            items:
              type: array
              items: {type: string}
        workloadIdentityConfig:
          type: object
          additionalProperties: false
          properties:
            identity: {type: string}
            identityCertificateEnabled: {type: boolean}
            identityType: {type: string, enum: ["AGENT_IDENTITY", "IDENTITY_TYPE_UNSPECIFIED", "SERVICE_ACCOUNT"]}
