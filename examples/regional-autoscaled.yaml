# A service across three zones that heals itself, follows its load, and grows for office hours.
#
#   curl -X PUT --data-binary @examples/regional-autoscaled.yaml \
#     'http://127.0.0.1:8080/v1/projects/my-project/locations/europe-west1/groups/storefront?wait=1m'
project_id: my-project
location: europe-west1 # a region makes the group regional
name: storefront
labels:
  team: shop
  env: prod
spec: # no target_size: the autoscaler owns the size
  instance_template: web-v1
  distribution_policy:
    zones: [europe-west1-b, europe-west1-c, europe-west1-d] # fixed once the group exists
  named_ports:
    http: 8080
  all_instances_config:
    labels:
      service: storefront
  autoscaler_config:
    min_replicas: 3
    max_replicas: 12
    cooldown_period: 90
    scaling_control:
      in: # lose at most two VMs in ten minutes
        max_replicas_fixed: 2
        time_window_sec: 600
    scaling_signals:
      cpu_utilization:
        target: 0.7
      schedules:
        - name: office-hours
          cron_schedule: 0 8 * * MON-FRI
          timezone: Europe/Brussels
          duration_sec: 36000
          min_required_replicas: 6
  health_check_config:
    http:
      port: 8080
      request_path: /healthz
  auto_healing_policies:
    initial_delay_sec: 120
  update_policy:
    type: PROACTIVE
    minimal_action: REPLACE
    max_surge:
      fixed: 3 # in a regional group, 0 or at least the number of zones
    max_unavailable:
      fixed: 0
  wait_for_instances:
    enabled: true
