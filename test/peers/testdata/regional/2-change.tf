# create_before_destroy makes Terraform detach the check before it deletes it.
resource "google_compute_health_check" "api" {
  name        = "api"
  description = "Does it answer?"
  grpc_health_check {
    port              = 7001
    grpc_service_name = "api.Health"
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_region_instance_group_manager" "api" {
  name                      = "api"
  base_instance_name        = "api"
  description               = "Managed by migd."
  distribution_policy_zones = ["europe-west1-b", "europe-west1-c"]
  target_pools              = ["${local.link}/regions/europe-west1/targetPools/blue"]
  version {
    name              = "stable"
    instance_template = local.v1
  }
  version {
    name              = "canary"
    instance_template = local.v2
    target_size {
      percent = 20
    }
  }
  named_port {
    name = "rpc"
    port = 7001
  }
  named_port {
    name = "metrics"
    port = 9090
  }
  auto_healing_policies {
    health_check      = google_compute_health_check.api.id
    initial_delay_sec = 120
  }
  all_instances_config {
    labels   = { team = "maps" }
    metadata = { mode = "live" }
  }
  update_policy {
    type                         = "PROACTIVE"
    minimal_action               = "REPLACE"
    instance_redistribution_type = "PROACTIVE"
    max_surge_percent            = 30
    max_unavailable_percent      = 20
  }
}

resource "google_compute_region_autoscaler" "api" {
  name        = "api"
  description = "Managed by migd."
  target      = google_compute_region_instance_group_manager.api.id
  autoscaling_policy {
    min_replicas = 10
    max_replicas = 30
    mode         = "OFF"
    metric {
      name   = "custom.googleapis.com/requests"
      type   = "GAUGE"
      target = 80
    }
    scaling_schedules {
      name                  = "mornings"
      schedule              = "30 7 * * *"
      duration_sec          = 7200
      min_required_replicas = 6
    }
  }
}

resource "google_compute_region_instance_group_manager" "store" {
  name               = "store"
  base_instance_name = "store"
  description        = "Managed by migd."
  version {
    name              = "default"
    instance_template = local.v2
  }
  update_policy {
    type                         = "PROACTIVE"
    minimal_action               = "REPLACE"
    instance_redistribution_type = "NONE"
    replacement_method           = "RECREATE"
    max_surge_fixed              = 0
    max_unavailable_fixed        = 3
  }
  stateful_disk {
    device_name = "data"
  }
  stateful_disk {
    device_name = "logs"
    delete_rule = "ON_PERMANENT_INSTANCE_DELETION"
  }
  stateful_internal_ip {
    interface_name = "nic0"
    delete_rule    = "ON_PERMANENT_INSTANCE_DELETION"
  }
}

resource "google_compute_region_per_instance_config" "store_1" {
  name                             = "store-1"
  region_instance_group_manager    = google_compute_region_instance_group_manager.store.name
  remove_instance_state_on_destroy = true
  preserved_state {
    metadata = { shard = "2" }
    disk {
      device_name = "extra"
      source      = "projects/peers/zones/europe-west1-b/disks/ledger"
    }
  }
}

resource "google_compute_region_instance_group_manager" "spot" {
  name                             = "spot"
  base_instance_name               = "spot"
  description                      = "Managed by migd."
  distribution_policy_target_shape = "ANY"
  target_size                      = 5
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
  instance_flexibility_policy {
    instance_selections {
      name          = "small"
      rank          = 3
      machine_types = ["e2-small"]
    }
  }
  instance_lifecycle_policy {
    default_action_on_failure = "REPAIR"
  }
}
