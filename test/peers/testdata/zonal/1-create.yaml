web:
  instance_template: v1
  versions:
    canary: {instance_template: v2, target_size: {fixed: 1}}
  named_ports: {http: 8080, admin: 9000}
  target_pools: [blue]
  all_instances_config:
    labels: {team: maps, tier: front}
    metadata: {mode: live}
  update_policy:
    type: PROACTIVE
    minimal_action: RESTART
    most_disruptive_action: REPLACE
    max_surge: {fixed: 2}
    max_unavailable: {fixed: 1}
  instance_lifecycle_policy:
    on_repair: {force_update: "YES"}
  auto_healing_policies: {initial_delay_sec: 30}
  health_check_config:
    name: web
    description: Is it up?
    enable_logging: true
    check_interval_sec: 10
    timeout_sec: 3
    healthy_threshold: 1
    unhealthy_threshold: 4
    http: {port: 8080, request_path: /healthz, host: web.example, response: ok}
  autoscaler_config:
    min_replicas: 3
    max_replicas: 6
    cooldown_period: 90
    scaling_control:
      in: {max_replicas_fixed: 2, time_window_sec: 300}
    scaling_signals:
      cpu_utilization: {target: 0.7, optimize_availability: true}
db:
  instance_template: v1
  update_policy: {type: OPPORTUNISTIC, minimal_action: REFRESH}
  stateful_disks: {data: false, logs: true}
  stateful_internal_ips: {nic0: false}
  stateful_config:
    db-1:
      remove_state_on_destroy: true
      preserved_state:
        metadata: {role: primary}
        disks:
          extra: {source: ledger}
        external_ips:
          nic0: {address: front-door}
batch:
  instance_template: v1
  base_instance_name: worker
  description: Night work
  target_size: 2
  target_stopped_size: 1
  target_suspended_size: 1
  standby_policy: {mode: SCALE_OUT_POOL, initial_delay_sec: 20}
  list_managed_instances_results: PAGINATED
  auto_healing_policies: {initial_delay_sec: 0}
  health_check_config:
    name: batch
    ssl: {port: 8443, request: ping, response: pong}
