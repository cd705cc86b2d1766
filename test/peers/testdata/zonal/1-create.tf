# create_before_destroy makes Terraform detach the check before it deletes it.
resource "google_compute_health_check" "web" {
  name                = "web"
  description         = "Is it up?"
  check_interval_sec  = 10
  timeout_sec         = 3
  healthy_threshold   = 1
  unhealthy_threshold = 4
  http_health_check {
    port         = 8080
    request_path = "/healthz"
    host         = "web.example"
    response     = "ok"
  }
  log_config {
    enable = true
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_instance_group_manager" "web" {
  name               = "web"
  base_instance_name = "web"
  description        = "Managed by migd."
  target_pools       = ["${local.link}/regions/europe-west1/targetPools/blue"]
  version {
    name              = "default"
    instance_template = local.v1
  }
  version {
    name              = "canary"
    instance_template = local.v2
    target_size {
      fixed = 1
    }
  }
  named_port {
    name = "http"
    port = 8080
  }
  named_port {
    name = "admin"
    port = 9000
  }
  auto_healing_policies {
    health_check      = google_compute_health_check.web.id
    initial_delay_sec = 30
  }
  all_instances_config {
    labels   = { team = "maps", tier = "front" }
    metadata = { mode = "live" }
  }
  update_policy {
    type                           = "PROACTIVE"
    minimal_action                 = "RESTART"
    most_disruptive_allowed_action = "REPLACE"
    max_surge_fixed                = 2
    max_unavailable_fixed          = 1
  }
  instance_lifecycle_policy {
    force_update_on_repair = "YES"
  }
}

resource "google_compute_autoscaler" "web" {
  name        = "web"
  description = "Managed by migd."
  target      = google_compute_instance_group_manager.web.id
  autoscaling_policy {
    min_replicas    = 3
    max_replicas    = 6
    cooldown_period = 90
    cpu_utilization {
      target            = 0.7
      predictive_method = "OPTIMIZE_AVAILABILITY"
    }
    scale_in_control {
      time_window_sec = 300
      max_scaled_in_replicas {
        fixed = 2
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
    instance_template = local.v1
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
  }
  stateful_disk {
    device_name = "logs"
    delete_rule = "ON_PERMANENT_INSTANCE_DELETION"
  }
  stateful_internal_ip {
    interface_name = "nic0"
  }
}

resource "google_compute_per_instance_config" "db_1" {
  name                             = "db-1"
  instance_group_manager           = google_compute_instance_group_manager.db.name
  remove_instance_state_on_destroy = true
  preserved_state {
    metadata = { role = "primary" }
    disk {
      device_name = "extra"
      source      = "projects/peers/zones/europe-west1-b/disks/ledger"
    }
    external_ip {
      interface_name = "nic0"
      ip_address {
        address = "${local.link}/regions/europe-west1/addresses/front-door"
      }
    }
  }
}

resource "google_compute_health_check" "batch" {
  name = "batch"
  ssl_health_check {
    port     = 8443
    request  = "ping"
    response = "pong"
  }
  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_instance_group_manager" "batch" {
  name                           = "batch"
  base_instance_name             = "worker"
  description                    = "Night work"
  target_size                    = 2
  target_stopped_size            = 1
  target_suspended_size          = 1
  list_managed_instances_results = "PAGINATED"
  version {
    name              = "default"
    instance_template = local.v1
  }
  auto_healing_policies {
    health_check      = google_compute_health_check.batch.id
    initial_delay_sec = 0
  }
  standby_policy {
    mode              = "SCALE_OUT_POOL"
    initial_delay_sec = 20
  }
}
