resource "google_compute_region_instance_group_manager" "api" {
  name                      = "api"
  base_instance_name        = "api"
  description               = "Managed by migd."
  distribution_policy_zones = ["europe-west1-b", "europe-west1-c"]
  target_size               = 2
  version {
    name              = "stable"
    instance_template = local.v1
  }
  update_policy {
    type                         = "OPPORTUNISTIC"
    minimal_action               = "REPLACE"
    instance_redistribution_type = "PROACTIVE"
    max_surge_fixed              = 2
    max_unavailable_fixed        = 2
  }
}

resource "google_compute_region_instance_group_manager" "spot" {
  name                             = "spot"
  base_instance_name               = "spot"
  description                      = "Managed by migd."
  distribution_policy_target_shape = "ANY"
  target_size                      = 0
  version {
    name              = "default"
    instance_template = local.v1
  }
  update_policy {
    type                         = "OPPORTUNISTIC"
    minimal_action               = "REPLACE"
    instance_redistribution_type = "NONE"
    max_surge_fixed              = 3
    max_unavailable_fixed        = 3
  }
}
