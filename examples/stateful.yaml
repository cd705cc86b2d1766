# Two named VMs that keep their disk, address and role through repairs and updates.
#
#   curl -X PUT --data-binary @examples/stateful.yaml \
#     'http://127.0.0.1:8080/v1/projects/my-project/locations/europe-west1-b/groups/ledger?wait=1m'
project_id: my-project
location: europe-west1-b
name: ledger
management:
  deletion_protection: true # DELETE answers 409 until this is set to false
spec:
  instance_template: web-v1
  target_size: 2 # named VMs count towards it
  stateful_disks:
    data: false # a device of the template; false keeps the disk when its VM is deleted
  stateful_internal_ips:
    nic0: true # true releases the address with its VM
  stateful_config:
    ledger-0:
      most_disruptive_action: REFRESH # a change of this entry that needs more fails instead
      preserved_state:
        disks:
          data:
            source: ledger-0-data # an existing disk in the group's zone
        metadata:
          role: leader
    ledger-1:
      preserved_state:
        disks:
          data:
            source: ledger-1-data
        metadata:
          role: follower
