# Two VMs in one zone. With the demo running (go run ./cmd/server --demo):
#
#   curl -X PUT --data-binary @examples/simple.yaml \
#     'http://127.0.0.1:8080/v1/projects/my-project/locations/europe-west1-b/groups/hello?wait=1m'
project_id: my-project # these three are optional, and must match the URL
location: europe-west1-b
name: hello
spec:
  instance_template: web-v1 # a bare name is a global template in the group's project
  target_size: 2
