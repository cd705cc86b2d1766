# create_before_destroy makes Terraform detach the check before it deletes it.
resource "google_compute_health_check" "web" {
  name               = "web"
  description        = "Is it ready?"
  check_interval_sec = 20
  timeout_sec        = 3
  https_health_check {
    port         = 8443
    request_path = "/ready"
    proxy_header = "PROXY_V1"
  }
  log_config {
    enable = false
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_instance_group_manager" "web" {
  name               = "web"
  base_instance_name = "web"
  description        = "Managed by migd."
  target_pools       = ["${local.link}/regions/europe-west1/targetPools/blue", "${local.link}/regions/europe-west1/targetPools/green"]
  version {
    name              = "default"
    instance_template = local.v2
  }
  named_port {
    name = "http"
    port = 8443
  }
  auto_healing_policies {
    health_check      = google_compute_health_check.web.id
    initial_delay_sec = 60
  }
  all_instances_config {
    labels = { team = "routes" }
  }
  update_policy {
    type                  = "PROACTIVE"
    minimal_action        = "REPLACE"
    max_surge_percent     = 50
    max_unavailable_fixed = 0
  }
  instance_lifecycle_policy {
    force_update_on_repair = "NO"
  }
}

resource "google_compute_autoscaler" "web" {
  name        = "web"
  description = "Managed by migd."
  target      = google_compute_instance_group_manager.web.id
  autoscaling_policy {
    min_replicas = 4
    max_replicas = 8
    mode         = "ONLY_SCALE_OUT"
    cpu_utilization {
      target = 0.5
    }
    load_balancing_utilization {
      target = 0.9
    }
    scale_in_control {
      time_window_sec = 600
      max_scaled_in_replicas {
        percent = 20
      }
    }
  }
}

resource "google_compute_instance_group_manager" "db" {
  name               = "db"
  base_instance_name = "db"
  description        = "Managed by migd."
  version {
    name              = "default"
    instance_template = local.v2
  }
  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REFRESH"
    replacement_method    = "RECREATE"
    max_surge_fixed       = 0
    max_unavailable_fixed = 1
  }
  stateful_disk {
    device_name = "data"
    delete_rule = "ON_PERMANENT_INSTANCE_DELETION"
  }
  stateful_external_ip {
    interface_name = "nic0"
    delete_rule    = "ON_PERMANENT_INSTANCE_DELETION"
  }
}

resource "google_compute_per_instance_config" "db_1" {
  name                             = "db-1"
  instance_group_manager           = google_compute_instance_group_manager.db.name
  remove_instance_state_on_destroy = true
  preserved_state {
    metadata = { role = "replica" }
    disk {
      device_name = "extra"
      source      = "projects/peers/zones/europe-west1-b/disks/ledger"
    }
  }
}

resource "google_compute_per_instance_config" "db_2" {
  name                             = "db-2"
  instance_group_manager           = google_compute_instance_group_manager.db.name
  remove_instance_state_on_destroy = true
  preserved_state {
    disk {
      device_name = "extra"
      source      = "projects/peers/zones/europe-west1-b/disks/archive"
      mode        = "READ_ONLY"
    }
  }
}

resource "google_compute_health_check" "batch" {
  name = "batch"
  http2_health_check {
    port_specification = "USE_SERVING_PORT"
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_instance_group_manager" "batch" {
  name                  = "batch"
  base_instance_name    = "worker"
  description           = "Day work"
  target_size           = 4
  target_stopped_size   = 2
  target_suspended_size = 0
  version {
    name              = "default"
    instance_template = local.v1
  }
  version {
    name              = "trial"
    instance_template = local.v2
    target_size {
      percent = 25
    }
  }
  auto_healing_policies {
    health_check      = google_compute_health_check.batch.id
    initial_delay_sec = 10
  }
  standby_policy {
    mode              = "MANUAL"
    initial_delay_sec = 40
  }
}
