# VMs that are recreated when they stop answering. migd makes and owns the health check.
#
#   curl -X PUT --data-binary @examples/autohealing.yaml \
#     'http://127.0.0.1:8080/v1/projects/my-project/locations/europe-west1-b/groups/api?wait=1m'
project_id: my-project
location: europe-west1-b
name: api
labels: # for selectors in migd; all_instances_config labels the VMs
  team: maps
spec:
  instance_template: web-v1
  target_size: 3
  named_ports:
    http: 8080
  health_check_config:
    http:
      port: 8080
      request_path: /healthz
    unhealthy_threshold: 3
  auto_healing_policies:
    initial_delay_sec: 120 # how long a new VM may take to become healthy
  wait_for_instances: # the operation succeeds only once the VMs are healthy
    enabled: true
