resource "google_compute_instance_group_manager" "web" {
  name               = "web"
  base_instance_name = "web"
  description        = "Managed by migd."
  target_size        = 0
  version {
    name              = "default"
    instance_template = local.v2
  }
  update_policy {
    type                  = "OPPORTUNISTIC"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 1
    max_unavailable_fixed = 1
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
}

resource "google_compute_per_instance_config" "db_1" {
  name                             = "db-1"
  instance_group_manager           = google_compute_instance_group_manager.db.name
  remove_instance_state_on_destroy = true
  preserved_state {
    metadata = { role = "replica" }
  }
}
