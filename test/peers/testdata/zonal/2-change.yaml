web:
  instance_template: v2
  named_ports: {http: 8443}
  target_pools: [blue, green]
  all_instances_config:
    labels: {team: routes}
  update_policy:
    type: PROACTIVE
    minimal_action: REPLACE
    max_surge: {percent: 50}
    max_unavailable: {fixed: 0}
  auto_healing_policies: {initial_delay_sec: 60}
  health_check_config:
    name: web
    description: Is it ready?
    enable_logging: false
    check_interval_sec: 20
    timeout_sec: 3
    https: {port: 8443, request_path: /ready, proxy_header: PROXY_V1}
  autoscaler_config:
    min_replicas: 4
    max_replicas: 8
    mode: ONLY_SCALE_OUT
    scaling_control:
      in: {max_replicas_percent: 20, time_window_sec: 600}
    scaling_signals:
      cpu_utilization: {target: 0.5}
      load_balancing_utilization: {target: 0.9}
db:
  instance_template: v2
  update_policy: {type: OPPORTUNISTIC, minimal_action: REFRESH}
  stateful_disks: {data: true}
  stateful_external_ips: {nic0: true}
  stateful_config:
    db-1:
      remove_state_on_destroy: true
      preserved_state:
        metadata: {role: replica}
        disks:
          extra: {source: ledger}
    db-2:
      remove_state_on_destroy: true
      preserved_state:
        disks:
          extra: {source: archive, read_only: true}
batch:
  instance_template: v1
  versions:
    trial: {instance_template: v2, target_size: {percent: 25}}
  base_instance_name: worker
  description: Day work
  target_size: 4
  target_stopped_size: 2
  standby_policy: {mode: MANUAL, initial_delay_sec: 40}
  auto_healing_policies: {initial_delay_sec: 10}
  health_check_config:
    name: batch
    http2: {port_specification: USE_SERVING_PORT}
