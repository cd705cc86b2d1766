web:
  instance_template: v2
  target_size: 0
db:
  instance_template: v2
  update_policy: {type: OPPORTUNISTIC, minimal_action: REFRESH}
  stateful_config:
    db-1:
      remove_state_on_destroy: true
      preserved_state:
        metadata: {role: replica}
