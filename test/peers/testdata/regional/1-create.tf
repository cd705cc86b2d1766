# create_before_destroy makes Terraform detach the check before it deletes it.
resource "google_compute_health_check" "api" {
  name        = "api"
  description = "Does it answer?"
  tcp_health_check {
    port     = 7000
    request  = "ping"
    response = "pong"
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
  target_pools              = ["${local.link}/regions/europe-west1/targetPools/green"]
  version {
    name              = "stable"
    instance_template = local.v1
  }
  named_port {
    name = "rpc"
    port = 7000
  }
  auto_healing_policies {
    health_check      = google_compute_health_check.api.id
    initial_delay_sec = 120
  }
  all_instances_config {
    metadata = { mode = "live", shard = "a" }
  }
  update_policy {
    type                         = "PROACTIVE"
    minimal_action               = "REPLACE"
    instance_redistribution_type = "PROACTIVE"
    max_surge_fixed              = 2
    max_unavailable_fixed        = 0
  }
}

resource "google_compute_region_autoscaler" "api" {
  name        = "api"
  description = "Managed by migd."
  target      = google_compute_region_instance_group_manager.api.id
  autoscaling_policy {
    min_replicas = 10
    max_replicas = 20
    metric {
      name   = "custom.googleapis.com/requests"
      type   = "DELTA_PER_SECOND"
      target = 100
    }
    metric {
      name                       = "pubsub.googleapis.com/subscription/num_undelivered_messages"
      single_instance_assignment = 50
      filter                     = "resource.type = pubsub_subscription"
    }
    scaling_schedules {
      name                  = "mornings"
      schedule              = "0 8 * * 1-5"
      duration_sec          = 3600
      min_required_replicas = 4
      time_zone             = "Europe/Paris"
      description           = "Rush hour"
    }
    scaling_schedules {
      name                  = "sale"
      schedule              = "0 0 1 1 *"
      duration_sec          = 600
      min_required_replicas = 12
      disabled              = true
    }
  }
}

resource "google_compute_region_instance_group_manager" "store" {
  name               = "store"
  base_instance_name = "store"
  description        = "Managed by migd."
  version {
    name              = "default"
    instance_template = local.v1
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
}

resource "google_compute_region_per_instance_config" "store_1" {
  name                             = "store-1"
  region_instance_group_manager    = google_compute_region_instance_group_manager.store.name
  remove_instance_state_on_destroy = true
  preserved_state {
    metadata = { shard = "1" }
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
  distribution_policy_target_shape = "BALANCED"
  target_size                      = 3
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
      rank          = 1
      machine_types = ["e2-small"]
    }
    instance_selections {
      name          = "large"
      rank          = 2
      machine_types = ["e2-standard-4", "n2-standard-4"]
    }
  }
  instance_lifecycle_policy {
    default_action_on_failure = "DO_NOTHING"
  }
}
