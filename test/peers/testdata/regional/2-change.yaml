api:
  instance_template: v1
  default_version_name: stable
  versions:
    canary: {instance_template: v2, target_size: {percent: 20}}
  named_ports: {rpc: 7001, metrics: 9090}
  target_pools: [blue]
  all_instances_config:
    labels: {team: maps}
    metadata: {mode: live}
  distribution_policy:
    zones: [europe-west1-b, europe-west1-c]
  update_policy:
    type: PROACTIVE
    minimal_action: REPLACE
    max_surge: {percent: 30}
    max_unavailable: {percent: 20}
  auto_healing_policies: {initial_delay_sec: 120}
  health_check_config:
    name: api
    description: Does it answer?
    grpc: {port: 7001, service_name: api.Health}
  autoscaler_config:
    min_replicas: 10
    max_replicas: 30
    mode: "OFF"
    scaling_signals:
      metrics:
        - {name: custom.googleapis.com/requests, type: GAUGE, target_value: 80}
      schedules:
        - {name: mornings, cron_schedule: 30 7 * * *, duration_sec: 7200, min_required_replicas: 6}
store:
  instance_template: v2
  update_policy: {type: PROACTIVE, minimal_action: REPLACE}
  stateful_disks: {data: false, logs: true}
  stateful_internal_ips: {nic0: true}
  stateful_config:
    store-1:
      remove_state_on_destroy: true
      preserved_state:
        metadata: {shard: "2"}
        disks:
          extra: {source: projects/peers/zones/europe-west1-b/disks/ledger}
spot:
  instance_template: v1
  target_size: 5
  distribution_policy: {target_shape: ANY}
  update_policy: {type: OPPORTUNISTIC, minimal_action: REPLACE, regional_redistribution_type: NONE}
  instance_flexibility_policy_selections:
    small: {rank: 3, machine_types: [e2-small]}
