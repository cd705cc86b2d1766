api:
  instance_template: v1
  default_version_name: stable
  named_ports: {rpc: 7000}
  target_pools: [green]
  all_instances_config:
    metadata: {mode: live, shard: a}
  distribution_policy:
    zones: [europe-west1-b, europe-west1-c]
  update_policy:
    type: PROACTIVE
    minimal_action: REPLACE
    max_surge: {fixed: 2}
    max_unavailable: {fixed: 0}
  auto_healing_policies: {initial_delay_sec: 120}
  health_check_config:
    name: api
    description: Does it answer?
    tcp: {port: 7000, request: ping, response: pong}
  autoscaler_config:
    min_replicas: 10
    max_replicas: 20
    scaling_signals:
      metrics:
        - {name: custom.googleapis.com/requests, type: DELTA_PER_SECOND, target_value: 100}
        - name: pubsub.googleapis.com/subscription/num_undelivered_messages
          single_instance_assignment: 50
          time_series_filter: resource.type = pubsub_subscription
      schedules:
        - name: mornings
          cron_schedule: 0 8 * * 1-5
          duration_sec: 3600
          min_required_replicas: 4
          timezone: Europe/Paris
          description: Rush hour
        - {name: sale, cron_schedule: 0 0 1 1 *, duration_sec: 600, min_required_replicas: 12, disabled: true}
store:
  instance_template: v1
  update_policy: {type: PROACTIVE, minimal_action: REPLACE}
  stateful_disks: {data: false}
  stateful_config:
    store-1:
      remove_state_on_destroy: true
      preserved_state:
        metadata: {shard: "1"}
        disks:
          extra: {source: projects/peers/zones/europe-west1-b/disks/ledger}
spot:
  instance_template: v1
  target_size: 3
  distribution_policy: {target_shape: BALANCED}
  update_policy: {type: OPPORTUNISTIC, minimal_action: REPLACE, regional_redistribution_type: NONE}
  instance_lifecycle_policy: {default_action_on_failure: DO_NOTHING}
  instance_flexibility_policy_selections:
    small: {rank: 1, machine_types: [e2-small]}
    large: {rank: 2, machine_types: [e2-standard-4, n2-standard-4]}
