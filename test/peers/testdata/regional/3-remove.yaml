api:
  instance_template: v1
  default_version_name: stable
  target_size: 2
spot:
  instance_template: v1
  target_size: 0
  distribution_policy: {target_shape: ANY}
  update_policy: {type: OPPORTUNISTIC, minimal_action: REPLACE, regional_redistribution_type: NONE}
