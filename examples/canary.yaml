# One VM in five tries web-v2. To promote it, set instance_template to web-v2 and remove versions.
#
#   curl -X PUT --data-binary @examples/canary.yaml \
#     'http://127.0.0.1:8080/v1/projects/my-project/locations/europe-west1-b/groups/search?wait=1m'
project_id: my-project
location: europe-west1-b
name: search
spec:
  instance_template: web-v1
  target_size: 5
  versions:
    canary:
      instance_template: web-v2
      target_size:
        percent: 20
  update_policy:
    type: PROACTIVE # without this, running VMs keep their template
    minimal_action: REPLACE
    max_surge:
      fixed: 1
    max_unavailable:
      fixed: 0 # a VM goes only once its replacement is up
  wait_for_instances:
    enabled: true
    status: UPDATED # wait for the end of the rollout too
